package parts

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// beyondSpeed is the share of its speed that no link carries, allowing for the jitter of polls.
const beyondSpeed = 1.15

// Links are the interfaces of one item type.
type Links struct{ *Components }

type Link struct {
	Part
	// Speed is in bits a second, or 0 if it is unknown.
	Speed float64
	// Implausible means that it seems to carry more than its speed.
	Implausible bool
}

// Judgeable reports whether its traffic can be given in percent.
func (l Link) Judgeable() bool { return l.Speed > 0 && !l.Implausible }

func (s *Scope) Links(ctx context.Context, v *metrics.Vocabulary, itemType string) *Links {
	return &Links{s.Components(ctx, v, itemType)}
}

// SpeedOnRecord gives an interface's speed in bits a second, or 0. ifSpeed stops at what 32 bits hold, so that value says nothing.
func SpeedOnRecord(component record.Record) float64 {
	if megabits := component.Get("ifHighSpeed").Float(); megabits > 0 {
		return megabits * 1e6
	}
	return plausibleSpeed(component.Get("ifSpeed").Float())
}

// Speedless reports whether it is certain, before any metric is read, that no link has a speed.
func (l *Links) Speedless() bool {
	records, err := l.records()
	for _, component := range records {
		if SpeedOnRecord(component) > 0 {
			return false
		}
	}
	return err == nil && len(records) > 0 && !l.Roles[role.Speed].Known()
}

func plausibleSpeed(bits float64) float64 {
	if math.Abs(bits-math.MaxUint32) < 2 || !(bits > 0) {
		return 0
	}
	return bits
}

// In gives a grid's links that are in scope. If their traffic only fits their speeds as bits, it reads it so from then on.
func (l *Links) In(ctx context.Context, grid *metrics.Grid) []Link {
	inScope := l.Components.In(ctx, grid)
	all := slices.Grow([]Link(nil), len(inScope))
	for _, part := range inScope {
		link := Link{Part: part}
		for slice := range grid.Slices {
			link.Speed = max(link.Speed, plausibleSpeed(l.Figure(part.Row, role.Speed, slice).Max))
		}
		if link.Speed == 0 {
			link.Speed = SpeedOnRecord(part.Record)
		}
		all = append(all, link)
	}
	l.settleUnit(ctx, all)
	for i, link := range all {
		// Only the mean counts, since one poll after a restart can read as anything.
		mean, _ := l.highestShare(link)
		all[i].Implausible = link.Speed > 0 && mean > beyondSpeed
	}
	return all
}

// highestShare gives a link's highest mean and peak in any slice, as shares of its speed.
func (l *Links) highestShare(link Link) (mean, peak float64) {
	for slice := range l.Grid.Slices {
		if traffic, _ := l.Traffic(link, slice); traffic.Known() {
			mean = max(mean, traffic.Avg/link.Speed)
			peak = max(peak, mean)
			if traffic.Max/link.Speed > peak {
				peak = traffic.Max / link.Speed
			}
		}
	}
	return mean, peak
}

// Counted reports whether traffic is worked out from counters.
func (l *Links) Counted() bool {
	return slices.ContainsFunc(l.Wanted(role.TrafficIn, role.TrafficOut, role.ErrorsIn, role.ErrorsOut).Metrics, func(m metrics.Metric) bool { return m.MeasuredIn().Counter() })
}

// Traffic gives the mean of the busier direction, and the peak of either, in bits a second.
func (l *Links) Traffic(link Link, slice int) (_ metrics.Figure, direction string) {
	in, out := l.Figure(link.Row, role.TrafficIn, slice), l.Figure(link.Row, role.TrafficOut, slice)
	switch {
	case !in.Known() && !out.Known():
		return in, ""
	case !in.Known():
		return out, "out"
	case !out.Known():
		return in, "in"
	case out.Avg > in.Avg:
		return metrics.Figure{Avg: out.Avg, Max: max(in.Max, out.Max)}, "out"
	}
	return metrics.Figure{Avg: in.Avg, Max: max(in.Max, out.Max)}, "in"
}

// Shut reports whether someone had turned the link off, at any time in a slice.
func (l *Links) Shut(link Link, slice int) bool {
	if admin := l.Figure(link.Row, role.AdminState, slice); admin.Known() {
		return admin.Max > 1
	}
	recorded := link.Record.Text("ifAdminStatus")
	return recorded == "2" || strings.EqualFold(recorded, "down")
}

// NoteSpeeds says which links' traffic cannot be given in percent.
func (l *Links) NoteSpeeds(ctx context.Context, all []Link) {
	var unknown int
	var implausible []string
	for _, link := range all {
		if link.Implausible {
			implausible = append(implausible, link.DeviceName+" "+link.Name)
		} else if link.Speed == 0 {
			unknown++
		}
	}
	slices.Sort(implausible)
	switch {
	case unknown > len(all)/2:
		caveat.Add(ctx, caveat.Unjudged.About(l.ItemType, "Not judged: whether links are saturated, since the speed of %d of %d is unknown. They have a rate and no percentage.", unknown, len(all)))
	case unknown > 0:
		caveat.Add(ctx, caveat.Method.About(l.ItemType, "%s with no known speed have a rate and no percentage.", words.Count(unknown, "link")))
	}
	if implausible != nil {
		caveat.Add(ctx, caveat.Unjudged.About(l.ItemType, "Not judged: the utilisation of %s, whose traffic is far past the speed. The speed is wrong, or the unit.", words.Some(implausible, 3)).Advising(remedy.SetUnit))
	}
}
