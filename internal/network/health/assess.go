// Package health applies the rules to a scope's samples, and arranges the episodes that they find.
package health

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// shortestWindow holds a few polls. In a shorter one, most items have no sample to be judged by.
const shortestWindow = 15 * time.Minute

// Question asks what troubles some devices had in a window.
type Question struct {
	Window when.Window
	// Checks are those to apply. Nil means those of every area.
	Checks []rules.Check
	// OnlyOwners judges the silence of only the devices that may have something which the other checks are of.
	OnlyOwners bool
	// Item keeps only the components whose name or alias it matches, with * for anything.
	Item string
	// Switches gives, by device, when maintenance is known to have been switched since a time. It may be nil.
	Switches func(since time.Time) map[string][]rules.Switch
	// Planned is time that is planned for every device, besides its own.
	Planned []when.Window
	// LastPoll has each device's latest poll read singly.
	LastPoll bool
	Memory
}

// Assessment is what every answer about troubles is arranged from.
type Assessment struct {
	// Window ends no later than now.
	Window  when.Window
	Devices []*model.Device
	Items   []*Item
	// Incidents has the worst first, and what was meant last.
	Incidents []rules.Incident
	// Judged holds the rules for which anything could be read.
	Judged map[*rules.Rule]bool
	// Planned has the spans in which a device was in maintenance or disabled.
	Planned map[*model.Device][]when.Window
}

// Item is a series with the episodes that overlap the window.
type Item struct {
	*model.Series
	Episodes []rules.Episode
	// like is the series of a device that looked the same and was read in its place, or nil.
	like *model.Series
	// unsettled means that it needed a closer look that it did not get.
	unsettled bool
	// spared are the episodes that it would have but for a rule's higher limit. They are timed only roughly.
	spared []rules.Episode
}

// Problems are the incidents that nobody meant, each item's latest, and last those that are Spared.
func (a *Assessment) Problems() []rules.Incident {
	return append(rules.Problems(a.Incidents), a.Spared()...)
}

// Uptime divides some spans of the window for an item of the kind Pings.
func (a *Assessment) Uptime(pings *Item, service ...when.Window) rules.Uptime {
	return rules.UptimeOf(pings.Device, cmp.Or(pings.like, pings.Series), a.Planned[pings.Device], service)
}

type assessor struct {
	Question
	querier *source.Querier
	matches func(name, alias string) bool
	// own has the rules that may be about each device.
	own map[*model.Device]problems.Rulebook

	mu    sync.Mutex
	items []*Item
}

// Assess screens everything by roll-ups, and looks closer wherever a rule asks. What it cannot judge becomes a caveat.
func Assess(ctx context.Context, querier *source.Querier, q Question) *Assessment {
	now := querier.Now()
	q.Window.To = when.Earlier(q.Window.To, when.Later(now, q.Window.From.Add(time.Second)))
	if q.Window.Length() < shortestWindow {
		q.Window.From = q.Window.To.Add(-shortestWindow)
		caveat.Add(ctx, caveat.Method.Of("window", note.ShortWindow{Used: shortestWindow}))
	}
	if q.Checks == nil {
		q.Checks = ChecksOf(append(slices.Clone(OfComponents), Reachability, Device)...)
	}
	a := &assessor{Question: q, querier: querier, matches: naming.ItemMatcher(q.Item), own: map[*model.Device]problems.Rulebook{}}
	for _, d := range querier.Devices() {
		a.own[d] = q.Rules.OnDevice(d)
	}
	// Devices and pings wait for no component's names, and components share each device's reply.
	groups := [][]role.Kind{{role.Devices}, {role.Pings}, {role.Web}, {role.Links, role.Volumes, role.Hardware}}
	task.Each(len(groups), len(groups), func(i int) { a.screen(ctx, groups[i]) })

	found := &Assessment{Window: q.Window, Devices: querier.Devices(), Items: a.items, Judged: map[*rules.Rule]bool{}}
	found.plan(q, now)
	sight := a.sightOf(ctx, found)
	episodes := a.asTheyWere(found, sight)
	found.planByRules(a.own)
	for _, item := range found.Items {
		episodes = append(episodes, item.Episodes...)
	}
	found.Incidents = rules.Group(episodes, found.Devices)
	a.identify(ctx, found, sight)
	found.noteShortfalls(ctx, q.Checks)
	return found
}

func (a *assessor) screen(ctx context.Context, kinds []role.Kind) {
	query := source.Query{Spans: []when.Window{a.Window}, Gaps: true, OrEarlier: true}
	for _, kind := range kinds {
		wanted := slices.ContainsFunc(a.Checks, func(c rules.Check) bool { return c.Kind == kind })
		if !wanted && slices.ContainsFunc(a.Checks, func(c rules.Check) bool { return c.Kind == "" }) {
			only := map[string]bool{}
			for _, d := range a.querier.Devices() {
				if d.Main == kind && (!a.OnlyOwners || slices.ContainsFunc(a.Checks, func(c rules.Check) bool { return c.Kind != "" && a.querier.MayHave(d, c.Kind) })) {
					only[d.ID], query.Only, wanted = true, only, true
				}
			}
		}
		if wanted {
			query.Feeds = append(query.Feeds, a.querier.Feeds(ctx, kind)...)
		}
	}
	a.querier.Select(ctx, query, a.judge)
}

// judge settles some series of one feed, and keeps them.
func (a *assessor) judge(ctx context.Context, feed *source.Feed, all []*model.Series) {
	var items, suspects []*Item
	for _, s := range all {
		if item := (&Item{Series: s}); feed.OfDevices() || a.matches(s.Name, s.Alias) {
			if items = append(items, item); !a.evaluate(item).IsZero() {
				suspects = append(suspects, item)
			}
		}
	}
	slices.SortFunc(suspects, func(x, y *Item) int { return x.Device.Rank - y.Device.Rank })
	var waiting, ready []*Item
	for _, item := range suspects {
		if a.pastOf(item) > 0 {
			waiting = append(waiting, item)
		} else {
			ready = append(ready, item)
		}
	}
	task.Each(2, 2, func(i int) {
		if i == 0 {
			a.settle(ctx, feed, ready)
		} else if waiting != nil {
			a.settle(ctx, feed, a.withPast(ctx, feed, waiting))
		}
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.items = append(a.items, items...)
}

// evaluate sets an item's episodes, and gives what its series lacks for them to be exact.
func (a *assessor) evaluate(item *Item) source.Need {
	need := source.Need{Known: true, Rank: math.MaxInt}
	item.Episodes, item.unsettled, item.spared = nil, false, nil
	window := item.AsOf(a.Window)
	for severity, usual := range a.Checks {
		if !usual.Applies(item.Series) {
			continue
		}
		check := a.own[item.Device].Check(usual, &item.Item, a.Window.To)
		series, inferred := item.Series, item.like != nil && check.Reach >= rules.Shared
		if inferred {
			series = item.like
		}
		verdict := check.Judge(series, window)
		if check.Level > usual.Level && !slices.ContainsFunc(verdict.Episodes, holds) {
			for _, e := range usual.Judge(series, window).Episodes {
				if e.Item, e.Check, e.Spared = &item.Item, check, true; holds(e) {
					item.spared = append(item.spared, e)
				}
			}
		}
		for _, e := range verdict.Episodes {
			// What was meant is told only in the window in which it was done.
			if e.Item, e.Inferred = &item.Item, inferred; (check.Standing != rules.Deliberate || e.From.After(a.Window.From)) && (e.Open || e.Overlaps(a.Window)) {
				item.Episodes = append(item.Episodes, e)
			}
		}
		// What an earlier pass shows may have ended or grown.
		if item.Age > 0 && item.Episodes != nil {
			need.Present, need.Known, item.unsettled = true, false, true
			need.Rank = min(need.Rank, severity<<24+item.Device.Rank)
		}
		if verdict.Exact() || inferred || a.paused(item) {
			continue
		}
		need.Spans, need.Earlier = append(need.Spans, verdict.Doubts...), need.Earlier || verdict.Earlier
		need.Known = need.Known && !slices.ContainsFunc(verdict.Doubts, window.Overlaps)
		need.Rank = min(need.Rank, severity<<24+item.Device.Rank)
		item.unsettled = item.unsettled || !verdict.Settled || slices.ContainsFunc(verdict.Episodes, func(e rules.Episode) bool { return e.Rough() && slices.ContainsFunc(verdict.Doubts, window.Overlaps) })
	}
	if n := len(item.Samples); a.LastPoll && item.Kind == role.Devices && n > 0 && !item.Samples[n-1].Single(item.Cadence) {
		need.Spans = append(need.Spans, item.Samples[n-1].Span())
	}
	return need
}

// holds reports whether an episode lasts, and rests on more than a roll-up's peak.
func holds(e rules.Episode) bool { return e.Open && !e.Brief && e.Lasted > e.Cadence }

// paused reports whether a device that is resting now has no sample to look closer at, and none that is worth seeking.
func (a *assessor) paused(item *Item) bool {
	return item.Device.Resting() && len(item.Samples) == 0 && !a.LastPoll
}

// pastOf is how far back a rule wants an estate-wide look, for an item that is in its trouble all through the window.
func (a *assessor) pastOf(item *Item) (past time.Duration) {
	for _, e := range item.Episodes {
		if e.Earlier && e.Open && e.Lasted >= a.Window.Length() {
			past = max(past, e.Check.Past)
		}
	}
	return past
}

// withPast puts that look at their states before the items' samples, and keeps those that are still suspects. One whose past cannot be read is not judged.
func (a *assessor) withPast(ctx context.Context, feed *source.Feed, items []*Item) (suspects []*Item) {
	states := feed.Only(role.State, role.AdminState)
	query := source.Query{Feeds: []*source.Feed{states}, Only: map[string]bool{}, Items: map[string]bool{}, Quiet: true, OrWider: true}
	for _, item := range items {
		query.Only[item.Device.ID], query.Items[item.ID] = true, true
	}
	end := items[0].Read[0].From
	query.Spans = []when.Window{{From: end.Add(-a.pastOf(items[0])), To: end}}
	past := map[string]*model.Series{}
	for _, s := range a.querier.All(ctx, query)[states] {
		past[s.ID] = s
	}
	for _, item := range items {
		before := past[item.ID]
		if before == nil {
			item.Episodes, item.unsettled = slices.DeleteFunc(item.Episodes, func(e rules.Episode) bool { return e.Check.Past > 0 }), true
			continue
		}
		// A suspect is better served by its own last days than by one roll-up of weeks.
		plain := *item.Series
		if item.Prepend(before); !a.evaluate(item).IsZero() {
			*item.Series, suspects = plain, append(suspects, item)
		}
	}
	return suspects
}

// lookCloser reads an item's own series until its rules are content, or nothing more can be had.
func (a *assessor) lookCloser(ctx context.Context, feed *source.Feed, item *Item) {
	for lens := a.querier.Lens(feed, item.Series); lens.Closer(ctx, a.evaluate(item)); {
	}
}
