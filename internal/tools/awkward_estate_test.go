package tools_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const megabitInOctets = 1e6 / 8

// awkward is a healthy estate, of 40 devices unless told, whose polls all come on the five minutes.
// Its spans begin and end on a poll, so they are also the times that the tools should give.
type awkward struct {
	*servertest.Fixture
	t        *testing.T
	settings config.Values
}

func startAwkward(t *testing.T, options demo.Options) awkward {
	t.Helper()
	t.Parallel()
	options.Healthy, options.Devices, options.Behaviour.PolledTogether = true, cmp.Or(options.Devices, 40), true
	settings := config.Values{"CONFIG_DIR": t.TempDir()}
	return awkward{servertest.Start(t, servertest.Options{Demo: options, Settings: settings}), t, settings}
}

// restarted is another server, with what this one has remembered.
func (a awkward) restarted() awkward {
	a.Fixture = servertest.Start(a.t, servertest.Options{Tenant: a.Tenant, Settings: a.settings})
	return a
}

func (a awkward) since(ago time.Duration) demo.Span {
	return demo.Span{From: a.Tenant.Start().Add(-ago).Truncate(5 * time.Minute)}
}

func (a awkward) lasting(ago, length time.Duration) demo.Span {
	from := a.since(ago).From
	return demo.Span{From: from, To: from.Add(length)}
}

func (a awkward) devices(field, value string) (found []demo.Ref) {
	for _, device := range a.Tenant.Records("devices") {
		if device[field] == value {
			found = append(found, deviceRef(device))
		}
	}
	return found
}

func (a awkward) id(device string) string { return a.devices("name", device)[0].ID }

func (a awkward) linkType() string {
	kind, _ := a.Tenant.InterfaceType()
	return kind
}

func (a awkward) part(device, kind, name string) string {
	parts := a.Tenant.Components(a.id(device), kind)
	return parts[slices.IndexFunc(parts, func(part demo.Ref) bool { return part.Name == name })].ID
}

func (a awkward) link(device, name string) string { return a.part(device, a.linkType(), name) }

// siteOutage makes all of a site silent, or unreachable and silent.
func (a awkward) siteOutage(issue, site string, span demo.Span) trueProblem {
	var members []trueProblem
	for _, device := range a.devices("location", site) {
		if issue == "silent" {
			a.Tenant.Script(device.ID, silentFor("", span))
		} else {
			cutOff(a.Tenant, device.ID, span)
		}
		members = append(members, problemOf(issue, device.Name, "", span))
	}
	return incidentOf(site, members)
}

func (a awkward) maintainSince(deviceID string, ago time.Duration) {
	span := a.since(ago)
	a.Tenant.Script(deviceID, silentFor("", span))
	a.Tenant.Put("devices", object{"id": deviceID, "maintenanceMode": true, "maintenanceType": "disable-polling", "updatedAt": span.From.UTC()})
}

// expectEverywhere wants these problems, and no others, from every tool.
func (a awkward) expectEverywhere(lookback time.Duration, truth ...trueProblem) {
	a.t.Helper()
	newCrossCheck(a.t, a.Fixture, lookback, truth).everyTool()
}

// ranked is the row that an area of check_health has for a device, or for one of its components.
func (a awkward) ranked(area, lookback, device, item string) gjson.Result {
	a.t.Helper()
	result := a.JSON("check_health", object{"area": area, "lookback": lookback, "deviceIds": device, "limit": 100})
	for _, row := range result.Get("data").Array() {
		if row.Get("item").Str == item {
			return row
		}
	}
	a.t.Errorf("%s has no row for %s %s: %s", area, device, item, result.Raw)
	return gjson.Result{}
}

func (a awkward) expectFigure(row gjson.Result, path string, want, slack float64) {
	a.t.Helper()
	if got := row.Get(path); !got.Exists() || math.Abs(got.Num-want) > slack {
		a.t.Errorf("%s is %q, want %v, in %.1500s", path, got.Raw, want, row.Raw)
	}
}

func (a awkward) expectSince(row gjson.Result, want time.Time) {
	a.t.Helper()
	if !row.Get("since").Time().Equal(want) {
		a.t.Errorf("want since %s in %s", want.UTC(), row.Raw)
	}
}
