package problems

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// gravity is how bad a problem is. Its JSON is stored with an acknowledgement.
type gravity struct {
	// Devices are ids, and Peaks are by rule.
	Devices []string                `json:"devices"`
	Peaks   map[rules.Issue]float64 `json:"peaks"`
	Lasts   bool                    `json:"lasts"`
	// Brief means that all of it is shorter than its limit asks.
	Brief bool `json:"brief"`
	Flaps bool `json:"flaps"`
}

func gravityOf(all []Sighting, now time.Time) gravity {
	g := gravity{Peaks: map[rules.Issue]float64{}, Brief: true}
	for _, s := range all {
		g.Devices, g.Peaks[s.Rule] = append(g.Devices, s.Device), max(g.Peaks[s.Rule], s.Peak)
		g.Lasts, g.Brief, g.Flaps = g.Lasts || rules.Lasts(s.Open, s.Repeats, s.To, now), g.Brief && s.Brief, g.Flaps || s.Repeats > 0
	}
	g.Devices = slices.Compact(slices.Sorted(slices.Values(g.Devices)))
	return g
}

// acknowledgement is an Ack, with how bad its problem was then.
type acknowledgement struct {
	rules.Ack
	then gravity
}

// standing sets an acknowledgement against a problem's sightings, as of a window's end.
func (a acknowledgement) standing(all []Sighting, end, now time.Time) rules.AckStanding {
	g := gravityOf(all, end)
	switch {
	case !a.Until.IsZero() && !now.Before(a.Until):
		return rules.Expired
	case a.then.Lasts && !g.Lasts:
		return rules.Cleared
	case g.Lasts && !a.then.Lasts && end.After(a.At), a.then.Brief && !g.Brief, g.Flaps && !a.then.Flaps, slices.ContainsFunc(all, a.then.isPassedBy):
		return rules.Worsened
	}
	return rules.Holds
}

// isPassedBy reports whether a sighting is of a further device, or has doubled. A percentage need only go half the way to 100.
func (g gravity) isPassedBy(s Sighting) bool {
	_, had := slices.BinarySearch(g.Devices, s.Device)
	peak := g.Peaks[s.Rule]
	return !had || peak > 0 && (s.Peak >= 2*peak || s.Percent && s.Peak >= peak+max((100-peak)/2, leastPoints))
}

// leastPoints is the least rise of a percentage that is not put down to noise.
const leastPoints = 2
