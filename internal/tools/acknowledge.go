package tools

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// longestNote is in bytes.
const longestNote = 1000

type acknowledgeArgs struct {
	ProblemIDs []string `json:"problemIds" arg:"required,min=1,max=200"`
	Note       string   `json:"note"`
	Until      string   `json:"until" doc:"Or 2d, monday"`
	Remove     bool     `json:"remove"`
}

// author is who is at work, as the journal would name them.
func author(ctx context.Context, env Env) (string, error) {
	user, err := env.Estate.User(ctx)
	name := cmp.Or(user.Text("email"), user.Text("name"), user.ID())
	if env.Changes.Caller != "" {
		name = env.Changes.Caller + " as " + name
	}
	return name, err
}

func checkNote(what, text string) error {
	if len(text) > longestNote {
		return fault.Invalid("%s is over %d characters. Shorten it.", what, longestNote)
	}
	return nil
}

// timeAhead reads the end of something that begins now. It is zero for no text.
func timeAhead(clock when.Clock, text string) (time.Time, error) {
	if strings.TrimSpace(text) == "" {
		return time.Time{}, nil
	}
	clock.Now, clock.Ahead = clock.Time(), true
	end, err := clock.Read("until", text)
	if err == nil && !end.Start.After(clock.Now) {
		err = fault.Invalid("until (%s) has passed. Give a time ahead, such as 2d; a day means its start.", record.Stamp(end.Start))
	}
	return end.Start, err
}

// ack is nil for a removal.
func (a acknowledgeArgs) ack(ctx context.Context, env Env, company *estate.Company) (*rules.Ack, error) {
	if a.Remove && strings.TrimSpace(a.Until) != "" {
		return nil, fault.Invalid("remove ends an acknowledgement now. Leave out until, or remove.")
	} else if a.Remove {
		return nil, nil
	}
	by, unknown := author(ctx, env)
	until, err := timeAhead(company.Clock(ctx), a.Until)
	return &rules.Ack{By: by, Note: strings.TrimSpace(env.redact(a.Note)), At: company.Now(), Until: until}, cmp.Or(err, checkNote("note", a.Note), unknown)
}

func acknowledge(ctx context.Context, env Env, company *estate.Company, args acknowledgeArgs, preview bool) (*document.Document, error) {
	ack, err := args.ack(ctx, env, company)
	if err != nil {
		return nil, err
	}
	ledger := health.LedgerOf(ctx, company)
	for i, given := range args.ProblemIDs {
		if args.ProblemIDs[i], err = idFor(ledger, given); err != nil {
			return nil, fault.From(err).Adding("Nothing was changed.")
		}
	}
	noted, err := ledger.Acknowledge(args.ProblemIDs, ack, preview)
	if err != nil {
		return nil, unkept("problems", err)
	}
	var rows []attentionRow
	had := 0
	for _, n := range noted {
		row := rememberedRow(n.Episodes)
		if n.Replaced != nil {
			n.Replaced.Standing = rules.Cleared
			row.Note, had = assistant(ctx).Ack(n.Replaced), had+1
		}
		rows = append(rows, row)
	}
	summary := "Removed " + words.Count(had, "acknowledgement")
	if ack != nil {
		summary = "Acknowledged " + words.Count(len(noted), "problem") + " as " + ack.By + ", until it clears or worsens"
		if !ack.Until.IsZero() {
			summary += ", and at most until " + record.Stamp(ack.Until)
		}
	}
	return document.List(summary, withColumns(document.TableOf("", rows), outside("detail"))), nil
}
