package verify

import (
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// Traffic has stopped below stoppedShare of a usual level of at least leastInUse bits a second.
	stoppedShare = 0.02
	leastInUse   = 100e3
	// It has fallen or risen if it is off by a factor of swing, and by leastSwing bits a second.
	swing      = 2
	leastSwing = 1e6
)

// trafficIssues has the worst first.
var trafficIssues = []rules.Issue{TrafficStopped, TrafficFell, TrafficUnread, TrafficRose}

func lostTraffic(issue rules.Issue) bool { return issue == TrafficStopped || issue == TrafficFell }

// traffic judges a link by the worse of its directions.
func (p periods) traffic(s *model.Series) (worst Difference, differs bool) {
	for _, r := range []role.Role{role.TrafficIn, role.TrafficOut} {
		d, found := p.direction(s, r)
		if found && (!differs || slices.Index(trafficIssues, d.Issue) < slices.Index(trafficIssues, worst.Issue)) {
			worst, differs = d, true
		}
	}
	return worst, differs
}

func (p periods) direction(s *model.Series, r role.Role) (_ Difference, differs bool) {
	usual, timely := p.usualTraffic(s, r)
	if usual == nil || len(s.In(p.after)) == 0 {
		return Difference{}, false
	}
	after, low, high := s.Over(r, p.after), slices.Min(usual), slices.Max(usual)
	// A full link follows no cycle, so it has not risen if it was as busy before.
	high = slices.Max(append(means(s, r, p.before), high))
	d := Difference{Result: Harm, Item: &s.Item, Shift: &Shift{Role: r, Usual: low, Mean: after.Mean}}
	switch {
	case !after.Known():
		return Difference{Result: Unsure, Issue: TrafficUnread, Item: &s.Item}, low >= leastInUse
	case low >= leastInUse && after.Mean < stoppedShare*low:
		d.Issue = TrafficStopped
	// Traffic that comes in bursts has not fallen while they reach the usual mean.
	case after.Mean < min(low/swing, low-leastSwing) && !(after.Max >= low):
		if d.Issue = TrafficFell; !timely {
			d.Result = Unsure
		}
	case after.Mean > max(high*swing, high+leastSwing) && timely:
		d.Result, d.Issue, d.Shift.Usual = Noted, TrafficRose, high
	}
	return d, d.Issue != ""
}

// usualTraffic gives the means that a link could be expected to have now: those of this time on earlier days, and its level
// before the work, moved as it was between those times a week ago. timely is false if there are no earlier days.
func (p periods) usualTraffic(s *model.Series, r role.Role) (usual []float64, timely bool) {
	usual = means(s, r, p.usual()...)
	timely = usual != nil
	before, weekAgo, weekBefore := s.Over(r, p.before), s.Over(r, p.weekAgo), s.Over(r, p.weekBefore)
	switch {
	case !before.Known():
	case !weekAgo.Known():
		usual = append(usual, before.Mean)
	// A link that is always idle at the earlier time tells nothing by that.
	case weekBefore.Mean >= leastInUse:
		usual = append(usual, before.Mean*weekAgo.Mean/weekBefore.Mean)
	}
	return usual, timely
}

// pairMoves names, for traffic that a link lost, the link of its site that gained about as much. One of its own device comes first.
func pairMoves(differences []Difference) {
	gains := slices.DeleteFunc(slices.Clone(differences), func(d Difference) bool { return d.Issue != TrafficRose })
	for i, d := range differences {
		if !lostTraffic(d.Issue) {
			continue
		}
		for _, gain := range gains {
			share := (gain.Shift.Mean - gain.Shift.Usual) / (d.Shift.Usual - d.Shift.Mean)
			if gain.Device.Site == d.Device.Site && share > 1.0/swing && share < swing && (d.Shift.Onto == nil || gain.Device == d.Device) {
				differences[i].Issue, d.Shift.Onto = TrafficMoved, gain.Item
			}
		}
	}
}
