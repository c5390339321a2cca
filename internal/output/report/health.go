package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/network/usage"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

const (
	namedPerIssue = 2
	mostLinks     = 6
)

func (c *composer) attention() section {
	s := section{
		Title: "What needs attention", Missing: c.Health.Failed, Partial: c.doubted(c.Health.Caveats, anySubject), None: "Nothing needs attention.",
		Columns: []column{{"Problem", 27, ""}, {"Count", 8, " "}, {"Where", 65, ""}},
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
		s.Rows = append(s.Rows, []cell{{Text: wording.Title(issue), Tone: level}, counted(len(found[issue])), where})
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

// unmeasured marks a section of the health check as missing, with a caveat if none explains it.
func (c *composer) unmeasured(s section, kind role.Kind) section {
	if s.Missing = true; !s.Partial && !c.Health.Failed {
		c.Health.Caveats = append(c.Health.Caveats, caveat.Unjudged.Of(string(kind), note.NothingOfKind{Kind: kind}))
	}
	return s
}

// rankedLinks has the busiest first, by their average use.
func rankedLinks(o *health.Overview) (links []health.Condition) {
	for _, condition := range o.Conditions(health.Interfaces) {
		if condition.BitsPerSecond != nil {
			links = append(links, condition)
		}
	}
	health.Orderings["bitsPerSecond"].Sort(links)
	health.Orderings["utilisation"].Sort(links)
	return links
}

// BusiestLinks gives the ids of those that the report shows.
func BusiestLinks(o *health.Overview) map[string]bool {
	ids, links := map[string]bool{}, rankedLinks(o)
	for _, link := range links[:min(len(links), mostLinks)] {
		ids[link.ID] = true
	}
	return ids
}

func (c *composer) links() section {
	s := section{
		Title: "The busiest links", Lead: "Use of each link's own speed, in its busier direction. The pale bar is the peak, and the line marks 90%.",
		Partial: c.doubted(slices.Concat(c.Health.Caveats, c.Links.Caveats), about(role.Links)),
		Columns: []column{{"Link", 34, ""}, {"Average", 16, "bit/s"}, {"95th percentile", 16, "bit/s"}, {"Use", 8, "%"}, {"Peak", 8, "%"}, {"", 18, ""}},
	}
	links := rankedLinks(c.Health.Value)
	if links == nil {
		return c.unmeasured(s, role.Links)
	}
	for _, link := range first(&s, links, mostLinks, "busiest") {
		row := []cell{{Text: link.Label(), Under: joined(" · ", link.Device.Site, link.Alias)}, rate(*link.BitsPerSecond), c.percentileOf(link.ID), {}, {}, {}}
		if row[1].Under = "speed " + link.Speed; link.Utilisation != nil {
			row[3], row[5].Bar = share(*link.Utilisation), gauge(*link.Utilisation, *cmp.Or(link.PeakUtilisation, link.Utilisation))
		}
		if link.PeakUtilisation != nil {
			row[4] = share(*link.PeakUtilisation)
		}
		s.Rows = append(s.Rows, row)
	}
	return s
}

// percentileOf is that of a link's busier direction.
func (c *composer) percentileOf(id string) cell {
	for _, r := range c.Links.Value {
		in, out := r.Percentiles[usage.In], r.Percentiles[usage.Out]
		switch low, high := max(in.Low, out.Low), max(in.High, out.High); {
		case r.Links[0].ID != id || math.IsNaN(low):
		case low == high:
			return rate(low)
		default:
			return cell{Text: words.Rate(low), Under: "to " + words.Rate(high)}
		}
	}
	return cell{Text: "not known"}
}

func (c *composer) subnets() section {
	o := c.Health.Value
	s := section{
		Title: "Use of IP addresses", Missing: o.Subnets == nil, None: "No subnet has a count of its addresses.",
		Partial: c.doubted(c.Health.Caveats, func(subject string) bool { return strings.HasSuffix(subject, estate.Subnets.String()) }),
		Columns: []column{{"Subnet", 22, ""}, {"Purpose", 28, ""}, {"In use", 18, " "}, {"Share", 10, "%"}, {"", 22, ""}},
	}
	if len(o.FullestSubnets) > 0 {
		s.Lead = "The fullest of " + count(*o.Subnets, "subnet") + ", as they are now."
	}
	for _, use := range o.FullestSubnets {
		s.Rows = append(s.Rows, []cell{
			{Text: use.Subnet}, {Text: use.Description}, {Text: number(int(use.Used)) + " of " + number(int(use.Size))}, share(use.Percent), {Bar: gauge(use.Percent, 0)},
		})
	}
	return s
}
