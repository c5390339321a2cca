package health

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// unreadFor is how long a problem is shown as it was when nothing can be read of it.
const unreadFor = 30 * 24 * time.Hour

// sight says what an assessment can tell of a trouble.
type sight struct {
	*assessor
	devices map[string]*model.Device
	// items are by their device's id.
	items map[string][]*Item
	// silent has the devices that send nothing at the window's end.
	silent map[*model.Device]bool
	// partial means that an item which is missing may just not have been read.
	partial bool
}

func (a *assessor) sightOf(ctx context.Context, found *Assessment) sight {
	s := sight{a, map[string]*model.Device{}, make(map[string][]*Item), map[*model.Device]bool{}, caveat.Incomplete(ctx)}
	for _, d := range found.Devices {
		s.devices[d.ID] = d
	}
	for _, item := range found.Items {
		s.items[item.Device.ID] = append(s.items[item.Device.ID], item)
		if slices.ContainsFunc(item.Episodes, func(e rules.Episode) bool { return e.Open && e.Check.Rule == rules.Silent }) {
			s.silent[item.Device] = true
		}
	}
	return s
}

// find gives the check of a trouble, and its item if that was read. The check has no Rule if the question is not about the trouble.
func (s sight) find(trouble problems.Sighting) (rules.Check, *Item) {
	at := slices.IndexFunc(s.Checks, func(c rules.Check) bool { return c.Issue == trouble.Rule })
	if at < 0 || s.devices[trouble.Device] == nil || trouble.Name != "" && !s.matches(trouble.Name, trouble.Alias) {
		return rules.Check{}, nil
	}
	for _, item := range s.items[trouble.Device] {
		if item.ID == trouble.Item && s.Checks[at].Applies(item.Series) {
			return s.Checks[at], item
		}
	}
	return s.Checks[at], nil
}

// blind reports whether an item's present state under a rule is unknown.
func (s sight) blind(check rules.Check, item *Item) bool {
	if item == nil {
		return s.partial
	}
	// A device that is silent to SNMP may still be pinged.
	pinged := item.Kind == role.Pings && len(item.In(when.Window{From: s.Window.To.Add(-3 * item.Cadence), To: s.Window.To})) > 0
	return item.unsettled || item.Age > 0 || s.silent[item.Device] && check.Rule != rules.Silent && !pinged
}

// sees reports whether the assessment would have shown a trouble.
func (s sight) sees(trouble problems.Sighting) bool {
	check, item := s.find(trouble)
	return check.Rule != nil && !s.blind(check, item) && (item != nil || !s.OnlyOwners)
}

// asTheyWere leaves open the troubles of what could not be read. It returns those whose items the assessment lacks.
func (a *assessor) asTheyWere(found *Assessment, s sight) (unread []rules.Episode) {
	end := a.Window.To
	for _, item := range found.Items {
		if s.silent[item.Device] && !item.Device.Resting() {
			for i := range item.Episodes {
				item.Episodes[i].LeaveOpen(end)
			}
		}
	}
	if a.Ledger == nil {
		return nil
	}
	open, _ := a.Ledger.Open() // Recording says why it cannot be read.
	for _, was := range open {
		check, item := s.find(was.Sighting)
		d := s.devices[was.Device]
		if check.Rule == nil || !s.blind(check, item) || d.Resting() || was.Seen.After(end) || end.Sub(was.Seen) > unreadFor {
			continue
		}
		of := was.ItemOn(d)
		if item != nil {
			of = &item.Item
		}
		e := was.AsItWas(of, a.own[d].Check(check, of, end), end)
		switch {
		// A limit that was raised since may have cleared it.
		case e.Check.Level > check.Level && e.Peak < e.Check.Level:
		case item == nil:
			unread = append(unread, e)
		case !slices.ContainsFunc(item.Episodes, func(other rules.Episode) bool { return other.Check.Rule == check.Rule && !other.To.Before(was.From) }):
			item.Episodes = append(item.Episodes, e)
		}
	}
	return unread
}

// identify gives each problem, and each of its episodes, its id and its acknowledgement.
func (a *assessor) identify(ctx context.Context, found *Assessment, s sight) {
	look := problems.Look{At: a.Window.To, Sees: s.sees}
	var troubles []*rules.Incident
	for i, in := range found.Incidents {
		if !in.Problem() {
			continue
		}
		sightings := []problems.Sighting{problems.SightingOf(in.Episode, look.At)}
		for _, e := range in.Members {
			if e.Key() != in.Key() || !e.From.Equal(in.From) {
				sightings = append(sightings, problems.SightingOf(e, look.At))
			}
		}
		troubles, look.Incidents = append(troubles, &found.Incidents[i]), append(look.Incidents, sightings)
	}
	type start struct {
		rules.Key
		at int64
	}
	of := map[start]rules.Known{}
	for i, known := range a.record(ctx, look) {
		troubles[i].Known = known
		for j, e := range troubles[i].Members {
			troubles[i].Members[j].Known, of[start{e.Key(), e.From.UnixNano()}] = known, known
		}
	}
	for _, item := range found.Items {
		for i, e := range item.Episodes {
			item.Episodes[i].Known = of[start{e.Key(), e.From.UnixNano()}]
		}
	}
}
