package rules

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Unpinged is a gap in a device's pings. It is no problem, and not among All: availability looks for it, to time what is unknown.
var Unpinged = Check{
	&Rule{Issue: "unpinged", Kind: role.Pings, Event: Silent.Event, Standing: Curiosity, Measure: "not pinged", Reach: Shared, Optional: true, Eval: gaps},
	Limit{For: 15 * time.Minute},
}

// Uptime is how a device's time of service divides, by its pings. Planned time is in none of the others.
type Uptime struct {
	Up, Down, Unknown, Planned time.Duration
	// Doubt is how far Down may be off either way, where it rests on roll-ups.
	Doubt time.Duration
}

// UptimeOf counts a poll without a reply as down, and time without polls as unknown, in the spans of service since the device
// was added. pings may be those of another device that looked the same.
func UptimeOf(d *model.Device, pings *model.Series, planned, service []when.Window) (u Uptime) {
	before := when.Window{From: time.Unix(0, 0), To: when.Later(d.Created, time.Unix(0, 0))}
	away := when.Union(append(slices.Clone(planned), before))
	counted := when.Without(service, away)
	u.Unknown = lengthOf(counted)
	u.Planned = lengthOf(when.Without(service, []when.Window{before})) - u.Unknown
	for i, sample := range pings.Samples {
		span, loss := sample.Span(), pings.Of(sample, role.Loss)
		// A poll stands until the next, unless one is missing between them. So does the last of a roll-up, wherever in that it was.
		late := pings.Cadence / 2
		if !sample.Single(pings.Cadence) {
			late = pings.Cadence
		}
		if next := pings.Samples[min(i+1, len(pings.Samples)-1)].At; next.After(span.From) && next.Sub(span.To) < late {
			span.To = next
		}
		inside, idle := span.In(counted), span.In(away)
		if inside == 0 || !loss.Known() {
			continue
		}
		// Where a roll-up lacks polls, they are those of its planned time first.
		polled := inside - time.Duration(float64(max(sample.Missed-idle, 0))*float64(inside)/float64(span.Length()-idle))
		var down time.Duration
		if loss.Mean >= model.NoReply {
			down = polled
		} else if loss.Max >= model.NoReply {
			down = time.Duration(float64(polled) * loss.Mean / 100)
			u.Doubt += min(polled, time.Duration(float64(span.Length()-sample.Missed)*loss.Mean/100))
		}
		u.Up, u.Down, u.Unknown = u.Up+polled-down, u.Down+down, u.Unknown-polled
	}
	// The latest poll may be on its way, and a roll-up's count is right only to one.
	if u.Unknown < 2*pings.Cadence && u.Up > 0 {
		u.Up, u.Unknown = u.Up+u.Unknown, 0
	}
	return u
}

func lengthOf(spans []when.Window) (total time.Duration) {
	for _, span := range spans {
		total += span.Length()
	}
	return total
}

// Availability is the percentage of the sampled time in which it answered. It is NaN if there was none.
func (u Uptime) Availability() float64 { return 100 * float64(u.Up) / float64(u.Up+u.Down) }
