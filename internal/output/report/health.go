package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	namedPerIssue = 2
	mostSites     = 10
	mostLinks     = 6
	noSite        = "(no site)"
)

// statusNames matches the name of the metric that holds a part's status.
var statusNames = regexp.MustCompile(`(^|; )\S+ is `)

type wording struct {
	title string
	// tone is empty for an issue that was over by the period's end, or was meant.
	tone tone
}

var issues = map[health.Issue]wording{
	health.Silent:                {"Stopped reporting", bad},
	health.Unreachable:           {"Not answering", bad},
	health.NotOK:                 {"Faulty part or service", bad},
	health.LinkDown:              {"Link down", bad},
	health.Saturated:             {"Link at capacity", bad},
	health.VolumeFull:            {"Disk nearly full", bad},
	health.HighCPU:               {"High processor load", warning},
	health.HighMemory:            {"High memory use", warning},
	health.PacketLoss:            {"Losing traffic", warning},
	health.LinkErrors:            {"Errors on a link", warning},
	health.LinkDiscards:          {"Link dropping traffic", warning},
	health.Slow:                  {"Slow to answer", warning},
	health.Bursts:                {"Link full at times", warning},
	health.CollectorNeedsRestart: {"Collector needs a restart", warning},
	health.CollectorOutdated:     {"Collector out of date", warning},
	health.SubnetNearlyFull:      {"Few addresses left", warning},
	health.Rebooted:              {title: "devices that restarted"},
	health.PollingGap:            {title: "devices with a gap in their readings"},
	health.WasUnreachable:        {title: "devices that stopped answering for a time"},
	health.LinkWasDown:           {title: "links that were down for a time"},
	health.WasNotOK:              {title: "parts that were faulty for a time"},
	health.Disabled:              {title: "devices not being monitored"},
	health.InMaintenance:         {title: "devices in maintenance"},
}

func (c *composer) attention() section {
	s := section{
		Title: "What needs attention", Missing: c.Health.Failed, Partial: c.doubted(c.Health.Caveats, anySubject), None: "Nothing needs attention.",
		Columns: []column{{"Problem", 27, false}, {"Count", 8, true}, {"Where", 65, false}},
	}
	total := 0
	var others []string
	for _, level := range []tone{bad, warning, ""} {
		for _, issue := range health.Issues {
			found, worded := c.Health.Value.Attention[issue], issues[issue]
			if len(found) == 0 || worded.tone != level {
				continue
			}
			if level == "" {
				others = append(others, fmt.Sprintf("%s (%s)", cmp.Or(worded.title, string(issue)), number(len(found))))
				continue
			}
			var where cell
			for _, finding := range found[:min(len(found), namedPerIssue)] {
				if issue == health.NotOK {
					finding.Detail = statusNames.ReplaceAllString(finding.Detail, "${1}its status is ")
				}
				where.Items = append(where.Items, item{finding.Name, c.plain(finding.Detail)})
			}
			if more := len(found) - namedPerIssue; more > 0 {
				where.Under = "and " + number(more) + " more"
			}
			total += len(found)
			s.Rows = append(s.Rows, []cell{{Text: worded.title, Tone: level}, {Text: number(len(found))}, where})
		}
	}
	if others != nil {
		s.Notes = []string{"Not counted above: " + strings.Join(others, ", ") + "."}
	}
	c.Headline.Attention = c.countTile(s, "Need attention", "problems found", total, bad)
	return s
}

// site sums its devices' availability.
type site struct {
	name                    string
	devices, measured, gaps int
	sum                     float64
	// silence is the length of all its devices' gaps, in minutes.
	silence float64
}

func (s *site) add(other site) {
	s.devices, s.measured, s.gaps, s.sum = s.devices+other.devices, s.measured+other.measured, s.gaps+other.gaps, s.sum+other.sum
	s.silence += other.silence
}

// lost is the percentage of the time in which its average device did not answer.
func (s site) lost() float64 { return 100 - s.sum/float64(s.measured) }

// availability is rounded down, so that any outage shows.
func (s site) availability() float64 { return math.Floor(100*(100-s.lost())+1e-6) / 100 }

// sites has the worst first, and those that were not measured before them.
func (c *composer) sites() []site {
	byName := map[string]site{}
	add := func(name string, more site) {
		name = cmp.Or(strings.TrimSpace(name), noSite)
		s := byName[naming.Fold(name)]
		s.name = cmp.Or(s.name, name)
		s.add(more)
		byName[naming.Fold(name)] = s
	}
	o := c.Health.Value
	silent := map[string]float64{}
	for _, e := range o.Events {
		if e.Kind == events.Gap && (!e.Ongoing || !e.Device.Get("maintenanceMode").Bool()) {
			silent[e.Device.ID()] += min(e.Length(), c.Window.Length()).Minutes()
		}
	}
	for _, device := range o.Devices {
		if add(device.Text("location"), site{devices: 1}); silent[device.ID()] > 0 {
			add(device.Text("location"), site{gaps: 1, silence: silent[device.ID()]})
		}
	}
	for _, condition := range o.Verdict.Conditions {
		if condition.Availability != nil {
			add(condition.Site, site{measured: 1, sum: *condition.Availability})
		}
	}
	// Compare puts NaN first.
	return slices.SortedFunc(maps.Values(byName), func(a, b site) int {
		return cmp.Or(cmp.Compare(a.availability(), b.availability()), cmp.Compare(b.silence, a.silence), naming.Compare(a.name, b.name))
	})
}

var aboutPings = among(metrics.Ping, string(health.Reachability))

func (c *composer) availability() section {
	s := section{
		Title: "Availability by site", Partial: c.doubted(c.Health.Caveats, aboutPings),
		Lead:    "How long a site's average device was down (solid bar) or silent (pale bar). A silent device may have been down too.",
		Columns: []column{{"Site", 20, false}, {"Devices measured", 18, true}, {"Availability", 16, true}, {"Down", 12, true}, {"Silent", 12, true}, {"", 22, false}},
	}
	sites := c.sites()
	var all site
	for _, one := range sites {
		all.add(one)
	}
	if all.measured == 0 {
		c.view.Tiles = append(c.view.Tiles, tile{"Availability", "?", "not known", unknown})
		return c.unmeasured(s, "availability")
	}
	c.Headline.Availability, c.Headline.AtBest = new(all.availability()), all.gaps > 0
	under := "of " + count(all.measured, "device")
	if s.Partial {
		under = "rough, from " + number(all.measured) + " of " + count(all.devices, "device")
	} else if all.gaps > 0 {
		under = "at best: " + count(all.gaps, "device") + " fell silent"
	}
	c.view.Tiles = append(c.view.Tiles, tile{Label: "Availability", Figure: fmt.Sprintf("%.2f%%", all.availability()), Under: under})
	if len(sites) > mostSites {
		rest := site{name: count(len(sites)-mostSites+1, "other site")}
		for _, one := range sites[mostSites-1:] {
			rest.add(one)
		}
		sites = append(sites[:mostSites-1], rest)
	}
	s.Rows = c.siteRows(sites)
	return s
}

func (c *composer) siteRows(sites []site) (rows [][]cell) {
	down := func(s site) float64 { return s.lost() / 100 * c.Window.Length().Minutes() }
	silent := func(s site) float64 { return s.silence / float64(max(s.devices, 1)) }
	// A whole bar is at least a hundredth of the period, so that a few minutes look like few.
	longest := c.Window.Length().Minutes() / 100
	for _, s := range sites {
		if s.measured > 0 {
			longest = max(longest, down(s), silent(s))
		}
	}
	for _, s := range sites {
		row := []cell{{Text: s.name}, {Text: number(s.measured) + " of " + number(s.devices)}, {Text: "not known"}, {}, {Text: minutes(silent(s))}, {}}
		if s.gaps == 0 && (c.Health.Value.Events == nil || c.doubted(c.Health.Caveats, aboutScreen)) {
			row[4].Text = "not known"
		}
		if s.measured > 0 {
			row[2].Text, row[3].Text = fmt.Sprintf("%.2f%%", s.availability()), minutes(down(s))
			row[5].Bar = &bar{Value: width(100 * down(s) / longest), Pale: width(100 * silent(s) / longest), Tone: warning}
			if s.gaps > 0 {
				row[2].Text = "at best " + row[2].Text
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func minutes(length float64) string {
	switch {
	case length < 1e-6:
		return "none"
	case length < 1:
		return "under 1 min"
	}
	return words.Span(time.Duration(length * float64(time.Minute)))
}

// unmeasured marks a section of the health check as missing, with a caveat if none explains it.
func (c *composer) unmeasured(s section, what string) section {
	if s.Missing = true; !s.Partial && !c.Health.Failed {
		c.Health.Caveats = append(c.Health.Caveats, caveat.Unjudged.About(what, "Not judged: %s, for lack of readings.", what))
	}
	return s
}

func (c *composer) links() section {
	s := section{
		Title: "The busiest links", Lead: "Use of each link's own speed, in its busier direction. The pale bar is the peak, and the line marks 90%.",
		Partial: c.doubted(c.Health.Caveats, func(subject string) bool { return !aboutPings(subject) && !aboutScreen(subject) }),
		Columns: []column{{"Link", 40, false}, {"Traffic", 18, true}, {"Average", 10, true}, {"Peak", 10, true}, {"", 22, false}},
	}
	var links []health.Condition
	for _, condition := range c.Health.Value.Verdict.Conditions {
		if condition.BitsPerSecond != nil {
			links = append(links, condition)
		}
	}
	if links == nil {
		return c.unmeasured(s, "the traffic of links")
	}
	health.Orderings["bitsPerSecond"].Sort(links)
	health.Orderings["utilisation"].Sort(links)
	for _, link := range first(&s, links, mostLinks, "busiest") {
		row := []cell{{Text: joined(" ", link.Device, link.Item), Under: joined(" · ", link.Site, link.Alias)}, {Text: words.Rate(*link.BitsPerSecond), Under: "speed " + link.Speed}, {}, {}, {}}
		if link.Utilisation != nil {
			row[2].Text, row[4].Bar = percent(*link.Utilisation), gauge(*link.Utilisation, *cmp.Or(link.PeakUtilisation, link.Utilisation))
		}
		if link.PeakUtilisation != nil {
			row[3].Text = percent(*link.PeakUtilisation)
		}
		s.Rows = append(s.Rows, row)
	}
	return s
}

func (c *composer) subnets() section {
	o := c.Health.Value
	s := section{
		Title: "Use of IP addresses", Missing: o.Subnets == nil, None: "No subnet has a count of its addresses.",
		Partial: c.doubted(c.Health.Caveats, func(subject string) bool { return strings.Contains(subject, "subnet") }),
		Columns: []column{{"Subnet", 22, false}, {"Purpose", 28, false}, {"In use", 18, true}, {"Share", 10, true}, {"", 22, false}},
	}
	if len(o.FullestSubnets) > 0 {
		s.Lead = "The fullest of " + count(*o.Subnets, "subnet") + ", as they are now."
	}
	for _, use := range o.FullestSubnets {
		s.Rows = append(s.Rows, []cell{
			{Text: use.Subnet}, {Text: use.Description}, {Text: number(int(use.Used)) + " of " + number(int(use.Size))}, {Text: percent(use.Percent)}, {Bar: gauge(use.Percent, 0)},
		})
	}
	return s
}
