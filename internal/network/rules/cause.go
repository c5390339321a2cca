package rules

import (
	"regexp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Culprit is what is likely to have caused an outage.
type Culprit string

const (
	Power     Culprit = "power"
	WAN       Culprit = "wanLink"
	Collector Culprit = "collector"
)

// Cause is a culprit with the counts that speak for it.
type Cause struct {
	// Culprit is empty where there is no evidence.
	Culprit Culprit
	// Out of Of devices were out: those of the site, or for a collector those that it polls, at so many Sites.
	Out, Of, Sites int
	// Rebooted of the Clocked devices, which tell their uptime, came back so.
	Rebooted, Clocked int
}

const (
	// leastRebooted is the fewest reboots that are not put down to chance.
	leastRebooted = 3
	// leadsBy is the longest that a link may fall before the outage that it leads.
	leadsBy = 15 * time.Minute
)

// wanName matches what people call the links that leave a site.
var wanName = regexp.MustCompile(`(?i)(^|[^a-z])((sd)?wan|mpls|internet|isp|dia|circuit|transit|carrier|serial|dialer|cellular)([^a-z]|$)`)

func isOutage(e Episode) bool { return e.Check.Reach == Outage }

// siteOf gives the working devices of an outage's site, or nil if it has no one site.
func (in Incident) siteOf(devices []*model.Device) []*model.Device {
	site, _ := in.Place()
	return slices.DeleteFunc(slices.Clone(devices), func(d *model.Device) bool { return site == "" || !polled(d, in.From) || !naming.Same(d.Site, site) })
}

func polled(d *model.Device, at time.Time) bool {
	return !d.Resting() && d.Main != "" && d.Created.Before(at)
}

// ledBy reports whether an episode is a WAN link of an outage's site that fell first, and came back with it or not at all.
func (in Incident) ledBy(link Episode, devices []*model.Device) bool {
	slack := together(in.Episode, link)
	if link.Check.Rule != LinkDown || link.Repeats > 0 || link.Rough() || in.Rough() || link.Planned != in.Planned || link.Open != in.Open ||
		in.From.Sub(link.From) > leadsBy+slack || !link.Open && link.To.Sub(in.To).Abs() > slack || !wanName.MatchString(link.Name+" "+link.Alias) {
		return false
	}
	site, out := in.siteOf(devices), in.Devices(isOutage)
	// Polls are not in step, so the link is known to be first only if a device still answered once it was down.
	return slices.Contains(site, link.Device) && len(out) > 1 && 2*len(out) > len(site) &&
		slices.ContainsFunc(in.Members, func(e Episode) bool {
			return isOutage(e) && !e.Inferred && !e.before.Before(link.From) && e.From.Sub(in.From) <= slack
		})
}

// LikelyCause weighs an outage against the other incidents. devices must hold all those of its sites and collectors,
// and a few of other collectors. clocked reports whether a device tells its uptime.
func LikelyCause(in Incident, all []Incident, devices []*model.Device, clocked func(*model.Device) bool) (c Cause) {
	out := in.Devices(isOutage)
	if !isOutage(in.Episode) || len(out) < 2 || in.Rough() {
		return c
	}
	rebooted := in.Devices(func(e Episode) bool { return e.Check.Rule == Rebooted && slices.Contains(out, e.Device) })
	c.Out, c.Of, c.Rebooted = len(out), len(in.siteOf(devices)), len(rebooted)
	sites, types := map[string]bool{}, map[string]bool{}
	for _, d := range out {
		if d.Site != "" {
			sites[naming.Fold(d.Site)] = true
		}
		if clocked(d) {
			c.Clocked++
		}
	}
	for _, d := range rebooted {
		types[naming.Fold(d.Type)] = true
	}
	c.Sites = len(sites)
	switch site, collector := in.Place(); {
	// Devices of one type that restart together, while their site runs on, may as well have been upgraded.
	case site != "" && c.Rebooted >= leastRebooted && 2*c.Rebooted > c.Clocked && (len(types) > 1 || 2*c.Out > c.Of):
		c.Culprit = Power
	case c.Rebooted >= leastRebooted || 2*c.Rebooted > c.Clocked:
	case in.Lead != nil:
		c.Culprit = WAN
	case c.Sites > 1 && in.tookOnly(collector, all, devices):
		c.Culprit, c.Of = Collector, c.Out
	}
	return c
}

// tookOnly reports whether nothing that a collector polls answered in an outage, while most of the other devices did.
func (in Incident) tookOnly(collector string, all []Incident, devices []*model.Device) bool {
	middle := in.From.Add(in.Length() / 2)
	out := map[*model.Device]bool{}
	for _, other := range all {
		for _, d := range other.Devices(func(e Episode) bool { return isOutage(e) && e.Overlaps(when.Window{From: middle, To: middle.Add(1)}) }) {
			out[d] = true
		}
	}
	var others, othersOut int
	for _, d := range devices {
		switch {
		case !polled(d, in.From):
		case d.Collector == collector && !out[d]:
			return false
		case d.Collector != collector:
			if others++; out[d] {
				othersOut++
			}
		}
	}
	return collector != "" && 2*othersOut < max(others, 1)
}
