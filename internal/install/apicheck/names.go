package apicheck

import (
	"context"
	"regexp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// vendorWord matches the names that Lumics gives metrics and types, and no host name or address.
var vendorWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,60}(\.[A-Za-z][A-Za-z0-9_-]{0,60})?$`)

// MetricName is one of a tenant's metrics. It is the one kind of text from Lumics that a report repeats, and it has no sample value.
type MetricName struct {
	Module   string         `json:"module"`
	ItemType string         `json:"itemType"`
	Property string         `json:"property"`
	Found    metrics.Source `json:"found"`
	Role     role.Role      `json:"role,omitzero"`
	Unit     role.Unit      `json:"assumedUnit,omitzero"`
}

// MetricNames gives the names of snmp and ping, as far as they can be found.
func MetricNames(ctx context.Context, company *estate.Company) (names []MetricName) {
	for _, module := range []string{metrics.SNMP, metrics.Ping} {
		v, err := metrics.Discover(ctx, company, module, nil)
		if err != nil {
			continue
		}
		for _, m := range v.Metrics("") {
			if vendorWord.MatchString(m.ItemType) && vendorWord.MatchString(m.Property) {
				names = append(names, MetricName{module, m.ItemType, m.Property, m.Source, m.Role, m.MeasuredIn()})
			}
		}
	}
	return names
}
