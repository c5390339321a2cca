package estate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// Scope chooses devices: those named, those that meet conditions, or with neither all.
type Scope struct{ Devices, Where []string }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// Whole reports whether the scope leaves no device out.
func (s Scope) Whole() bool {
	return !slices.ContainsFunc(slices.Concat(s.Devices, s.Where), func(text string) bool { return !isBlank(text) })
}

// DevicesIn returns a scope's devices by name. Conditions that nothing meets are an error, since a finding of no trouble would mislead.
func (c *Company) DevicesIn(ctx context.Context, scope Scope) (devices []Owned, err error) {
	if scope.Whole() {
		return c.OwnedDevices(ctx)
	}
	var chosen []record.Record
	if named := slices.DeleteFunc(slices.Clone(scope.Devices), isBlank); len(named) > 0 {
		if chosen, _, err = c.findListed(ctx, Devices, named); err != nil {
			return nil, err
		}
	}
	if q := (query.Query{Where: scope.Where, Clock: c.Clock(ctx)}); !(Scope{Where: scope.Where}).Whole() {
		all, _, err := c.ListNamed(ctx, Devices, q)
		if err != nil {
			return nil, err
		}
		if chosen != nil {
			ids := map[string]bool{}
			for _, device := range chosen {
				ids[device.ID()] = true
			}
			all = slices.DeleteFunc(all, func(device record.Record) bool { return !ids[device.ID()] })
		}
		answer, err := query.Run(Device.Schema(), all, q)
		if err != nil {
			return nil, err
		}
		if chosen = answer.Rows; len(chosen) == 0 {
			return nil, fault.New(fault.NotFound, "No device is in this scope. %s", answer.Hint)
		}
	}
	for _, device := range query.Sorted(chosen, "name", false) {
		devices = append(devices, Owned{device, c})
	}
	return devices, nil
}

// Importance is 1 for an ordinary device, 2 for a switch and 3 for a firewall or router. Each step of priority, up to ten, adds a half of that.
func Importance(device record.Record) float64 {
	return float64(min(kindRank(device), 2)+1) * (1 + min(max(device.Get("priority").Float(), 0), 10)/2)
}

func kindRank(device record.Record) int {
	return 1 + slices.Index([]string{"switch", "firewall", "router"}, strings.ToLower(device.Text("deviceType")))
}

// ByImportance puts routers, firewalls and switches before the rest, and among like ones the highest priority first.
func ByImportance(devices []Owned) []Owned {
	type ranked struct {
		Owned
		kind     int
		priority float64
	}
	all := make([]ranked, len(devices))
	for i, device := range devices {
		all[i] = ranked{device, kindRank(device.Record), device.Get("priority").Float()}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Or(b.kind-a.kind, cmp.Compare(b.priority, a.priority)) })
	sorted := make([]Owned, len(all))
	for i := range all {
		sorted[i] = all[i].Owned
	}
	return sorted
}

// Watched reports whether a device should have samples of a module now.
func Watched(device record.Record, module string) bool {
	return !Disabled(device) && !device.Get("maintenanceMode").Bool() && Polls(device, module)
}
