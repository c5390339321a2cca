// Package analysis reads one metric on a few devices, and says what each series shows.
package analysis

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

type Question struct {
	// Devices are ids, names or addresses. Item is a component's id, name or alias, or empty for the device itself.
	Devices                []string
	Module, Property, Item string
	Window                 when.Window
	// Threshold, if there is one, decides which direction of a link is shown.
	Threshold *float64
}

type Device struct {
	// Name is unique among the devices of a question. Item is the component's name, if there is one.
	ID, Name, Item string
	Samples        []stats.Sample
	Traffic        []Direction
	// Direction is in or out where Samples are of one that was chosen for a link.
	Direction string
	stats.Result

	window when.Window
	series *model.Series
	// as and factor turn the series into Samples.
	as     role.Role
	factor float64
}

// reader answers one question.
type reader struct {
	Question
	source.Asked
	querier *source.Querier
}

// Analyze leaves out, with a caveat, the devices that fail, unless all do.
func Analyze(ctx context.Context, company *estate.Company, q Question) ([]Device, error) {
	if len(q.Devices) == 0 {
		return nil, fault.Invalid("deviceIds names no device.")
	}
	found, err := eachDevice(ctx, q.Devices, func(reference string) string { return reference }, company.Device)
	if err != nil {
		return nil, err
	}
	var owned []estate.Owned
	named := map[string]int{}
	for _, device := range found {
		if !slices.ContainsFunc(owned, func(d estate.Owned) bool { return d.ID() == device.ID() }) {
			owned = append(owned, device)
			named[device.Text("name")]++
		}
	}
	if q.Item = strings.TrimSpace(q.Item); strings.EqualFold(q.Item, owned[0].ID()) || strings.EqualFold(q.Item, owned[0].Text("name")) {
		q.Item = ""
	}
	r := reader{Question: q, querier: source.New(ctx, company, owned)}
	if err := r.ask(ctx); err != nil {
		return nil, err
	}
	all := r.querier.Devices()
	place := func(d *model.Device) int {
		return slices.IndexFunc(found, func(o estate.Owned) bool { return o.ID() == d.ID })
	}
	slices.SortFunc(all, func(a, b *model.Device) int { return place(a) - place(b) })
	devices, err := eachDevice(ctx, all, func(d *model.Device) string { return d.Name }, func(ctx context.Context, d *model.Device) (Device, error) {
		if named[d.Name] > 1 {
			return r.read(ctx, d, d.Name+" ("+d.ID+")")
		}
		return r.read(ctx, d, d.Name)
	})
	dropped := 0
	for _, device := range devices {
		dropped += device.series.Dropped
		r.addNotes(ctx, device)
	}
	if dropped > 0 {
		caveat.Add(ctx, caveat.Method.Of(q.Property, note.BadReadings{Count: dropped}))
	}
	return devices, err
}

func eachDevice[In, Out any](ctx context.Context, all []In, name func(In) string, work func(context.Context, In) (Out, error)) ([]Out, error) {
	report := gather.Each(ctx, all, gather.Options{}, work)
	missed := report.Missed()
	if len(missed) == len(report) {
		return nil, missed[0].Why()
	}
	for _, miss := range missed {
		caveat.Add(ctx, caveat.Unread.Of(name(miss.Item), note.DeviceLeftOut{Device: name(miss.Item), Why: fault.From(miss.Why())}).Because(miss.Why()))
	}
	return report.Values(), nil
}

func (r *reader) ask(ctx context.Context) (err error) {
	if !r.ofEitherDirection() {
		r.Asked, err = r.querier.Ask(ctx, r.Module, r.Property, r.Item != "")
		return err
	}
	for _, feed := range r.querier.Feeds(ctx, role.Links) {
		r.Feeds = append(r.Feeds, feed.Only(role.TrafficIn, role.TrafficOut))
	}
	if r.Item == "" {
		return fault.Invalid("A device itself has no traffic. Give an interface as itemId.")
	}
	return nil
}

func (r reader) read(ctx context.Context, device *model.Device, name string) (d Device, err error) {
	d = Device{ID: device.ID, Name: name, window: r.Window}
	var feed *source.Feed
	item := model.Item{ID: device.ID, Device: device}
	if r.Item == "" {
		feed = r.Feeds[0]
	} else if feed, item, err = r.querier.Find(ctx, r.Feeds, device, r.Item); err != nil {
		if fault.Is(err, fault.NotFound) && r.ofEitherDirection() {
			err = fault.Invalid("%s Any other item has no traffic, and needs a metric as property;", fault.From(err).Message).Advising(remedy.FindMetric, "")
		}
		return d, err
	}
	if d.Item = item.Name; r.ByRole {
		d.as, d.factor = r.As, 1
	} else if !r.ofEitherDirection() {
		feed, d.as = feed.AsSent(r.As)
		_, scale := feed.Unit(d.as)
		d.factor = 1 / scale
	}
	width, _ := resolutionOf(r.Window)
	if d.series, err = r.querier.Series(ctx, feed, item, r.Window, width); err != nil {
		return d, err
	}
	d.addTraffic()
	if !r.ofEitherDirection() {
		d.judge()
	} else if d, err = r.chooseDirection(d); err != nil {
		return d, err
	}
	d.settleOpening(ctx, func(span when.Window, width time.Duration) (*model.Series, error) {
		return r.querier.Series(ctx, feed, item, span, width)
	})
	return d, nil
}

func (r reader) addNotes(ctx context.Context, d Device) {
	say := func(code caveat.Code, n note.Note) { caveat.Add(ctx, code.Of(d.Name, n)) }
	switch points := len(d.Samples); {
	case len(d.series.Samples) == 0:
		say(caveat.Empty, note.NoSamples{Item: d.series.Label()})
	case d.lacksMetric():
		caveat.Add(ctx, caveat.Unread.Of(r.Property, note.MetricLacking{Item: d.series.Label(), Metric: r.Property, Unknown: r.Unknown}).Advising(remedy.FindMetric))
	case d.lostPings() && len(d.Gaps) > 0:
		say(caveat.Method, note.LostPings{Device: d.Name})
	case points > 0 && points < stats.LeastToJudge:
		say(caveat.Method, note.FewPoints{Device: d.Name, Points: points})
	case d.Trend.Known && d.Trend.Earlier != nil:
		say(caveat.Method, note.PaceChanged{Device: d.Name, Earlier: *d.Trend.Earlier, Since: d.Trend.Over.From.Round(time.Hour)})
	}
	switch {
	case len(d.Samples) == 0 || d.fine():
	case d.window.Length() >= byTheDay:
		say(caveat.Method, note.NoPercentile{Longest: byTheDay})
	default:
		say(caveat.Method, note.NoPercentile{})
	}
	if d.series.Overfull() {
		say(caveat.Unjudged, note.WrongSpeeds{Names: []string{d.series.Label()}})
	}
}
