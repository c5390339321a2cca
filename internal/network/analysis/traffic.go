package analysis

import (
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// These stand for an interface's busier direction, whatever the tenant calls it.
const (
	Traffic     = "traffic"
	Utilisation = "utilisation"
)

// Direction is one direction of an interface's traffic.
type Direction struct {
	Name        string   `json:"name"`
	Item        string   `json:"item"`
	Direction   string   `json:"direction"`
	Speed       string   `json:"speed"`
	Mean        float64  `json:"meanBitsPerSecond"`
	P95         float64  `json:"p95BitsPerSecond"`
	Max         float64  `json:"maxBitsPerSecond"`
	MeanPercent *float64 `json:"meanPercent,omitzero"`
	P95Percent  *float64 `json:"p95Percent,omitzero"`
	MaxPercent  *float64 `json:"maxPercent,omitzero"`
}

func (q Question) ofEitherDirection() bool { return q.Property == Traffic || q.Property == Utilisation }

// trafficNames gives the tenant's names for both directions.
func trafficNames(ctx context.Context, company *estate.Company, device estate.Owned, module string) (names []string, _ error) {
	v, err := metrics.Discover(ctx, company, module, []estate.Owned{device})
	if err != nil {
		return nil, err
	}
	for _, itemType := range v.TypesWith(role.TrafficIn, role.TrafficOut) {
		for _, metric := range parts.KindOf(v, itemType).Wanted(role.TrafficIn, role.TrafficOut).Metrics {
			names = append(names, metric.Property)
		}
	}
	if names == nil {
		return nil, fault.New(fault.NotFound, "No metric for traffic was found on this tenant. Give its name as property;").Advising(remedy.FindMetric, "")
	}
	return metrics.PropertyNames(names), nil
}

// addTraffic gives those of an interface's properties that are traffic in bits a second and percent. It sets the
// samples too: of the busier direction if the question names none, and a counter's rate in place of its count.
func (d *Device) addTraffic(ctx context.Context, company *estate.Company, device estate.Owned, q Question, track series.Track, properties []string) error {
	isTraffic := func(r role.Role) bool { return r == role.TrafficIn || r == role.TrafficOut }
	if !slices.ContainsFunc(properties, func(p string) bool { return isTraffic(role.Of(q.Module, track.Type, p, company.MetricRoles()).Role) }) {
		return nil
	}
	v, err := metrics.Discover(ctx, company, q.Module, []estate.Owned{device})
	if err != nil {
		return err
	}
	links := parts.NewScope(company, []estate.Owned{device}).Links(ctx, v, track.Type)
	sweep := metrics.Sweep{Module: q.Module, Wanted: []metrics.Wanted{links.Wanted(role.TrafficIn, role.TrafficOut, role.Speed)}, Windows: []when.Window{q.Window}, Devices: []estate.Owned{device}}
	var link parts.Link
	for _, other := range links.In(ctx, sweep.Read(ctx, company)[0]) {
		if other.ID == track.Item {
			link = other
		}
	}
	busiest := -1.0
	for _, metric := range v.Metrics(track.Type) {
		if !isTraffic(metric.Role) || !slices.Contains(properties, metric.Property) {
			continue
		}
		unit, own := metric.MeasuredIn(), track
		if best := links.Roles[metric.Role]; best.Property == metric.Property {
			unit = best.MeasuredIn()
		}
		if unit.Counter() {
			own = track.Rates(metric.Property)
		}
		samples := numericSamples(own, metric.Property)
		if samples == nil {
			continue
		}
		caveat.Add(ctx, caveat.Method.About("traffic", "Traffic is assumed to be in %s.", unit.Phrase()))
		bits := scaled(samples, unit.Scale())
		direction := directionOf(bits, link)
		direction.Item, direction.Direction = d.Item, strings.ToLower(strings.TrimPrefix(string(metric.Role), Traffic))
		d.Traffic = append(d.Traffic, direction)
		if direction.Mean <= busiest || q.direction != "" && q.direction != direction.Direction {
			continue
		}
		if q.ofEitherDirection() {
			d.Direction = direction.Direction
		}
		switch busiest = direction.Mean; q.Property {
		case Traffic:
			d.Samples = bits
		case Utilisation:
			d.Samples = scaled(bits, 100/link.Speed)
		default:
			d.Samples = samples
		}
	}
	if link.Implausible {
		links.NoteSpeeds(ctx, []parts.Link{link})
	}
	if q.Property == Utilisation && !link.Judgeable() {
		return fault.Invalid("The speed of %s %s is unknown or below its traffic, so it has no utilisation. Ask for the property traffic.", d.Name, d.Item)
	}
	return nil
}

func scaled(samples []stats.Sample, factor float64) []stats.Sample {
	samples = slices.Clone(samples)
	for i := range samples {
		s := &samples[i]
		s.Mean, s.Min, s.Max = s.Mean*factor, s.Min*factor, s.Max*factor
	}
	return samples
}

func directionOf(bits []stats.Sample, link parts.Link) Direction {
	figures := stats.FiguresOf(bits)
	direction := Direction{Speed: "unknown", Mean: figures.Mean, P95: figures.P95, Max: figures.Max}
	if link.Speed > 0 {
		direction.Speed = words.Rate(link.Speed)
	}
	if share := 100 / link.Speed; link.Judgeable() {
		direction.MeanPercent, direction.P95Percent, direction.MaxPercent = new(figures.Mean*share), new(figures.P95*share), new(figures.Max*share)
	}
	return direction
}
