// Package wording makes sentences of findings and notes, for the reader at hand. Nothing reads them back.
package wording

import (
	"cmp"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Reader is who a sentence is for. The zero Reader is an assistant.
type Reader struct {
	// Person has no arguments to give and no fields to look at, so a sentence names none.
	Person bool
	// Time writes a time. Nil writes it in RFC 3339.
	Time func(time.Time) string
	// All names every device of an incident, however many.
	All bool
}

func (r Reader) time(at time.Time) string {
	if r.Time == nil {
		return record.Stamp(at)
	}
	return r.Time(at)
}

func (r Reader) window(w when.Window) string { return r.time(w.From) + " to " + r.time(w.To) }

// some names the first of a list, or All.
func (r Reader) some(items []string, usual int) string {
	if r.All {
		usual = len(items)
	}
	return words.Some(items, usual)
}

// either picks the words for an assistant or those for a person.
func (r Reader) either(assistant, person string) string {
	if r.Person {
		return person
	}
	return assistant
}

// Caveat words a caveat, without its remedy. It is empty if this reader has no use for it.
func (r Reader) Caveat(c caveat.Caveat) string {
	if c.Note == nil {
		return c.Text
	}
	// Each of these words the notes of one file of the package note, and gives "" for the others.
	return cmp.Or(r.telemetryNote(c.Note), r.readNote(c.Note), r.answerNote(c.Note), r.trendNote(c.Note), r.healthNote(c.Note), r.problemNote(c.Note), r.verifyNote(c.Note), r.signedNote(c.Note))
}
