package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
)

const mostSites = 10

func digits(figure float64) string {
	text := strconv.FormatFloat(figure, 'f', 3, 64)
	return strings.TrimSuffix(text, "0") + "%"
}

var (
	verdicts = map[availability.Verdict]string{availability.Met: "met", availability.Missed: "missed", availability.Unknown: "unproven"}
	tones    = map[availability.Verdict]tone{availability.Missed: bad, availability.Unknown: warning}
)

func (c *composer) availability() section {
	s := section{
		Title: "Availability by site", Missing: c.Availability.Failed, Partial: c.doubted(c.Availability.Caveats, anySubject),
		Lead: "The share of the time in which devices answered. Times are those of a site's average device, so one device's are shared among all. " +
			"Planned work is left out, and so is time without readings, which “at worst” counts as down.",
		Columns: []column{
			{"Site", 15, ""}, {"Devices", 9, " "}, {"Availability", 14, "%"}, {"At worst", 11, "%"}, {"Down", 11, "min"}, {"No readings", 13, "min"}, {"Planned", 12, "min"}, {"Outages", 10, " "},
		},
	}
	if c.Target > 0 {
		s.Columns = append(s.Columns, column{"Target", 15, ""})
	}
	all, sites := c.Availability.Value.Total, c.Availability.Value.Groups
	if all.Up+all.Down == 0 {
		if c.view.Tiles = append(c.view.Tiles, tile{"Availability", "?", "not known", unknown}); !s.Partial && !s.Missing {
			c.Availability.Caveats = append(c.Availability.Caveats, caveat.Unjudged.Of(string(role.Pings), note.NothingOfKind{Kind: role.Pings}))
		}
		s.Missing = true
		return s
	}
	c.availabilityTile(all)
	for _, site := range sites {
		s.Rows = append(s.Rows, c.siteRow(site))
	}
	if len(sites) > c.room(mostSites) {
		rest := availability.Figures{Name: count(len(sites)-mostSites+1, "other site")}
		for _, site := range sites[mostSites-1:] {
			rest.Join(site)
		}
		s.Rows = append(s.Rows[:mostSites-1], c.siteRow(rest))
	}
	if c.Target > 0 {
		met := len(slices.DeleteFunc(slices.Clone(sites), func(site availability.Figures) bool { return site.Against(c.Target) != availability.Met }))
		s.Notes = append(s.Notes, fmt.Sprintf("Known to have met the target of %v%%: %s of %s.", c.Target, number(met), count(len(sites), "site")))
	}
	if all.MeanTimeToRecover() > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("The longest outage took %s of the period. Those that ended took %s on average to recover.", words.Span(all.Longest().Round(time.Minute)), words.Span(all.MeanTimeToRecover().Round(time.Minute))))
	}
	return s
}

func (c *composer) availabilityTile(all availability.Figures) {
	t := tile{Label: "Availability", Figure: digits(all.Availability()), Under: "of " + count(all.Devices, "device")}
	if c.Headline.Availability, c.Headline.AtBest = new(all.Availability()), all.AtWorst() < all.Availability(); c.Headline.AtBest {
		c.Headline.AtWorst, t.Under = new(all.AtWorst()), "at worst "+digits(all.AtWorst())
	}
	if c.Target > 0 {
		c.Headline.Verdict = all.Against(c.Target)
		t.Under, t.Tone = fmt.Sprintf("%s; target %v%% %s", t.Under, c.Target, verdicts[c.Headline.Verdict]), tones[c.Headline.Verdict]
	}
	c.view.Tiles = append(c.view.Tiles, t)
}

func (c *composer) siteRow(f availability.Figures) []cell {
	figure := func(value float64) cell {
		if math.IsNaN(value) || f.Up+f.Down == 0 {
			return cell{Text: "not known"}
		}
		return cell{Text: digits(value), Number: &value}
	}
	row := []cell{
		{Text: f.Name}, counted(f.Devices), figure(f.Availability()), figure(f.AtWorst()),
		minutes(f.Each(f.Down)), minutes(f.Each(f.Unknown)), minutes(f.Each(f.Planned)), counted(len(f.Outages)),
	}
	if verdict := f.Against(c.Target); c.Target > 0 {
		row = append(row, cell{Text: verdicts[verdict], Tone: tones[verdict]})
	}
	return row
}

func minutes(length float64) cell {
	switch {
	case length == 0:
		return cell{Text: "none", Number: &length}
	case length < 1:
		return cell{Text: "under 1 min", Number: &length}
	}
	return cell{Text: words.Span(time.Duration(math.Round(length)) * time.Minute), Number: &length}
}
