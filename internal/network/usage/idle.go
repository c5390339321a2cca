package usage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// lastUseWithin is how far before a window an idle port's last use is sought.
const lastUseWithin = 366 * 24 * time.Hour

// virtual matches the names of interfaces that nothing can be plugged into.
var virtual = regexp.MustCompile(`(?i)^(vlan|vl|bvi|irb|tunnel|tu|port-?channel|po|ae|bond|br|stackport)[\s.\-]*\d|\.\d+$`)

// Port is one that carried nothing in a window.
type Port struct {
	model.Item
	// State is as it is now, or empty without a recent sample.
	State rules.LinkState
	// LastUsed is the start of the last day with traffic before the window. It is zero if there is none, or that is Unsought.
	LastUsed time.Time
	Unsought bool

	feed *source.Feed
}

// Idleness has the idle ports by device and name.
type Idleness struct {
	Ports []Port
	// Judged counts each device's ports that have samples.
	Judged map[*model.Device]int

	querier *source.Querier
	earlier when.Window
	// unused waits for the ids of the ports that carried nothing earlier either.
	unused func() (map[string]bool, error)
}

func carried(s *model.Series, span when.Window) (some, known bool) {
	in, out := s.Over(role.TrafficIn, span), s.Over(role.TrafficOut, span)
	return in.Mean > 0 || out.Mean > 0 || in.Max > 0 || out.Max > 0, in.Known() && out.Known()
}

// Idle finds the ports of a question that carried nothing either way.
func Idle(ctx context.Context, company *estate.Company, q Question) *Idleness {
	querier, now := source.New(ctx, company, q.Devices), company.Now().Truncate(time.Second)
	feeds, matches := trafficFeeds(ctx, querier, role.State, role.AdminState), naming.ItemMatcher(q.Item)
	day := 24 * time.Hour
	found := &Idleness{Judged: map[*model.Device]int{}, querier: querier, earlier: when.Window{From: q.Window.From.Truncate(day).Add(-lastUseWithin), To: q.Window.From}}
	found.unused = task.Start(func() (map[string]bool, error) {
		unused := map[string]bool{}
		for _, all := range querier.All(ctx, source.Query{Feeds: feeds, Spans: []when.Window{found.earlier}, Quiet: true, AtOnce: true, OrWider: true}) {
			for _, s := range all {
				some, _ := carried(s, found.earlier)
				unused[s.ID] = !some
			}
		}
		return unused, nil
	})
	lately := when.Window{From: now.Add(-30 * time.Minute), To: now}
	spans := slices.DeleteFunc(when.Between([]time.Time{q.Window.From, q.Window.To, lately.From, lately.To}), func(tile when.Window) bool { return !tile.Overlaps(q.Window) && !tile.Overlaps(lately) })
	unsampled := 0
	for f, all := range querier.All(ctx, source.Query{Feeds: feeds, Spans: spans}) {
		for _, s := range all {
			some, known := carried(s, q.Window)
			switch {
			case s.Nominal || virtual.MatchString(s.Name) || !matches(s.Name, s.Alias) || !s.Device.Created.Before(q.Window.To):
				continue
			case !known:
				unsampled++
				continue
			}
			if found.Judged[s.Device]++; !some {
				port := Port{Item: s.Item, feed: f}
				if last := s.In(lately); len(last) > 0 {
					port.State = rules.StateOf(s, last[len(last)-1])
				}
				found.Ports = append(found.Ports, port)
			}
		}
	}
	if unsampled > 0 {
		caveat.Add(ctx, caveat.Empty.Of(string(role.Links), note.PortsUnsampled{Ports: unsampled}))
	}
	slices.SortFunc(found.Ports, func(a, b Port) int {
		return cmp.Or(naming.Compare(a.Device.Name, b.Device.Name), a.Device.Rank-b.Device.Rank, naming.Compare(a.Name, b.Name))
	})
	return found
}

// SeekLastUse sets that of some of the Ports, as far as time allows.
func (i *Idleness) SeekLastUse(call context.Context, ports []Port) {
	unused, _ := i.unused()
	ctx, stop := task.BeforeDeadline(call)
	defer stop()
	task.Each(len(ports), task.Width(ctx), func(at int) {
		p := &ports[at]
		if unused[p.ID] {
			return
		}
		s, err := i.querier.Series(ctx, p.feed, p.Item, i.earlier, 24*time.Hour)
		if p.Unsought = err != nil || len(s.Samples) > 0 && !s.Has(role.TrafficIn); p.Unsought {
			return
		}
		for _, sample := range s.Samples {
			if some, _ := carried(s, sample.Span()); some {
				p.LastUsed = sample.At
			}
		}
	})
	if sought := len(slices.DeleteFunc(slices.Clone(ports), func(p Port) bool { return p.Unsought })); sought < len(ports) {
		caveat.Add(call, caveat.Unread.Of(string(role.Links), note.LinksUnread{Read: sought, Of: len(ports)}))
	}
	if slices.ContainsFunc(ports, func(p Port) bool { return p.LastUsed.IsZero() && !p.Unsought }) {
		caveat.Add(call, caveat.Method.Of("lastUsed", note.LastUseSought{Since: i.earlier.From}))
	}
}
