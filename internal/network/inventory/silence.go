package inventory

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// inNameOnly is how long a device must have been silent for its SNMP to be on in name only.
const inNameOnly = day

// markSilent finds the devices in scope that have sent no SNMP sample for that long.
func (a *audit) markSilent(ctx context.Context, company *estate.Company, recall *estate.Recall) {
	var polled []estate.Owned
	for _, d := range a.devices {
		if d.hasSNMP && !d.disabled && !d.inMaintenance && !d.outOfScope {
			polled = append(polled, recall.Polled(d.id, "snmp"))
		}
	}
	querier, now := source.New(ctx, company, polled), company.Now().Truncate(time.Second)
	span := when.Window{From: now.Add(-inNameOnly), To: now}
	a.silent = map[string]bool{}
	for _, feed := range querier.Feeds(ctx, role.Devices) {
		feed = feed.Only(role.Uptime)
		for _, series := range querier.All(ctx, source.Query{Feeds: []*source.Feed{feed}, Spans: []when.Window{span}, AtOnce: true})[feed] {
			a.silent[series.ID] = series.Samples == nil
		}
	}
}

func (s survey) silence(d *device) verdict {
	if !s.silent[d.id] || s.now.Sub(d.created) < inNameOnly {
		return verdict{}
	}
	return verdict{detail: " is monitored in name only: SNMP is on, but it has been silent for over a day", weight: d.priority}
}
