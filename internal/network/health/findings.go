package health

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// remember gives the findings about records their ids. Lumics dates few of them, so one is new if the last look at all records lacked it.
func (in *Inventory) remember(ctx context.Context, company string, whole bool) {
	if in.Ledger == nil {
		return
	}
	// Recording says what is wrong with the ledger.
	open, _ := in.Ledger.Open()
	var last time.Time
	if in.Checked[SubnetNearlyFull] && in.Checked[CollectorOutdated] {
		last, _ = in.Ledger.Sweep()
	}
	look := problems.Look{At: in.now, Sees: func(s problems.Sighting) bool {
		return s.Device == "" && in.Checked[s.Rule] && (whole || in.judged[s.Item])
	}}
	var troubles []*Finding
	for i := range in.Findings {
		f := &in.Findings[i]
		if !f.Problem() || f.Aside() == rules.UnderOwnLimit {
			continue
		}
		s := problems.Sighting{
			Key: rules.Key{Company: company, Item: f.ID, Rule: f.Issue}, Window: when.Window{From: in.now, To: in.now}, Open: true, Seen: in.now,
			State: problems.State{Label: f.Name, Alias: f.Use.Description, Mean: f.Use.Percent, Peak: f.Use.Percent, Percent: true, Earlier: last.IsZero(), Precision: in.now.Sub(cmp.Or(last, in.now))},
		}
		if at := slices.IndexFunc(open, func(e *problems.Episode) bool { return e.Key == s.Key }); !f.Since.IsZero() {
			s.From, s.Earlier, s.Precision = when.Earlier(f.Since, in.now), false, 0
		} else if at >= 0 {
			s.From, s.Earlier, s.Precision = open[at].From, open[at].Earlier, open[at].Precision
		}
		if !s.Earlier {
			f.Since, f.Within = s.From, s.Precision
		}
		troubles, look.Incidents = append(troubles, f), append(look.Incidents, []problems.Sighting{s})
	}
	for i, known := range in.record(ctx, look) {
		troubles[i].Known = known
	}
}

// ClearedSince gives the findings about records that were found to have gone since a time.
func (in *Inventory) ClearedSince(since time.Time) (gone []Finding) {
	cleared, _ := in.Ledger.ClearedRecords(since) // Recording has said what is wrong with the ledger.
	for _, e := range cleared {
		if f := clearedFinding(e); in.Checked[SubnetNearlyFull] || in.judged[e.Item] {
			f.Limit = in.Rules.OfRecord(f.Issue, rules.Limit{}, f.Name, e.Alias, in.now)
			gone = append(gone, f)
		}
	}
	return gone
}

func clearedFinding(e *problems.Episode) Finding {
	f := Finding{Issue: e.Rule, ID: e.Item, Name: e.Label, Until: e.Seen, Within: e.Seen.Sub(e.To), Known: rules.Known{ID: e.Problem}}
	if !e.Earlier {
		f.Since = e.From
	}
	return f
}
