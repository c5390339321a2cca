// Package text writes a document as compact text or JSON, a page at a time and within the output budget.
package text

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type Writer struct {
	Format config.Format
	// Budget is the most bytes, and so the most characters, of a result.
	Budget int
	// Advise puts a remedy into words.
	Advise func(remedy.Remedy) string
}

// Write writes as much of a document as fits, and says what did not.
func (w Writer) Write(doc *document.Document) string {
	content, noteRoom := bodyOf(doc), w.Budget/2
	write := func(n int) string { return w.write(doc, content.show(n, w.Budget), noteRoom) }
	size := content.size(w.Budget)
	if whole := write(size); len(whole) <= w.Budget {
		return whole
	}
	fitting := sort.Search(size, func(n int) bool { return n > 0 && len(write(n)) > w.Budget }) - 1
	text := write(max(0, fitting))
	if len(text) > w.Budget {
		// Even the least of the body is too long beside these notes.
		noteRoom = w.Budget / 8
		text = write(0)
	}
	return text
}

// Failure writes an error with its code and its remedy.
func (w Writer) Failure(err error) string {
	failure := fault.From(err)
	return words.Clip(w.advised(failure.Error(), failure.Remedy), w.Budget)
}

func (w Writer) advised(text string, next remedy.Remedy) string {
	if next.Action == remedy.None {
		return text
	}
	return text + " " + w.Advise(next)
}

func bodyOf(doc *document.Document) body {
	switch {
	case len(doc.Tables) == 0:
		return object{doc}
	case !doc.IsList():
		return report{doc}
	case doc.Tables[0].Series != nil:
		return thinned{doc.Summary, doc.Tables[0]}
	case doc.Tables[0].Page != nil:
		return pageOf(doc.Summary, doc.Tables[0])
	}
	return shortList{doc.Summary, doc.Tables[0]}
}

// body is data that can be shown in fewer characters by giving something up.
type body interface {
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
	cut   caveat.Caveat
	hints []string
}

func (w Writer) write(doc *document.Document, v view, noteRoom int) string {
	var notes []string
	for _, c := range doc.Caveats {
		notes = append(notes, w.advised(c.Text, c.Remedy))
	}
	notes = clipNotes(append(notes, v.hints...), noteRoom)
	complete := doc.Complete() && v.cut.Text == ""
	if v.cut.Text != "" {
		notes = slices.Insert(notes, 0, w.advised(v.cut.Text, v.cut.Remedy))
	}
	if w.Format == config.JSON {
		return record.JSON(struct {
			Data       any      `json:"data"`
			Total      *int     `json:"total,omitempty"`
			NextOffset *int     `json:"nextOffset,omitempty"`
			Complete   bool     `json:"complete"`
			Notes      []string `json:"notes,omitempty"`
			ChangeID   string   `json:"changeId,omitempty"`
		}{v.data, v.total, v.nextOffset, complete, notes, doc.ChangeID})
	}
	summary := oneLine(v.summary)
	if v.nextOffset != nil {
		summary += "; nextOffset: " + strconv.Itoa(*v.nextOffset)
	}
	if !complete {
		summary += "; complete: false"
	}
	if doc.ChangeID != "" {
		summary += "; changeId: " + doc.ChangeID
	}
	rows, more := v.compact()
	lines := []string{summary}
	for _, note := range append(notes, more...) {
		lines = append(lines, "note: "+oneLine(note))
	}
	return strings.TrimRight(strings.Join(append(lines, rows), "\n"), "\n")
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
