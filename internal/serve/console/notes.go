package console

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// notes are an answer's caveats, worded for a page.
type notes struct {
	// Doubts make it incomplete, and Warnings say what in it is stale or could mislead. Neither is ever folded away.
	Doubts, Warnings, Others []string
	// TooWide means that fewer devices would get a whole answer. Advice and its Action say how.
	TooWide bool
	Advice  string
	Action  *tab
}

// unshown are the subjects of notes on method that explain a column or an argument which no page has.
var unshown = []string{"components", "kind", "local", "moduleType", "repeats"}

var aboutUnshown = regexp.MustCompile(`trendPerDay|too few to judge a trend|^(latency|loss) was read as `)

// plainer has the phrases of notes that name an argument or a field.
var plainer = strings.NewReplacer(
	", or moduleType or itemType may be wrong", "",
	": p95, deviation and last are of those averages; min, max and peak are of single readings", "; the peak is of a single one",
	"attention names at most", "The list names at most", ", and counts has the totals", ", and the count above it takes in all",
	"interfaces covers only", "Links were judged on only", "reachability covers only", "Pings were judged on only",
	"storage covers only", "Volumes were judged on only", "hardware covers only", "Hardware was judged on only",
	"For a range, address records are left out:", "A subnet's own page lists its addresses.",
	", or page through a list tool with where", "",
	"a lookback of", "a window of", "longer lookback", "longer window",
	"with wasUnreachable", "that were unreachable", "topCpu", "top CPU", "topMemory", "top memory",
)

var sentenceEnd = regexp.MustCompile(`[.;:] `)

// PlainNote words a result's note for a person, who has no tools to call: it ends before the clause that names one.
func PlainNote(text string) string {
	text = plainer.Replace(strings.TrimSpace(text))
	if before, _, names := strings.Cut(text, tools.Prefix); names {
		if ends := sentenceEnd.FindAllStringIndex(before, -1); ends != nil {
			text = text[:ends[len(ends)-1][0]+1]
		}
	}
	if whole := strings.TrimRight(text, ";:,"); whole != text {
		return whole + "."
	}
	return text
}

// notesOf leaves the remedies out, since they name tools.
func notesOf(doc *document.Document) (n notes) {
	for _, c := range doc.Caveats {
		n.TooWide = n.TooWide || c.Remedy.Action == remedy.NarrowScope
		switch text := PlainNote(c.Text); {
		case c.Code.Incomplete():
			n.Doubts = append(n.Doubts, text)
		case c.Code == caveat.Method && (slices.Contains(unshown, c.Subject) || aboutUnshown.MatchString(text)):
		case c.Code == caveat.Method && c.Subject == "window":
			n.Warnings = append(n.Warnings, text)
		default:
			n.Others = append(n.Others, text)
		}
	}
	for _, table := range doc.Tables {
		n.Others = append(n.Others, table.Hints...)
	}
	return n
}

// dropNotes takes out the caveats that a page says in its own way.
func dropNotes(doc *document.Document, phrases ...string) {
	doc.Caveats = slices.DeleteFunc(doc.Caveats, func(c caveat.Caveat) bool {
		return !c.Code.Incomplete() && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(c.Text, phrase) })
	})
}
