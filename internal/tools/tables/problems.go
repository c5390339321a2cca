package tables

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
)

// problem is one item's part in one. That of a collector or a subnet has no device.
type problem struct {
	wording.Problem
	device *model.Device
	itemID string
	// end is that of the window.
	end time.Time
}

func issues() (all []rules.Issue) {
	for _, check := range rules.All {
		all = append(all, check.Issues()...)
	}
	return append(all, health.CollectorNeedsRestart, health.CollectorOutdated, health.SubnetNearlyFull)
}

var problems = definition[problem]{
	name: "problems", about: "One device's or component's part in a problem of the window, open or over. An outage of ten devices has ten rows with one `id`", size: 200, rows: readProblems,
	columns: slices.Concat(
		[]column[problem]{
			col("id", sqlbox.ID, "As `get_problem` takes it", func(p problem) sqlbox.Value { return text(p.ID) }),
			oneOf(col("issue", sqlbox.Text, "", func(p problem) sqlbox.Value { return text(string(p.Issue)) }), issues()...),
		},
		ofDevice(func(p problem) *model.Device { return p.device }),
		[]column[problem]{
			col("itemId", sqlbox.ID, "The `id` of what has it", func(p problem) sqlbox.Value { return text(p.itemID) }).hidden(),
			col("item", sqlbox.Text, "The name of a component, a collector or a subnet", func(p problem) sqlbox.Value { return text(p.Item) }),
			col("detail", sqlbox.Text, "", func(p problem) sqlbox.Value { return text(p.DetailWithAlias()) }),
			col("since", sqlbox.Time, "It may be before the window", func(p problem) sqlbox.Value { return moment(p.Since) }),
			col("until", sqlbox.Time, "Null while it lasts", func(p problem) sqlbox.Value { return moment(p.Until) }),
			col("within", sqlbox.Text, "How far those may be off, if they are not the times of polls", func(p problem) sqlbox.Value { return text(p.Within) }).hidden(),
			col("minutes", sqlbox.Number, "From `since` to `until`, or to the window's end", func(p problem) sqlbox.Value {
				if p.Since.IsZero() {
					return sqlbox.Value{}
				}
				return number(math.Round(cmp.Or(p.Until, p.end).Sub(p.Since).Minutes()))
			}),
			col("setAside", sqlbox.Text, "Such as `acknowledged` or `muted`; null if it wants attention", func(p problem) sqlbox.Value { return text(string(p.SetAside)) }),
			col("note", sqlbox.Text, "The acknowledgement", func(p problem) sqlbox.Value { return text(p.Note) }).hidden(),
		},
	),
}.table()

func readProblems(ctx context.Context, r *reading, _ sqlbox.Need, add func(problem)) error {
	o, err := r.overview(ctx)
	if err != nil {
		return err
	}
	reader := wording.Reader{All: true}
	for _, in := range slices.Concat(o.Incidents, o.Spared()) {
		if !in.Problem() {
			continue
		}
		for _, e := range in.Members {
			row := reader.Problem(rules.Incident{Episode: e, Members: []rules.Episode{e}}, func(string) string { return "" })
			// As in the overview's counts, a device in an outage has the outage's issue.
			if row.ID = in.Known.ID; e.Check.Reach == rules.Outage {
				row.Issue = in.Issue()
			}
			add(problem{row, e.Device, e.ID, o.Window.To})
		}
	}
	for _, f := range o.Findings {
		if f.Problem() {
			row := wording.Problem{ID: f.Known.ID, Issue: f.Issue, Item: f.Name, Detail: reader.Finding(f), Times: wording.FindingTimes(f), Handling: reader.FindingHandling(f)}
			add(problem{Problem: row, itemID: f.ID, end: o.Window.To})
		}
	}
	return nil
}
