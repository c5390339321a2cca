package wording

import (
	"fmt"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
)

func (r Reader) answerNote(n note.Note) string {
	switch n := n.(type) {
	case note.RangeWithoutAddresses:
		return r.either("For a range, address records are left out:", "A subnet's own page lists its addresses.")
	case note.BestMatches:
		return fmt.Sprintf("These are the best %d of %d matches (%s). Narrow the query%s.", n.Shown, n.Total, strings.Join(n.ByKind, ", "), r.either(", or page through a list tool with where", ""))
	case note.PartOf:
		return r.either(fmt.Sprintf("%s has %d rows; offset %d gives the next.", n.Table, n.Rows, n.Next), fmt.Sprintf("The list ends at %d of %d, and the count above it takes in all.", n.Next, n.Rows))
	case note.SoundPartsCut:
		return fmt.Sprintf(r.either("Of its %d components, health lists those in trouble and a few others;", "Of its %d components, all that are in trouble are shown, and the busiest others."), n.All)
	case note.ReportOfSome:
		return "A report on some of the devices leaves out subnets, and devices that were removed or moved elsewhere."
	case note.JobGoesOn:
		return "It is still " + n.State + ", and goes on while this server runs" + r.either(";", ".")
	case note.ExceptionsCut:
		return fmt.Sprintf("Only the first %d exceptions are named%s", n.Most, r.either(";", "."))
	}
	return ""
}
