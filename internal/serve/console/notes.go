package console

import (
	"html/template"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

// notes are an answer's caveats, worded for a page.
type notes struct {
	// Doubts make it incomplete, and Warnings say what in it is stale or could mislead. Neither is ever folded away.
	Doubts, Warnings, Others []string
	// TooWide means that fewer devices would get a whole answer. Advice says how.
	TooWide bool
	Advice  string
}

// person words notes for whoever reads a page.
var person = wording.Reader{Person: true}

// warns reports whether a note on a complete answer says what in it is stale or could mislead.
func warns(c caveat.Caveat) bool {
	return c.Code == caveat.Consequence || c.Code == caveat.Method && c.Subject == "window" || c.Subject == "credential"
}

// notesOf says each thing once, and leaves the remedies out, since they name tools.
func notesOf(docs ...*document.Document) (n notes) {
	say := func(list *[]string, text string) {
		if text != "" && !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
	}
	for _, doc := range docs {
		for _, c := range doc.Caveats {
			n.TooWide = n.TooWide || c.Remedy.Action == remedy.NarrowScope
			switch text := person.Caveat(c); {
			case c.Code.Incomplete():
				say(&n.Doubts, text)
			case warns(c):
				say(&n.Warnings, text)
			default:
				say(&n.Others, text)
			}
		}
		for _, table := range doc.Tables {
			for _, hint := range table.Hints {
				say(&n.Others, hint)
			}
		}
	}
	return n
}

// takeSmallPrint takes out of a document the notes on its data that would be folded away, for a page that shows them beside what they are about.
func takeSmallPrint(doc *document.Document) []string {
	var kept, taken []caveat.Caveat
	for _, c := range doc.Caveats {
		if c.Code.Incomplete() || warns(c) || c.Code == caveat.State {
			kept = append(kept, c)
		} else {
			taken = append(taken, c)
		}
	}
	doc.Caveats = kept
	return notesOf(&document.Document{Caveats: taken}).Others
}

// notesAmongMany are those of one of a page's many results. They do not say of each that it is the demo's.
func notesAmongMany(caveats []caveat.Caveat) notes {
	return notesOf(&document.Document{Caveats: slices.DeleteFunc(slices.Clone(caveats), func(c caveat.Caveat) bool { return c.Subject == "demo" })})
}

// Warnings lays out the notes of one of a page's many results.
func Warnings(caveats []caveat.Caveat) (template.HTML, error) {
	return renderFor(nowhere, "all-notes", notesAmongMany(caveats))
}
