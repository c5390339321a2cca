// Package source is the one way from Lumics's metric routes to series. It alone knows routes, fallbacks,
// metric names, units and bad readings, and it judges nothing.
package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
)

const (
	day = 24 * time.Hour
	// fewDevices cost no more to read one by one than the estate does at once.
	fewDevices = 4
	// mostDevices is the largest scope that is read one by one. Of a larger one, a call would see too little to be of use.
	mostDevices = 2500
)

// Querier reads some devices' samples for one call. It is safe for concurrent use.
type Querier struct {
	company *estate.Company
	// devices has the most important first.
	devices []*device
	byID    map[string]*device
	queue   *queue
	// store gives nil if no samples are kept.
	store func() *store.Store

	vocabularies once[string, *metrics.Vocabulary]
	lists        once[string, *list]
	feeds        once[role.Kind, []*Feed]
	cadences     once[string, time.Duration]
}

// device is one in scope.
type device struct {
	model.Device
	owned estate.Owned
}

func (d *device) has(module string) bool { return estate.Polls(d.owned.Record, module) }

// New returns a querier of some devices. ctx says how many requests it may have in flight.
func New(ctx context.Context, company *estate.Company, devices []estate.Owned) *Querier {
	q := &Querier{company: company, byID: make(map[string]*device, len(devices)), queue: newQueue(task.Width(ctx))}
	q.store = sync.OnceValue(func() *store.Store {
		if room := company.SampleRoom(ctx); room.Bytes > 0 {
			return store.Open(room.Folder, room.Owner, room.Bytes, company.Now)
		}
		return nil
	})
	for rank, owned := range estate.ByImportance(devices) {
		d := &device{owned: owned, Device: model.Device{
			Rank: rank, Importance: estate.Importance(owned.Record),
			Company: company.ID(), ID: owned.ID(), Name: cmp.Or(owned.Text("name"), owned.ID()), Type: owned.Text("deviceType"),
			Site: strings.TrimSpace(owned.Text("location")), Collector: owned.Ref("collector"), Address: owned.Text("ipAddress"),
			Disabled: estate.Disabled(owned.Record), Maintenance: owned.Get("maintenanceMode").Bool(),
		}}
		d.Unpolled = d.Disabled || d.Maintenance && owned.Text("maintenanceType") == "disable-polling"
		d.Created, _ = owned.Time("createdAt")
		d.Updated, _ = owned.Time("updatedAt")
		for _, kind := range []role.Kind{role.Devices, role.Pings, role.Web} {
			if d.Main == "" && d.has(moduleOf(kind)) {
				d.Main = kind
			}
		}
		q.devices, q.byID[d.ID] = append(q.devices, d), d
	}
	return q
}

// Devices are those in scope, the most important first.
func (q *Querier) Devices() []*model.Device {
	all := make([]*model.Device, len(q.devices))
	for i, d := range q.devices {
		all[i] = &d.Device
	}
	return all
}

// Now is the time by the company's clock.
func (q *Querier) Now() time.Time { return q.company.Now() }

func (q *Querier) polledBy(module string) []*device {
	return slices.DeleteFunc(slices.Clone(q.devices), func(d *device) bool { return !d.has(module) })
}

// Query asks for some feeds' samples.
type Query struct {
	Feeds []*Feed
	// Spans do not overlap. Each gets one sample, or finer ones where those cost no more.
	Spans []when.Window
	// Gaps asks, of feeds of whole devices and one span, where polls are missing. Samples may then begin a little before the span.
	Gaps bool
	// Only, unless nil, keeps the devices with these ids.
	Only map[string]bool
	// Items, unless nil, does the same for components.
	Items map[string]bool
	// AtOnce reads only by a route that covers the estate, however few the devices.
	AtOnce bool
	// OrWider lets a sample also hold up to two days on either side of its span, for a screen whose suspects are read again.
	OrWider bool
	// OrEarlier takes, where there is no time to read them, series that were read for the same spans a while earlier. See Series.Age.
	OrEarlier bool
	// ByWeeks is for spans of whole weeks that end at one UTC midnight. It reads daily roll-ups, which Lumics may keep longest.
	ByWeeks bool
	// InBatches passes a vast feed's series on a few thousand at a time, for a caller that keeps little of each.
	InBatches bool
	// Quiet adds no caveat about what was not read, for a caller that looks at each series' Read.
	Quiet bool
}

// Select gives every item of the feeds a series, by the cheapest route that works, and adds a caveat for those that
// it could not read. It passes them to take as they arrive, each call on a goroutine of its own, and waits for those.
// The context that take gets ends a little before the call's, so that a partial answer can be given.
func (q *Querier) Select(call context.Context, query Query, take func(context.Context, *Feed, []*model.Series)) {
	ctx, stop := task.BeforeDeadline(call)
	defer stop()
	query.Spans = slices.SortedFunc(slices.Values(query.Spans), func(a, b when.Window) int { return a.From.Compare(b.From) })
	s := &selection{Querier: q, Query: query, take: take}
	// A device's own route gives all its components of a module at once.
	type together struct {
		module          string
		whole, onlyLast bool
	}
	groups := map[together][]*Feed{}
	for _, feed := range query.Feeds {
		key := together{feed.module, feed.OfDevices(), feed.onlyLatest()}
		groups[key] = append(groups[key], feed)
	}
	all := slices.Collect(maps.Values(groups))
	task.Each(len(all), len(all), func(i int) { s.read(ctx, all[i]) })
	for _, wait := range s.taking {
		_, _ = wait()
	}
}

// All is Select for a caller that wants everything at once.
func (q *Querier) All(ctx context.Context, query Query) map[*Feed][]*model.Series {
	var mu sync.Mutex
	all := map[*Feed][]*model.Series{}
	q.Select(ctx, query, func(_ context.Context, feed *Feed, some []*model.Series) {
		mu.Lock()
		defer mu.Unlock()
		all[feed] = append(all[feed], some...)
	})
	return all
}

// selection is one run of a query.
type selection struct {
	*Querier
	Query
	take func(context.Context, *Feed, []*model.Series)

	mu     sync.Mutex
	taking []func() (struct{}, error)
}

func (s *selection) read(ctx context.Context, feeds []*Feed) {
	devices := slices.DeleteFunc(s.polledBy(feeds[0].module), func(d *device) bool { return s.Only != nil && !s.Only[d.ID] })
	left, failures := make([][]*device, len(feeds)), make([]error, len(feeds))
	task.Each(len(feeds), len(feeds), func(i int) {
		if left[i] = devices; len(devices) > fewDevices || s.AtOnce {
			left[i], failures[i] = s.estateWide(ctx, feeds[i], devices)
		}
		left[i] = feeds[i].owners(left[i])
	})
	covered, failure := s.byDevice(ctx, feeds, left)
	for _, kind := range kindsOf(feeds) {
		owners, unread, cause := map[*device]bool{}, map[*device]bool{}, failure
		for i, feed := range feeds {
			if feed.Kind != kind {
				continue
			}
			for _, d := range feed.owners(devices) {
				owners[d] = true
			}
			for _, d := range left[i] {
				if !covered[d] || len(left[i]) > mostDevices {
					unread[d], cause = true, cmp.Or(cause, failures[i])
				}
			}
		}
		if len(unread) > 0 {
			s.note(ctx, kind, note.Unread{Kind: kind, Read: len(owners) - len(unread), Of: len(owners), Cause: causeOf(cause), Kept: s.OrEarlier && s.store() != nil})
		}
	}
}

func causeOf(err error) fault.Code {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func (s *selection) note(ctx context.Context, kind role.Kind, n note.Note) {
	if !s.Quiet {
		caveat.Add(ctx, caveat.Unread.Of(string(kind), n).Advising(remedy.NarrowScope))
	}
}

// deliver hands series on, once those that a bad reading spoiled have been read more finely.
func (s *selection) deliver(ctx context.Context, feed *Feed, all []*model.Series) {
	wait := task.Start(func() (struct{}, error) {
		spoiled := slices.DeleteFunc(slices.Clone(all), func(series *model.Series) bool { return spoiledIn(series) == nil })
		task.Each(len(spoiled), len(spoiled), func(i int) {
			for lens := s.Lens(feed, spoiled[i]); lens.Closer(ctx, Need{Spans: spoiledIn(spoiled[i])}); {
			}
		})
		s.take(ctx, feed, all)
		return struct{}{}, nil
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taking = append(s.taking, wait)
}

func spoiledIn(series *model.Series) (spans []when.Window) {
	for _, sample := range series.Samples {
		if slices.ContainsFunc(sample.Figures, model.Figure.IsSpoiled) {
			spans = append(spans, sample.Span())
		}
	}
	return spans
}

// once works each key's value out one time. Whoever asks meanwhile waits for it.
type once[K comparable, V any] struct {
	mu    sync.Mutex
	waits map[K]func() (V, error)
}

func (o *once[K, V]) start(key K, work func() (V, error)) (wait func() (V, error)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waits[key] == nil {
		if o.waits == nil {
			o.waits = map[K]func() (V, error){}
		}
		o.waits[key] = task.Start(work)
	}
	return o.waits[key]
}
