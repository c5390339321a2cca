// Package render writes results as text within the output budget.
package render

import (
	"encoding/json"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// Result is a tool's answer.
type Result struct {
	Body  Body
	Notes []string
	// Incomplete means that the answer rests on less than all the data. A note says why.
	Incomplete bool
	// ChangeID names a write in the journal.
	ChangeID string
}

// Body is data that can be shown in fewer characters by giving something up.
type Body interface {
	// size is the n from which show gives up nothing. budget bounds how much is worth trying.
	size(budget int) int
	// show gives at most n units, such as rows.
	show(n, budget int) view
}

// view is a body at one size.
type view struct {
	summary string
	// data is marshalled under OUTPUT_FORMAT=json; compact gives the same as text, with any notes that it needs.
	data    any
	compact func() (text string, notes []string)
	// total and nextOffset are set for lists.
	total, nextOffset *int
	// cut says what was given up, if that makes the answer incomplete.
	cut   string
	notes []string
}

// Text writes the result in at most budget bytes, and so in at most as many characters.
func (r Result) Text(format config.Format, budget int) string {
	noteRoom := budget / 2
	write := func(n int) string { return r.write(format, r.Body.show(n, budget), noteRoom) }
	size := r.Body.size(budget)
	if whole := write(size); len(whole) <= budget {
		return whole
	}
	fitting := sort.Search(size, func(n int) bool { return n > 0 && len(write(n)) > budget }) - 1
	text := write(max(0, fitting))
	if len(text) > budget {
		// Even the least of the body is too long beside these notes.
		noteRoom = budget / 8
		text = write(0)
	}
	return text
}

func (r Result) write(format config.Format, v view, noteRoom int) string {
	complete := !r.Incomplete && v.cut == ""
	notes := slices.DeleteFunc(slices.Concat([]string{v.cut}, clipNotes(slices.Concat(r.Notes, v.notes), noteRoom)), func(note string) bool { return note == "" })
	if format == config.JSON {
		return record.JSON(struct {
			Data       any      `json:"data"`
			Total      *int     `json:"total,omitempty"`
			NextOffset *int     `json:"nextOffset,omitempty"`
			Complete   bool     `json:"complete"`
			Notes      []string `json:"notes,omitempty"`
			ChangeID   string   `json:"changeId,omitempty"`
		}{v.data, v.total, v.nextOffset, complete, notes, r.ChangeID})
	}
	summary := oneLine(v.summary)
	if v.nextOffset != nil {
		summary += "; nextOffset: " + strconv.Itoa(*v.nextOffset)
	}
	if !complete {
		summary += "; complete: false"
	}
	if r.ChangeID != "" {
		summary += "; changeId: " + r.ChangeID
	}
	body, more := v.compact()
	lines := []string{summary}
	for _, note := range append(notes, more...) {
		lines = append(lines, "note: "+oneLine(note))
	}
	return strings.TrimRight(strings.Join(append(lines, body), "\n"), "\n")
}

// oneLine keeps a name that holds a line break from posing as a line of the result.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// clipNotes shortens the longest notes until all fit in size bytes of JSON.
func clipNotes(notes []string, size int) []string {
	clipped := slices.Clone(notes)
	for longest := size; len(record.JSON(clipped)) > size; longest = longest * 9 / 10 {
		if longest < 40 {
			clipped = clipped[:len(clipped)-1]
		}
		for i := range clipped {
			clipped[i] = words.Clip(notes[i], max(40, longest))
		}
	}
	return clipped
}

// Error writes a failure in at most budget bytes.
func Error(err error, budget int) string { return words.Clip(fault.From(err).Error(), budget) }

// Charted is a body with a picture. Its text must stand alone, since some hosts show nothing else.
type Charted struct {
	Body
	PNG []byte
	// View is the interactive view's data, which hosts do not pass to the model.
	View json.RawMessage
}
