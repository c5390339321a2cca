package note

import "github.com/lumics-mcp/lumics-mcp/internal/base/when"

// Served says that figures are of another span than the one asked for.
type Served struct {
	is
	Span when.Window
}
