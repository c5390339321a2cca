package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/buckets"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

// These stand for both directions of an interface, whatever the tenant calls it.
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
	P95         *float64 `json:"p95BitsPerSecond,omitzero"`
	Max         float64  `json:"maxBitsPerSecond"`
	MeanPercent *float64 `json:"meanPercent,omitzero"`
	P95Percent  *float64 `json:"p95Percent,omitzero"`
	MaxPercent  *float64 `json:"maxPercent,omitzero"`
}

func (q Question) ofEitherDirection() bool { return q.Property == Traffic || q.Property == Utilisation }

var directions = map[role.Role]string{role.TrafficIn: "in", role.TrafficOut: "out"}

// addTraffic gives each direction that the series has in bits a second and percent.
func (d *Device) addTraffic() {
	for _, as := range d.series.Roles {
		if directions[as] == "" || !d.series.Has(as) {
			continue
		}
		figures := stats.FiguresOf(buckets.Of(d.series, as, 1, 0))
		row := Direction{Name: d.Name, Item: d.Item, Direction: directions[as], Speed: "unknown", Mean: figures.Mean, P95: d.p95(as, 1), Max: figures.Max}
		if d.series.Speed > 0 {
			row.Speed = words.Rate(d.series.Speed)
		}
		if share := 100 / d.series.Speed; d.series.InPercent() {
			row.MeanPercent, row.P95Percent, row.MaxPercent = new(row.Mean*share), d.p95(as, share), new(row.Max*share)
		}
		d.Traffic = append(d.Traffic, row)
	}
}

// chooseDirection judges both, and gives the one that is at the threshold, or gets there first, or has been there, or else is busier.
func (q Question) chooseDirection(link Device) (Device, error) {
	if link.factor = 1; q.Property == Utilisation && link.Traffic != nil {
		if !link.series.InPercent() {
			return link, fault.Invalid("The speed of %s is unknown, nominal or below its traffic, so it has no utilisation. Ask for the property traffic.", link.series.Label())
		}
		link.factor = 100 / link.series.Speed
	}
	var both []Device
	for _, as := range []role.Role{role.TrafficIn, role.TrafficOut} {
		if link.as = as; link.series.Has(as) {
			one := link
			one.Direction = directions[as]
			one.judge()
			both = append(both, one)
		}
	}
	if both == nil {
		link.judge()
		return link, nil
	}
	return slices.MinFunc(both, func(a, b Device) int {
		return cmp.Or(cmp.Compare(q.daysLeft(a), q.daysLeft(b)), cmp.Compare(b.Mean, a.Mean))
	}), nil
}

// daysLeft orders directions by how they stand to the threshold.
func (q Question) daysLeft(d Device) float64 {
	if q.Threshold != nil {
		switch forecast := d.ForecastOf(*q.Threshold); {
		case forecast.Outlook == stats.AlreadyAbove:
			return -1
		case forecast.InDays != nil:
			return *forecast.InDays
		case forecast.ReachedInWindow:
			return math.MaxFloat64
		}
	}
	return math.Inf(1)
}
