package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

const (
	mostIncidents = 10
	mostRows      = 6
	mostOver      = 3
	soonDays      = 30
)

func (c *composer) incidents() section {
	s := section{
		Title: "Incidents", Missing: c.Health.Failed, Partial: c.doubted(c.Health.Caveats, anySubject), None: "No incident was found.",
		Columns: []column{{"Began", 15, ""}, {"Where", 33, ""}, {"What happened", 52, ""}},
	}
	all := slices.DeleteFunc(slices.Clone(c.Health.Value.Incidents), func(in rules.Incident) bool { return !in.Problem() })
	found := len(all)
	if all = slices.DeleteFunc(all, func(in rules.Incident) bool { return in.Check.Muted }); len(all) < found {
		s.Notes = []string{"Not counted: " + count(found-len(all), "incident") + " that the team's own rules accept, or call planned."}
	}
	c.Headline.Incidents = c.countTile(s, "Incidents", "in the period", len(all), warning)
	if len(all) == 0 {
		return s
	}
	var starts []time.Time
	for _, in := range all {
		if !in.From.Before(c.Window.From) {
			starts = append(starts, in.From)
		}
	}
	s.Chart = c.overTime("Incidents", starts)
	slices.SortStableFunc(all, func(a, b rules.Incident) int {
		return cmp.Or(len(b.Devices(nil))-len(a.Devices(nil)), cmp.Compare(b.Length(), a.Length()))
	})
	shown := first(&s, all, c.room(mostIncidents), "widest and longest")
	slices.SortStableFunc(shown, func(a, b rules.Incident) int { return a.From.Compare(b.From) })
	for _, in := range shown {
		p := c.reader.Problem(in, c.CollectorName)
		began, what := cell{Text: c.short(p.Since)}, cell{Text: p.DetailWithAlias()}
		if p.Within != "" {
			began.Under = "± " + p.Within
		}
		if in.Open {
			what.Under = "still so at the period's end"
		}
		s.Rows = append(s.Rows, []cell{began, {Text: p.Name(), Under: p.Site}, what})
	}
	return s
}

func subjectOf(l capacity.Label) cell {
	return cell{Text: joined(" ", l.Device, l.Item), Under: joined(" · ", l.Site, l.Alias)}
}

func measureOf(l capacity.Label) string {
	return cmp.Or(map[string]string{"cpu": "processor", "used": "disk space"}[l.Metric], l.Metric)
}

func (c *composer) outlook() section {
	s := section{
		Title: "What fills next", Missing: c.Outlook.Failed, Partial: c.doubted(c.Outlook.Caveats, anySubject), None: "Nothing is full, or on its way there.",
		Lead:    "When memory, processors, disks and links reach 90%, if they keep their pace at the period's end.",
		Columns: []column{{"Where", 36, ""}, {"What", 12, ""}, {"Reaches 90%", 22, ""}, {"Level", 8, "%"}, {"", 22, ""}},
	}
	for _, over := range first(&s, c.Outlook.Value.Over, c.room(mostOver), "fullest that are already there") {
		s.Rows = append(s.Rows, []cell{subjectOf(over.Label), {Text: measureOf(over.Label)}, {Text: "already", Tone: bad}, share(over.Now), {Bar: gauge(over.Now, 0)}})
	}
	soon := 0
	for _, crossing := range c.Outlook.Value.Crossings {
		if crossing.InDays <= soonDays {
			soon++
		}
	}
	for _, crossing := range first(&s, c.Outlook.Value.Crossings, c.room(mostRows), "soonest") {
		on := c.Window.To.Add(time.Duration(crossing.InDays * float64(day))).In(c.Zone)
		when := cell{Text: "about " + on.Format("2 Jan 2006"), Under: "in " + count(max(1, int(crossing.InDays+0.5)), "day")}
		if crossing.Rough {
			when.Under += ", not confirmed"
		}
		s.Rows = append(s.Rows, []cell{subjectOf(crossing.Label), {Text: measureOf(crossing.Label)}, when, share(crossing.Now), {Bar: gauge(crossing.Now, 0)}})
	}
	c.Headline.Filling = c.countTile(s, "Filling up", "reach 90% in the next 30 days", soon, warning)
	return s
}

func (c *composer) comparison() section {
	found := c.Comparison.Value
	s := section{
		Title: "Against the period before", Missing: c.Comparison.Failed, Partial: c.doubted(c.Comparison.Caveats, anySubject), None: "No average moved by more than is usual.",
		Lead:    "Averages that moved by more than is usual, against the same length of time before: " + c.period(found.Earlier) + ". The line marks the level before.",
		Columns: []column{{"Where", 36, ""}, {"What", 14, ""}, {"Before", 14, " "}, {"Now", 14, " "}, {"", 22, ""}},
	}
	for _, m := range first(&s, found.Movers, c.room(mostRows), "clearest") {
		row := []cell{subjectOf(m.Label), {Text: measureOf(m.Label)}, {Text: amount(m.Before, m.Unit)}, {Text: amount(m.Mean, m.Unit)}, {}}
		if m.Unit == "%" {
			row[4].Bar = &bar{Value: width(m.Mean), Mark: width(m.Before)}
		}
		s.Rows = append(s.Rows, row)
	}
	names := map[string][]string{}
	for _, r := range found.Reporters {
		names[r.Change] = append(names[r.Change], joined(" ", r.Device, r.Item))
	}
	for _, change := range [][2]string{{"ceased", "Stopped"}, {"began", "Began"}} {
		if some := names[change[0]]; some != nil {
			s.Notes = append(s.Notes, change[1]+" reporting: "+words.Some(some, 5)+".")
		}
	}
	return s
}

// changes lists only what came and went. Where removals are not known, it says so and is of additions alone.
func (c *composer) changes() section {
	s := section{
		Title: "Devices added and removed", None: "No device was added or removed.", Missing: c.Changes.Failed,
		Columns: []column{{"Noticed", 15, ""}, {"Device", 45, ""}, {"Change", 40, ""}},
	}
	caveats := slices.DeleteFunc(slices.Clone(c.Changes.Caveats), func(one caveat.Caveat) bool {
		_, young := one.Note.(note.NoEarlierLook)
		return young
	})
	if len(caveats) < len(c.Changes.Caveats) {
		s.Title, s.None, s.Notes = "Devices added", "No device was added.", []string{"Removals are not on record for all of this period."}
	}
	c.Changes.Caveats, s.Partial = caveats, c.doubted(caveats, anySubject)
	came := slices.DeleteFunc(slices.Clone(c.Changes.Value), func(d drift.Difference) bool { return d.Change == history.Changed })
	for _, d := range first(&s, came, c.room(mostRows), "latest") {
		s.Rows = append(s.Rows, []cell{{Text: c.short(d.Seen)}, {Text: d.Name, Under: d.Record.Text("location")}, {Text: string(d.Change)}})
	}
	return s
}
