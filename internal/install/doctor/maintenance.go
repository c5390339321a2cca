package doctor

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
)

// Maintenance has a failure for each window that should have ended. It reads Lumics only if there is a journal.
func Maintenance(ctx context.Context, changes change.Pipeline) (checks []Check) {
	if journal.Companies(changes.Folder, changes.BaseURL) == nil {
		return nil
	}
	company, err := changes.Estate.Company(ctx, "")
	if err != nil {
		return nil // The other checks say why.
	}
	overdue, _ := changes.Overdue(ctx, company)
	for _, sentence := range overdue {
		checks = append(checks, Check{Name: "Maintenance", Status: Failed, Detail: sentence, Fix: "Run `lumics-mcp sync` with writes on, or undo that change."})
	}
	return checks
}
