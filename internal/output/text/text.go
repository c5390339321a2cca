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

// leastNoteBytes is the room of a note that still says something.
const leastNoteBytes = 40

type Writer struct {
	Format config.Format
	// Budget is the most bytes, and so the most characters, of a result.
	Budget int
	// Advise puts a remedy into words.
	Advise func(remedy.Remedy) string
}

// Write writes as much of a document as fits, and says what did not.
func (w Writer) Write(doc *document.Document) string {
	text, _ := w.WriteWithSummary(doc)
	return text
}

// WriteWithSummary is Write, and also gives the summary of what fitted.
func (w Writer) WriteWithSummary(doc *document.Document) (text, summary string) {
	escaped := *doc
	escaped.Summary = oneLine(doc.Summary)
	content, noteRoom := bodyOf(&escaped), w.Budget
	write := func(n int) string {
		shown := content.show(n, w.Budget)
		summary = oneLine(shown.summary)
		return w.write(doc, shown, noteRoom)
	}
	size := content.size(w.Budget)
	if whole := write(size); len(whole) <= w.Budget {
		return whole, summary
	}
	fitting := sort.Search(size, func(n int) bool { return n > 0 && len(write(n)) > w.Budget }) - 1
	text = write(max(0, fitting))
	// Caveats give way only when the least of the body is too long beside them.
	for len(text) > w.Budget && noteRoom > leastNoteBytes {
		noteRoom = max(leastNoteBytes, noteRoom*7/8)
		text = write(0)
	}
	return text, summary
}

// Failure writes an error with its code and its remedy.
func (w Writer) Failure(err error) string {
	failure := fault.From(err)
	return words.Clip(words.Visible(w.advised(failure.Error(), failure.Remedy)), w.Budget)
}

func (w Writer) advised(text string, next remedy.Remedy) string {
	if next.Action == remedy.None {
		return text
	}
	return strings.TrimSpace(text + " " + w.Advise(next))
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
	data any
	// complete tells it whether the answer rests on all the data.
	compact func(complete bool) (text string, notes []string)
	// total and nextOffset are set for lists.
	total, nextOffset *int
	// cut says what was given up, if that makes the answer incomplete.
	cut   caveat.Caveat
	hints []string
}

func (w Writer) write(doc *document.Document, v view, noteRoom int) string {
	var doubts, others, hints []string
	for _, c := range doc.Caveats {
		if note := oneLine(w.advised(c.Text, c.Remedy)); c.Code.Incomplete() {
			doubts = append(doubts, note)
		} else {
			others = append(others, note)
		}
	}
	for _, hint := range v.hints {
		hints = append(hints, oneLine(hint))
	}
	notes := clipNotes(slices.Concat(doubts, others, clipNotes(hints, w.Budget/2)), noteRoom)
	complete := doc.Complete() && v.cut.Text == ""
	if v.cut.Text != "" {
		notes = slices.Insert(notes, 0, oneLine(w.advised(v.cut.Text, v.cut.Remedy)))
	}
	if w.Format == config.JSON {
		return words.Visible(record.JSON(struct {
			Data       any      `json:"data"`
			Total      *int     `json:"total,omitempty"`
			NextOffset *int     `json:"nextOffset,omitempty"`
			Complete   bool     `json:"complete"`
			Notes      []string `json:"notes,omitempty"`
			ChangeID   string   `json:"changeId,omitempty"`
		}{v.data, v.total, v.nextOffset, complete, notes, doc.ChangeID}))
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
	rows, more := v.compact(complete)
	lines := []string{summary}
	for _, note := range append(notes, more...) {
		lines = append(lines, "note: "+oneLine(note))
	}
	return strings.TrimRight(strings.Join(append(lines, rows), "\n"), "\n")
}

// oneLine keeps a name that holds a line break from posing as a line of the result.
func oneLine(text string) string { return words.Visible(strings.Join(strings.Fields(text), " ")) }

// clipNotes shortens the longest notes, and then counts the last ones instead of giving them, until all fit in size bytes of JSON.
func clipNotes(notes []string, size int) []string {
	clipped, kept := slices.Clone(notes), len(notes)
	for longest := size; kept > 0 && len(record.JSON(clipped)) > size; longest = longest * 9 / 10 {
		if longest < leastNoteBytes {
			kept = min(kept-1, size/4)
		}
		clipped = clipped[:0]
		for _, note := range notes[:kept] {
			clipped = append(clipped, words.Clip(note, max(leastNoteBytes, longest)))
		}
		if kept < len(notes) {
			clipped = append(clipped, words.Count(len(notes)-kept, "more note")+" did not fit.")
		}
	}
	return clipped
}
