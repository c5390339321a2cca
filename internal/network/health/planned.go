package health

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// plan marks the episodes that lie in maintenance.
func (a *Assessment) plan(q Question, now time.Time) {
	since, ofDevice := a.Window.From, map[*model.Device][]rules.Episode{}
	for _, item := range a.Items {
		for _, e := range item.Episodes {
			if ofDevice[item.Device] = append(ofDevice[item.Device], e); e.Check.Reach == rules.Outage || e.Check.Event == rules.Silent.Event {
				since = when.Earlier(since, e.From)
			}
		}
	}
	var switches map[string][]rules.Switch
	if q.Switches != nil && len(ofDevice) > 0 {
		switches = q.Switches(since)
	}
	a.Planned = map[*model.Device][]when.Window{}
	for _, d := range a.Devices {
		if spans := when.Union(append(rules.PlannedSpans(d, switches[d.ID], ofDevice[d], a.Window, now), q.Planned...)); spans != nil {
			a.Planned[d] = spans
		}
	}
	for _, item := range a.Items {
		if spans := a.Planned[item.Device]; spans != nil {
			item.Episodes = rules.WithPlanned(item.Episodes, spans, a.Window)
		}
	}
}

// planByRules marks the episodes that lie in time which a person's rule calls planned. That of an outage is no downtime either.
func (a *Assessment) planByRules(own map[*model.Device]problems.Rulebook) {
	for _, d := range a.Devices {
		for _, rule := range own[d].Planned(rules.Unreachable.Issue, &model.Item{Device: d}) {
			a.Planned[d] = when.Union(append(a.Planned[d], rule.Span()))
		}
	}
	for _, item := range a.Items {
		var all []rules.Episode
		for _, whole := range item.Episodes {
			parts := []rules.Episode{whole}
			for _, rule := range own[item.Device].Planned(whole.Check.Issue, &item.Item) {
				parts = rules.WithPlanned(parts, []when.Window{rule.Span()}, a.Window)
				for i := range parts {
					if check := &parts[i].Check; parts[i].Planned && whole.Problem() && !check.Muted {
						check.SetBy, check.Muted = rule.ID, true
					}
				}
			}
			all = append(all, parts...)
		}
		item.Episodes = all
	}
}
