package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
)

// overdue is the age from which a scheduled sync must have been failing, or the machine off.
const overdue = 2 * time.Hour

// Sync says when the local copy was last synced. It is never a failure, since everything works without it.
func Sync(ctx context.Context, cfg config.Config, records *estate.Estate, scheduled bool) Check {
	var last time.Time
	company, err := records.Company(ctx, "")
	if err == nil {
		last, err = company.LastSync(ctx)
	}
	run := "Run: " + cfg.Command("sync")
	switch {
	case errors.Is(err, estate.ErrNoCopy):
		return Check{Name: "sync", Status: Skipped, Detail: err.Error()}
	case err != nil:
		return Check{"sync", Warning, "the local copy cannot be read: " + setup.Explain(err), run}
	}
	check := Check{Name: "sync", Status: Skipped, Detail: "none has finished"}
	if !last.IsZero() {
		check.Status, check.Detail = OK, fmt.Sprintf("the last finished %s ago, at %s", words.Span(time.Since(last)), record.Stamp(last))
	}
	if !scheduled {
		check.Detail += "; to schedule it: " + cfg.Command("sync") + " --install"
		return check
	}
	if check.Detail += "; it is scheduled"; time.Since(last) > overdue {
		check.Status, check.Fix = Warning, run+", which shows why if it fails"
	}
	return check
}
