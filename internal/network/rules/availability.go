package rules

import (
	"slices"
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
	from := window.From
	for _, span := range append(slices.Clone(planned), when.Window{From: window.To, To: window.To}) {
		span = span.Within(when.Window{From: from, To: window.To})
		part := when.Window{From: from, To: when.Earlier(span.From, window.To)}
		sampled, down := pings.Sampled(part), time.Duration(0)
		for _, sample := range pings.In(part) {
			if loss := pings.Of(sample, role.Loss); loss.Max >= model.NoReply {
				down += time.Duration(float64(pings.Sampled(sample.Span().Within(part))) * min(loss.Mean/model.NoReply, 1))
			}
		}
		u.Up, u.Down, u.Unknown, u.Planned = u.Up+sampled-down, u.Down+down, u.Unknown+part.Length()-sampled, u.Planned+span.Length()
		from = when.Earlier(span.To, window.To)
	}
	// Polls do not tile a window exactly.
	if u.Unknown < 2*pings.Cadence && u.Up > 0 {
		u.Up, u.Unknown = u.Up+u.Unknown, 0
	}
	return u
}

// Availability is the percentage of the sampled time in which it answered. It is NaN if there was none.
func (u Uptime) Availability() float64 { return 100 * float64(u.Up) / float64(u.Up+u.Down) }

// AtWorst is the availability if it was down in all the unknown time.
func (u Uptime) AtWorst() float64 { return 100 * float64(u.Up) / float64(u.Up+u.Down+u.Unknown) }
