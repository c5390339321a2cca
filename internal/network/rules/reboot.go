package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Rebooted is a device whose uptime began again, other than by its counter's wrap. The host's own uptime counts before the agent's.
var Rebooted = &Rule{
	Issue: "rebooted", Kind: role.Devices, Event: "reboot", Measure: "rebooted", Reach: Spreads,
	Needs: []role.Role{role.Uptime, role.HostUptime},
	Eval:  func(s *model.Series, _ Limit, _ time.Time) Finding { return restarts(s, clockOf(s)) },
}

// wrap is when SNMP's 32-bit uptime starts again from zero, about 497 days.
const wrap = 10 * time.Millisecond << 32

func clockOf(s *model.Series) role.Role {
	if s.Has(role.HostUptime) {
		return role.HostUptime
	}
	return role.Uptime
}

// life is a stretch of samples that agree on when their counter stood at zero.
type life struct {
	// began holds that time, by the sample that tells it best, and latest by the last.
	began, latest when.Window
	// seen is from its first sample's start to its last one's.
	seen    when.Window
	samples int
	// up is the counter in its last sample.
	up time.Duration
}

func (l life) start() time.Time { return l.began.From.Add(l.began.Length() / 2) }

// near allows for the timing of polls, and for a device's clock drifting.
func near(a, b when.Window, apart, cadence time.Duration) bool {
	return a.Widened(2*jitter + cadence + apart/5000).Overlaps(when.Window{From: b.From, To: b.To.Add(1)})
}

// livesOf also gives the roll-ups in which the counter did not run steadily.
func livesOf(s *model.Series, clock role.Role) (lives []life, unsteady []when.Window) {
	for _, sample := range s.Samples {
		uptime, width := s.Of(sample, clock), sample.Width.Seconds()+jitter.Seconds()
		// No agent answers in the tick in which it starts.
		if !uptime.Known() || uptime.Max == 0 {
			continue
		}
		if uptime.Max-uptime.Mean > width || uptime.Max-uptime.Min > width {
			unsteady = append(unsteady, sample.Span())
			continue
		}
		lastPoll := when.Window{From: sample.At, To: sample.At}
		if !sample.Single(s.Cadence) {
			if lastPoll.To = sample.Span().To; sample.Missed == 0 {
				lastPoll.From = lastPoll.To.Add(-s.Cadence)
			}
		}
		up := time.Duration(uptime.Max * float64(time.Second))
		began := when.Window{From: lastPoll.From.Add(-up), To: lastPoll.To.Add(-up)}
		agrees := func(at int) bool {
			return at >= 0 && up >= lives[at].up && near(lives[at].latest, began, sample.At.Sub(lives[at].seen.To), s.Cadence)
		}
		// A lone reading that the next one does not follow is a bad one.
		if n := len(lives); !agrees(n-1) && agrees(n-2) && lives[n-1].samples == 1 {
			lives = lives[:n-1]
		}
		if !agrees(len(lives) - 1) {
			lives = append(lives, life{began: began, seen: when.Window{From: sample.At}})
		}
		l := &lives[len(lives)-1]
		if l.latest, l.seen.To, l.samples, l.up = began, sample.At, l.samples+1, up; began.Length() < l.began.Length() && sample.At.Sub(l.seen.From) < 24*time.Hour || l.began.Length() > max(began.Length(), s.Cadence) {
			l.began = began
		}
	}
	return lives, unsteady
}

// wrapped reports whether a life is the one before it, after its counter ran over.
func wrapped(before, l life, cadence time.Duration) bool {
	return near(when.Window{From: before.latest.From.Add(wrap), To: before.latest.To.Add(wrap)}, l.began, l.seen.From.Sub(before.seen.To), cadence)
}

func restarts(s *model.Series, clock role.Role) (found Finding) {
	lives, unsteady := livesOf(s, clock)
	var explained []when.Window
	for i, l := range lives {
		e := Episode{Window: when.Window{From: l.start(), To: l.start()}, Precision: l.began.Length(), certain: true}
		around := l.began.Widened(2 * s.Cadence)
		if i > 0 {
			e.before = lives[i-1].seen.To
		}
		switch {
		case l.began.To.Before(cmp.Or(e.before, s.Read[0].From).Add(-jitter-s.Cadence)) || e.From.Before(s.Device.Created):
			continue
		case i > 0 && wrapped(lives[i-1], l, s.Cadence):
			continue
		case e.Precision > 0:
			e.edges = []when.Window{around}
		}
		found.Episodes, explained = append(found.Episodes, e), append(explained, around)
	}
	found.Doubts = unsteady
	found.Settled = !slices.ContainsFunc(unsteady, func(span when.Window) bool { return !slices.ContainsFunc(explained, span.Overlaps) })
	return found
}

// Booted is when a device last started, or zero if its uptime does not tell, as after it wrapped.
func Booted(s *model.Series) time.Time {
	lives, _ := livesOf(s, clockOf(s))
	if n := len(lives); n == 0 || n > 1 && wrapped(lives[n-2], lives[n-1], s.Cadence) {
		return time.Time{}
	}
	return lives[len(lives)-1].start()
}
