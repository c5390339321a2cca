package wording

import (
	"fmt"

	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
)

func (r Reader) telemetryNote(n note.Note) string {
	switch n := n.(type) {
	case note.Served:
		return fmt.Sprintf("Lumics keeps averages and peaks by the hour or day, so they are of %s.", r.window(n.Span))
	}
	return ""
}
