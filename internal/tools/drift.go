package tools

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// longestJob is how long before a look a change may have begun and still have been running.
const longestJob = 24 * time.Hour

type diffArgs struct {
	dayArgs
	Kind  string   `json:"kind" arg:"enum=device|collector|ipsubnet|ipaddress|ipgroup"`
	Where []string `json:"where" arg:"whole" doc:"On the columns or the record: change=removed"`
	pageArgs
}

// kindNamed reads the enum of a kind argument.
func kindNamed(name string) *estate.Kind {
	return drift.Kinds[slices.IndexFunc(drift.Kinds, func(kind *estate.Kind) bool { return strings.HasPrefix(kind.Route, name) })]
}

func diffInventory(ctx context.Context, env Env, company *estate.Company, args diffArgs) (*document.Document, error) {
	window, err := args.window(ctx, company)
	if err != nil {
		return nil, err
	}
	kinds := drift.Kinds
	if args.Kind != "" {
		kinds = []*estate.Kind{kindNamed(args.Kind)}
	}
	found, err := drift.Diff(ctx, company, kinds, window, writesOf(ctx, env, company))
	if err != nil {
		return nil, err
	}
	table := document.TableOf("", found)
	if len(args.Where) > 0 {
		schema := query.Schema{Noun: "change", Documented: strings.Fields("change kind name field before after since seen through")}
		for _, kind := range kinds {
			schema.Documented = append(schema.Documented, kind.Documented...)
		}
		for i, row := range table.Rows {
			table.Rows[i] = found[i].Record.With(row.Fields()...)
		}
		var hint string
		if table.Rows, hint, err = query.Filter(schema, table.Rows, args.Where, company.Clock(ctx)); hint != "" {
			table.Hints = []string{hint}
		}
	}
	return args.page("from "+window.String(), "change", 2*troublesPerPage, table), err
}

func appliedBetween(ctx context.Context, env Env, company *estate.Company, from, to time.Time) []change.Applied {
	applied, _ := gather.Part(ctx, "the changes made through this server", func() ([]change.Applied, error) {
		return env.Changes.AppliedBetween(ctx, company, from, to)
	})()
	return applied
}

func writesOf(ctx context.Context, env Env, company *estate.Company) drift.Journal {
	ops := map[journal.Op]history.Op{journal.Create: history.Added, journal.Update: history.Changed, journal.Delete: history.Removed}
	return func(since time.Time) map[string][]drift.Write {
		writes := map[string][]drift.Write{}
		for _, a := range appliedBetween(ctx, env, company, since.Add(-longestJob), company.Now()) {
			for _, step := range a.Steps {
				writes[step.ID] = append(writes[step.ID], drift.Write{ChangeID: a.ID, From: a.Time, To: a.LastSent(), Op: ops[step.Op], After: step.After})
				for _, held := range step.Contents {
					writes[held.ID] = append(writes[held.ID], drift.Write{ChangeID: a.ID, From: a.Time, To: a.LastSent(), Op: history.Removed})
				}
			}
		}
		return writes
	}
}

// changesIn gives the changes in and around a window: the journal's, and those made elsewhere that the local copy has seen.
// An id of "" means to any record.
func changesIn(ctx context.Context, env Env, company *estate.Company, window when.Window, id string) (changes []events.Change) {
	// A job that began a little earlier may have run into the window.
	const margin = 15 * time.Minute
	from, to := window.From.Add(-margin), window.To.Add(margin)
	for _, a := range appliedBetween(ctx, env, company, from, to) {
		c := events.Change{At: a.Time, Text: a.Summary + " (by " + a.User + ", changeId " + a.ID + ")", Maintenance: map[string]bool{}}
		for _, step := range a.Steps {
			if step.RecordKind() != estate.Device {
				continue
			}
			c.Devices = append(c.Devices, step.ID)
			if mode := step.After.Get("maintenanceMode"); mode.Exists() {
				c.Maintenance[step.ID] = mode.Bool()
			}
		}
		changes = append(changes, c)
	}
	recall, err := gather.Part(ctx, "the changes in the local copy", func() (*estate.Recall, error) { return company.Recall(ctx) })()
	if err != nil {
		return changes
	}
	recall.Settle()
	// Addresses change too often to belong in a timeline.
	seen := slices.DeleteFunc(recall.Changes(ctx, from, to, id), func(c history.Change) bool { return c.Kind == estate.Address.Route || c.Since.IsZero() })
	var last drift.Difference
	for _, d := range drift.Explain(ctx, company, seen, writesOf(ctx, env, company)) {
		if d.Through != drift.Elsewhere {
			continue
		}
		if d.ID == last.ID && d.Seen.Equal(last.Seen) {
			changes[len(changes)-1].Text += "; " + d.Field + " to " + d.After.Raw
		} else {
			changes = append(changes, events.Change{At: d.Since, Precision: d.Seen.Sub(d.Since), Text: "elsewhere, " + d.Sentence(), Devices: []string{d.ID}, Maintenance: map[string]bool{}})
		}
		if last = d; d.Field == "maintenanceMode" {
			changes[len(changes)-1].Maintenance[d.ID] = d.After.Bool()
		}
	}
	return changes
}
