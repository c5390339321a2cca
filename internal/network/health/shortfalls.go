package health

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// noteShortfalls sets which rules were judged, and says what the samples left open.
func (a *Assessment) noteShortfalls(ctx context.Context, checks []rules.Check) {
	byKind := map[role.Kind][]*Item{}
	var unsettled, overfull, clockless []string
	var dropped, unsized, speedless, links int
	var cadences []time.Duration
	for _, item := range a.Items {
		byKind[item.Kind], dropped = append(byKind[item.Kind], item), dropped+item.Dropped
		if item.Name == "" && item.Cadence > 0 {
			cadences = append(cadences, item.Cadence)
		}
		switch sampled := len(item.In(item.AsOf(a.Window))) > 0; {
		case item.unsettled:
			unsettled = append(unsettled, item.Label())
		case !sampled:
		case item.Kind == role.Volumes && !item.Has(role.Used):
			unsized++
		case item.Kind == role.Devices && !item.Has(role.Uptime) && !item.Has(role.HostUptime):
			clockless = append(clockless, item.Label())
		case item.Kind == role.Links && !item.Nominal:
			if links++; item.Speed == 0 {
				speedless++
			} else if item.Overfull() {
				overfull = append(overfull, item.Label())
			}
		}
	}
	lacking := map[role.Kind][]role.Role{}
	for _, check := range checks {
		items := byKind[check.Kind]
		measured := slices.ContainsFunc(items, func(item *Item) bool { return slices.ContainsFunc(check.Needs, item.Has) })
		a.Judged[check.Rule] = measured || check.Kind == "" && len(a.Items) > 0
		// One device may well lack a figure, such as a UPS its CPU.
		if !measured && !check.Optional && len(items) > 1 && check.Kind != role.Volumes && slices.ContainsFunc(items, func(item *Item) bool { return item.Samples != nil }) && !slices.Contains(lacking[check.Kind], check.Needs[0]) {
			lacking[check.Kind] = append(lacking[check.Kind], check.Needs[0])
		}
	}
	asked := func(rule *rules.Rule) bool { return a.Judged[rule] }
	say := func(holds bool, code caveat.Code, kind role.Kind, n note.Note, action remedy.Action) {
		if holds {
			caveat.Add(ctx, code.Of(string(kind), n).Advising(action))
		}
	}
	for kind, roles := range lacking {
		say(true, caveat.Unjudged, kind, note.NoMetric{Kind: kind, Roles: roles}, remedy.NameMetrics)
	}
	for _, names := range [][]string{unsettled, overfull, clockless} {
		slices.SortFunc(names, naming.Compare)
	}
	say(unsettled != nil, caveat.Unjudged, "", note.Unsettled{Names: slices.Compact(unsettled)}, remedy.InspectDevice)
	say(clockless != nil && asked(rules.Rebooted), caveat.Unjudged, role.Devices, note.NoUptime{Names: clockless}, 0)
	say(overfull != nil && asked(rules.Saturated), caveat.Unjudged, role.Links, note.WrongSpeeds{Names: overfull}, 0)
	say(speedless > links/2 && asked(rules.Saturated), caveat.Unjudged, role.Links, note.NoSpeeds{Links: speedless, Of: links}, 0)
	cadence := percentile.Median(cadences)
	say(cadence > a.Window.Length(), caveat.Unjudged, "", note.ShortWindow{Cadence: cadence}, 0)
	say(unsized > 0, caveat.Unjudged, role.Volumes, note.NoSizes{Volumes: unsized}, 0)
	say(dropped > 0, caveat.Method, "", note.BadReadings{Count: dropped}, 0)
	say(slices.ContainsFunc(byKind[role.Links], func(item *Item) bool {
		return len(item.Episodes) > 0 && item.Episodes[0].Check.Rule == rules.LinkDown && !item.Has(role.AdminState)
	}),
		caveat.Method, role.Links, note.ShutUnknown{}, 0)
}

// NoteNothing says that the scope had no item for some checks, lest that pass for good health.
func (a *Assessment) NoteNothing(ctx context.Context, checks []rules.Check, item string) {
	kind := checks[slices.IndexFunc(checks, func(c rules.Check) bool { return c.Kind != "" })].Kind
	caveat.Add(ctx, caveat.Unjudged.Of(string(kind), note.NothingOfKind{Kind: kind, Item: item}))
}
