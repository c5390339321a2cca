package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	namedPerIssue = 2
	mostSites     = 10
	mostLinks     = 6
	noSite        = "(no site)"
)

func (c *composer) attention() section {
	s := section{
		Title: "What needs attention", Missing: c.Health.Failed, Partial: c.doubted(c.Health.Caveats, anySubject), None: "Nothing needs attention.",
		Columns: []column{{"Problem", 27, false}, {"Count", 8, true}, {"Where", 65, false}},
	}
	var issues []rules.Issue
	found, total, muted := map[rules.Issue][]item{}, 0, 0
	add := func(issue rules.Issue, one item) {
		if found[issue] == nil {
			issues = append(issues, issue)
		}
		found[issue], total = append(found[issue], one), total+1
	}
	for _, in := range c.Health.Value.Problems() {
		if in.Open && (in.Check.Muted || in.Spared) {
			muted++
		} else if in.Open {
			p := c.reader.Problem(in, c.CollectorName)
			add(p.Issue, item{p.Name(), p.DetailWithAlias()})
		}
	}
	paused := 0
	for _, f := range c.Health.Value.Findings {
		switch {
		case f.Limit.Muted || f.Aside() == rules.UnderOwnLimit:
			muted++
		case f.Problem():
			add(f.Issue, item{f.Name, c.reader.Finding(f)})
		default:
			paused++
		}
	}
	for _, issue := range issues {
		where, level := cell{Items: found[issue][:min(len(found[issue]), namedPerIssue)]}, warning
		if more := len(found[issue]) - namedPerIssue; more > 0 {
			where.Under = "and " + number(more) + " more"
		}
		if rules.Grave(issue) {
			level = bad
		}
		s.Rows = append(s.Rows, []cell{{Text: wording.Title(issue), Tone: level}, {Text: number(len(found[issue]))}, where})
	}
	if paused > 0 {
		s.Notes = []string{"Not counted above: " + count(paused, "device") + " in maintenance or not being monitored."}
	}
	if muted > 0 {
		s.Notes = append(s.Notes, "Not counted above: "+count(muted, "problem")+" that the team's own rules accept.")
	}
	c.Headline.Attention = c.countTile(s, "Need attention", "at the period's end", total, bad)
	return s
}

// site sums its devices' time, in minutes.
type site struct {
	name              string
	devices, measured int
	up, down, unknown float64
}

func (s *site) add(other site) {
	s.devices, s.measured, s.up, s.down, s.unknown = s.devices+other.devices, s.measured+other.measured, s.up+other.up, s.down+other.down, s.unknown+other.unknown
}

// availability is of the sampled time, and atWorst counts the rest as down. Both are rounded down, so that any outage shows.
func (s site) availability() float64 { return math.Floor(1e4*s.up/(s.up+s.down)+1e-6) / 100 }
func (s site) atWorst() float64      { return math.Floor(1e4*s.up/(s.up+s.down+s.unknown)+1e-6) / 100 }

// worded is a range where some time is unknown.
func (s site) worded() string {
	switch {
	case s.up+s.down == 0:
		return "not known"
	case s.atWorst() < s.availability():
		return fmt.Sprintf("%.2f to %.2f%%", s.atWorst(), s.availability())
	}
	return fmt.Sprintf("%.2f%%", s.availability())
}

// sites has the worst first, and those that were not measured before them.
func (c *composer) sites() []site {
	byName := map[string]site{}
	add := func(d *model.Device, more site) {
		name := cmp.Or(d.Site, noSite)
		s := byName[naming.Fold(name)]
		s.name = cmp.Or(s.name, name)
		s.add(more)
		byName[naming.Fold(name)] = s
	}
	o := c.Health.Value
	for _, d := range o.Devices {
		add(d, site{devices: 1})
	}
	for _, item := range o.Items {
		if item.Kind != role.Pings || !o.Judged[rules.Unreachable] {
			continue
		}
		if u := o.Uptime(item); u.Up+u.Down+u.Unknown > 0 {
			add(item.Device, site{measured: 1, up: u.Up.Minutes(), down: u.Down.Minutes(), unknown: u.Unknown.Minutes()})
		}
	}
	// Compare puts NaN first.
	return slices.SortedFunc(maps.Values(byName), func(a, b site) int {
		return cmp.Or(cmp.Compare(a.atWorst(), b.atWorst()), naming.Compare(a.name, b.name))
	})
}

func (c *composer) availability() section {
	s := section{
		Title: "Availability by site", Partial: c.doubted(c.Health.Caveats, about(role.Pings)),
		Lead:    "How long a site's average device did not answer (solid bar), or sent no readings (pale bar). Availability is a range where it may have been down then too. Maintenance is left out.",
		Columns: []column{{"Site", 18, false}, {"Devices measured", 17, true}, {"Availability", 21, true}, {"Down", 12, true}, {"Silent", 12, true}, {"", 20, false}},
	}
	sites := c.sites()
	var all site
	for _, one := range sites {
		all.add(one)
	}
	if all.up+all.down == 0 {
		c.view.Tiles = append(c.view.Tiles, tile{"Availability", "?", "not known", unknown})
		return c.unmeasured(s, role.Pings)
	}
	under := "of " + count(all.measured, "device")
	if c.Headline.Availability, c.Headline.AtBest = new(all.availability()), all.atWorst() < all.availability(); c.Headline.AtBest {
		c.Headline.AtWorst, under = new(all.atWorst()), fmt.Sprintf("or as low as %.2f%%, with the silent time", all.atWorst())
	}
	if s.Partial {
		under = "rough, from " + number(all.measured) + " of " + count(all.devices, "device")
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
	each := func(s site, total float64) float64 { return total / float64(max(s.measured, 1)) }
	// A whole bar is at least a hundredth of the period, so that a few minutes look like few.
	longest := c.Window.Length().Minutes() / 100
	for _, s := range sites {
		longest = max(longest, each(s, s.down+s.unknown))
	}
	for _, s := range sites {
		row := []cell{{Text: s.name}, {Text: number(s.measured) + " of " + number(s.devices)}, {Text: s.worded()}, {}, {}, {}}
		if down, silent := each(s, s.down), each(s, s.unknown); s.measured > 0 {
			row[3].Text, row[4].Text = minutes(down), minutes(silent)
			row[5].Bar = &bar{Value: width(100 * down / longest), Pale: width(100 * (down + silent) / longest), Tone: warning}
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
func (c *composer) unmeasured(s section, kind role.Kind) section {
	if s.Missing = true; !s.Partial && !c.Health.Failed {
		c.Health.Caveats = append(c.Health.Caveats, caveat.Unjudged.Of(string(kind), note.NothingOfKind{Kind: kind}))
	}
	return s
}

func (c *composer) links() section {
	s := section{
		Title: "The busiest links", Lead: "Use of each link's own speed, in its busier direction. The pale bar is the peak, and the line marks 90%.",
		Partial: c.doubted(c.Health.Caveats, about(role.Links)),
		Columns: []column{{"Link", 40, false}, {"Traffic", 18, true}, {"Average", 10, true}, {"Peak", 10, true}, {"", 22, false}},
	}
	var links []health.Condition
	for _, condition := range c.Health.Value.Conditions(health.Interfaces) {
		if condition.BitsPerSecond != nil {
			links = append(links, condition)
		}
	}
	if links == nil {
		return c.unmeasured(s, role.Links)
	}
	health.Orderings["bitsPerSecond"].Sort(links)
	health.Orderings["utilisation"].Sort(links)
	for _, link := range first(&s, links, mostLinks, "busiest") {
		row := []cell{{Text: link.Label(), Under: joined(" · ", link.Device.Site, link.Alias)}, {Text: words.Rate(*link.BitsPerSecond), Under: "speed " + link.Speed}, {}, {}, {}}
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
		Partial: c.doubted(c.Health.Caveats, func(subject string) bool { return strings.HasSuffix(subject, estate.Subnets.String()) }),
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
