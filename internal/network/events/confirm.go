package events

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// witnesses is how many of the devices that missed the same polls are read for them all.
const witnesses = 3

var errEmpty = errors.New("its series came back empty")

// Search says what to look for among screened devices.
type Search struct {
	Devices []estate.Owned
	// Jumps also counts a CPU reading far above a device's usual peaks as a spike, and not one that is usual for it.
	Jumps      bool
	SkipSpikes bool
	Budget     *Budget
}

// Find confirms the suspects by their series, as far as the budget goes, and says what it could not settle.
func (s *Screen) Find(ctx context.Context, search Search) []Event {
	var suspects, steady []*suspect
	for _, device := range search.Devices {
		if x := s.examine(device, search); x.sure != nil || !x.odd.From.IsZero() {
			suspects = append(suspects, x)
		} else {
			steady = append(steady, x)
		}
	}
	// The budget goes to the latest troubles first.
	slices.SortStableFunc(suspects, func(a, b *suspect) int { return later(b.odd.To, b.high.To).Compare(later(a.odd.To, a.high.To)) })
	crowds := crowdsOf(suspects)
	// What befell most of the estate looks typical, and so does a window that Lumics moved.
	if strange := s.strangeSpan(); !strange.From.IsZero() {
		for _, x := range slices.Concat(suspects, steady) {
			if x.deviations != nil {
				widen(&x.odd, strange)
			}
		}
		for _, x := range steady {
			x.explained = false
		}
		crowds, suspects = append(crowds, steady), append(suspects, steady...)
	}
	read := map[*suspect][]Event{}
	var unread []*suspect
	order, settling := readingOrder(suspects, crowds)
	search.Budget.reserve(len(order), settling)
	report := gather.Each(ctx, order, gather.Options{Progress: "Read %d of %d suspects"}, func(ctx context.Context, x *suspect) ([]Event, error) {
		return s.confirm(ctx, x, search.Budget)
	})
	for _, result := range report {
		if result.Covered {
			read[result.Item] = result.Value
		} else if errors.Is(result.Err, errEmpty) {
			unread = append(unread, result.Item)
		}
	}
	for _, crowd := range crowds {
		vouch(crowd, read)
	}
	var found []Event
	for _, x := range suspects {
		events, confirmed := read[x]
		if !confirmed {
			events = x.sure
			if !x.explained && !slices.Contains(unread, x) {
				unread = append(unread, x)
			}
		}
		for _, e := range events {
			if e, inside := s.place(e, x.device); inside {
				found = append(found, e)
			}
		}
	}
	s.addCaveats(ctx, search.Devices, unread)
	slices.SortFunc(found, byTime)
	return found
}

func (s *Screen) strangeSpan() (span when.Window) {
	for _, slice := range s.judged {
		if slice.strange && slice.narrow {
			widen(&span, slice.Window)
		}
	}
	return span
}

// crowdsOf groups the devices of one collector that missed the same polls.
func crowdsOf(suspects []*suspect) (crowds [][]*suspect) {
	byCollector := map[string][]int{}
	for _, x := range suspects {
		if x.explained {
			continue
		}
		collector := x.device.Ref("collector")
		if at := slices.IndexFunc(byCollector[collector], func(i int) bool { return crowds[i][0].alike(x) }); at >= 0 {
			crowds[byCollector[collector][at]] = append(crowds[byCollector[collector][at]], x)
		} else {
			byCollector[collector], crowds = append(byCollector[collector], len(crowds)), append(crowds, []*suspect{x})
		}
	}
	slices.SortStableFunc(crowds, func(a, b []*suspect) int { return len(b) - len(a) })
	return crowds
}

func witnessesOf[Member any](crowd []Member) (chosen []Member) {
	for i := range min(witnesses, len(crowd)) {
		chosen = append(chosen, crowd[i*len(crowd)/min(witnesses, len(crowd))])
	}
	return chosen
}

// readingOrder puts first a few that are busy now, then what only a series can settle, then spikes, whose times are rough, and then reboots.
// settling counts the first two.
func readingOrder(suspects []*suspect, crowds [][]*suspect) (order []*suspect, settling int) {
	for _, x := range suspects {
		if x.levels != nil && x.busyNow && len(order) < 2*witnesses {
			order = append(order, x)
		}
	}
	busy := slices.Clone(order)
	for _, crowd := range slices.SortedStableFunc(slices.Values(crowds), func(a, b []*suspect) int { return len(b) - len(a) }) {
		order = append(order, slices.DeleteFunc(witnessesOf(crowd), func(x *suspect) bool { return slices.Contains(busy, x) })...)
	}
	settling = len(order)
	for _, x := range suspects {
		if x.levels != nil && !slices.Contains(order[:settling], x) {
			order = append(order, x)
		}
	}
	rebooted := map[string]int{}
	for _, x := range suspects {
		if x.explained && x.levels == nil && !x.odd.From.IsZero() && x.sure != nil {
			// Reboots of one collector's devices in one hour are timed well enough by the summaries.
			key := x.device.Ref("collector") + x.sure[0].Start.Truncate(time.Hour).String()
			if rebooted[key]++; rebooted[key] <= witnesses {
				order = append(order, x)
			}
		}
	}
	return order, settling
}

// vouch gives a crowd's unread members the gaps of its witnesses, if those all had the same and nothing else.
func vouch(crowd []*suspect, read map[*suspect][]Event) {
	var agreed []Event
	for i, witness := range witnessesOf(crowd) {
		events, confirmed := read[witness]
		gaps := slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return e.Kind == Spike })
		if i == 0 {
			agreed = gaps
		}
		if !confirmed || !slices.EqualFunc(gaps, agreed, func(a, b Event) bool {
			return a.Kind == Gap && b.Kind == Gap && sameTimes(a, b)
		}) {
			return
		}
	}
	for _, x := range crowd {
		if _, confirmed := read[x]; !confirmed {
			read[x] = slices.Concat(agreed, slices.DeleteFunc(slices.Clone(x.sure), func(e Event) bool { return e.Kind != Spike }))
		}
	}
}

func (s *Screen) confirm(ctx context.Context, x *suspect, budget *Budget) ([]Event, error) {
	span := cmp.Or(x.odd, x.high)
	widen(&span, cmp.Or(x.high, x.odd))
	// The margin shows where an event began, and a wrap at the window's very start.
	span = clip(when.Window{From: span.From.Add(-grain), To: span.To.Add(grain)}, when.Window{From: s.Window.From.Add(-grain), To: s.Window.To})
	from := source{device: x.device, module: metrics.SNMP, item: x.device.ID(), properties: s.Properties, budget: budget}
	t, found, err := from.follow(ctx, span, func(t trace) []Event {
		reboots, _ := t.restarts()
		events := slices.Concat(reboots, t.gaps())
		for property, level := range x.levels {
			// A reading that is not busy is a spike only if it also stands out from those around it.
			usual := t.typical(property)
			events = append(events, slices.DeleteFunc(t.runs(Spike, property, level), func(e Event) bool {
				return e.Peak < BusyPercent && e.Peak < usual+leastJump && e.Length() < t.Length()/4
			})...)
		}
		return events
	})
	if err == nil && t.samples == nil {
		return nil, errEmpty
	}
	return found, err
}

// place fits an event to the window and the device's life, and reports whether any of it is left.
func (s *Screen) place(e Event, device estate.Owned) (Event, bool) {
	created, _ := device.Time("createdAt")
	e.Device = device.Record
	if e.Kind == Reboot {
		return e, e.Start.After(later(s.Window.From, created)) && !e.Start.After(s.Window.To)
	}
	e.Ongoing = e.Ongoing && s.Window.To.Sub(e.End) < LeastGap
	e.Earlier = !e.Start.After(s.Window.From) || e.Earlier && e.Start.Sub(s.Window.From) < LeastGap
	e.Start, e.End = later(e.Start, s.Window.From), earlier(e.End, s.Window.To)
	if e.Kind == Gap && created.After(e.Start) {
		// The wait for a new device's first poll is no gap, unless it goes on.
		e.Start, e.Earlier = created, false
		return e, e.Ongoing && e.Length() >= LeastGap
	}
	return e, e.End.After(e.Start)
}

func (s *Screen) addCaveats(ctx context.Context, devices []estate.Owned, unread []*suspect) {
	var names, clockless []string
	for _, x := range unread {
		names = append(names, x.device.Text("name"))
	}
	if names != nil {
		caveat.Add(ctx, caveat.Unjudged.About("suspects", "Not judged: %s may also have rebooted or missed polls, but their series came back empty, failed or were too many to read;", words.Some(names, 10)).Advising(remedy.InspectDevice))
	}
	for _, device := range devices {
		if row := s.Rows[device.ID()]; row != nil && row.Heard[Exact] && !complete(s.Series(row, metrics.Uptime)[Exact]) {
			clockless = append(clockless, device.Text("name"))
		}
	}
	if clockless != nil {
		caveat.Add(ctx, caveat.Unjudged.About("reboots", "Not judged: reboots and short gaps of %s, for lack of %s.", words.Some(clockless, 5), metrics.Uptime))
	}
	if at := slices.IndexFunc(s.Slices, func(slice metrics.Slice) bool { return slice.Err != nil }); at >= 0 {
		caveat.Add(ctx, caveat.Unread.About("summaries", "Missing: a part of the screen, such as the summary of %s, so reboots and gaps may be missed.", s.Slices[at].Window).Because(s.Slices[at].Err))
	}
	if s.leastGapSeen() > LeastGap {
		caveat.Add(ctx, caveat.Unjudged.About("gaps", "Polls are irregular here, so a gap of under %.0f minutes can be missed. A shorter window sees shorter ones.", s.leastGapSeen().Minutes()))
	}
}
