package rules

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Uptime is how a device's time in a window divides, by its pings. Planned time is in none of the others.
type Uptime struct {
	Up, Down, Unknown, Planned time.Duration
}

// UptimeOf counts a poll without a reply as down, and time without polls as unknown, from when the device was added.
func UptimeOf(pings *model.Series, planned []when.Window, window when.Window) (u Uptime) {
	window.From = when.Earlier(when.Later(window.From, pings.Device.Created), window.To)
	plannedIn := func(span when.Window) (total time.Duration) {
		for _, pause := range planned {
			total += pause.Within(span).Length()
		}
		return min(total, span.Length())
	}
	for _, sample := range pings.In(window) {
		// Where a roll-up lacks polls, they are those of its planned time first.
		inside := sample.Span().Within(window)
		polled := min(pings.Sampled(inside), inside.Length()-plannedIn(inside))
		var down time.Duration
		if loss := pings.Of(sample, role.Loss); loss.Max >= model.NoReply {
			down = time.Duration(float64(polled) * min(loss.Mean/model.NoReply, 1))
		}
		u.Up, u.Down = u.Up+polled-down, u.Down+down
	}
	u.Planned = plannedIn(window)
	u.Unknown = window.Length() - u.Planned - u.Up - u.Down
	// Polls do not tile a window exactly.
	if u.Unknown < 2*pings.Cadence && u.Up > 0 {
		u.Up, u.Unknown = u.Up+u.Unknown, 0
	}
	return u
}

// Availability is the percentage of the sampled time in which it answered. It is NaN if there was none.
func (u Uptime) Availability() float64 { return 100 * float64(u.Up) / float64(u.Up+u.Down) }
