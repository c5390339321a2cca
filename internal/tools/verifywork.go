package tools

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/network/verify"
)

// work is what a verdict is about.
type work struct {
	when.Window
	devices []estate.Owned
	// had reports whether a device that Lumics no longer lists was among them.
	had func(record.Record) bool
}

func (a verifyArgs) givenWork(ctx context.Context, env Env, company *estate.Company) (w work, err error) {
	if strings.TrimSpace(a.From) == "" {
		return w, fault.Invalid("Give from and to, when the work began and ended, or the changeId of its maintenance window.")
	}
	if w.Window, err = (windowArgs{From: a.From, To: a.To}).window(ctx, company); err != nil {
		return w, err
	}
	now := company.Now().Truncate(time.Second)
	if !w.From.Before(now) {
		return w, fault.Invalid("from is %s, so the work has not begun. It is now %s.", record.Stamp(w.From), record.Stamp(now))
	}
	if w.devices, err = company.DevicesIn(ctx, a.scope()); err != nil {
		return w, err
	}
	w.To, w.had = when.Earlier(w.To, now), func(gone record.Record) bool {
		met, _, _ := query.Filter(estate.Device.Schema(), []record.Record{gone}, a.Where, company.Clock(ctx))
		return (estate.Scope{Devices: a.DeviceIDs}).Whole() && len(met) > 0
	}
	ids := w.ids()
	switches := events.Switches(changesIn(ctx, env, company, when.Window{From: w.From.Add(-verify.EarliestPause), To: now}, ""))
	maps.DeleteFunc(switches, func(id string, _ []rules.Switch) bool { return !ids[id] })
	if wider := verify.WithItsPause(w.Window, switches); wider.From.Before(w.From) {
		w.From = wider.From.Truncate(time.Second)
		caveat.Add(ctx, caveat.Method.Of("from", note.BeganWithPause{}))
	}
	return w, nil
}

// windowsWork is that of a maintenance window. A scope takes the place of its devices, to look at their neighbours too.
func (a verifyArgs) windowsWork(ctx context.Context, env Env, company *estate.Company) (w work, err error) {
	if strings.TrimSpace(a.From+a.To) != "" {
		return w, fault.Invalid("changeId gives the work's times. Leave it out, or from and to.")
	}
	done, err := env.Changes.WorkOf(ctx, company, strings.TrimSpace(a.ChangeID))
	if err != nil {
		return w, err
	}
	paused := map[string]bool{}
	for _, id := range done.Devices {
		paused[id] = true
	}
	w.From, w.To = done.From.Truncate(time.Second).UTC(), done.To.Truncate(time.Second).UTC()
	w.had = func(gone record.Record) bool { return paused[gone.ID()] }
	if w.devices, err = company.DevicesIn(ctx, a.scope()); err != nil || !a.scope().Whole() {
		return w, err
	}
	w.devices = slices.DeleteFunc(slices.Clone(w.devices), func(d estate.Owned) bool { return !paused[d.ID()] })
	if gone := len(paused) - len(w.devices); gone > 0 {
		caveat.Add(ctx, caveat.Unjudged.Of("devices", note.DevicesGone{Devices: gone}))
	}
	return w, nil
}

func (w work) ids() map[string]bool {
	ids := map[string]bool{}
	for _, d := range w.devices {
		ids[d.ID()] = true
	}
	return ids
}

// records gives the changes to the work's devices, other than by maintenance windows. No earlier look is needed for a verdict.
func (w work) records(call context.Context, env Env, company *estate.Company, window when.Window) []drift.Difference {
	ctx, said := caveat.Collect(call)
	found, _ := gather.Part(ctx, "the changes to records", func() ([]drift.Difference, error) {
		return drift.Diff(ctx, company, []*estate.Kind{estate.Device}, window, writesOf(ctx, env, company))
	})()
	ids, maintains := w.ids(), map[string]bool{}
	for _, applied := range appliedBetween(ctx, env, company, window.From.Add(-longestJob), window.To) {
		maintains[applied.ID] = applied.Maintains
	}
	found = slices.DeleteFunc(found, func(d drift.Difference) bool {
		return maintains[d.Through] || !ids[d.ID] && (d.Change != history.Removed || !w.had(d.Record))
	})
	for _, c := range said() {
		switch c.Note.(type) {
		case note.NoEarlierLook:
			caveat.Add(call, caveat.Method.Of("records", note.RecordsByStamps{}))
		case note.BetweenLooks:
		default:
			caveat.Add(call, c)
		}
	}
	return found
}
