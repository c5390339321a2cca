package metrics

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// censusLife is how long the types of component that exist are taken as known.
	censusLife = day
	// mostDevicesForCensus is the largest estate whose items fit in one reply.
	mostDevicesForCensus = 3000
)

// holdings counts components by item type, for each device by its id.
type holdings map[string]map[string]int

func (h holdings) add(device, itemType string) {
	if h[device] == nil {
		h[strings.Clone(device)] = map[string]int{}
	}
	h[device][unique.Make(itemType).Value()]++
}

// census gives every device's components from the company route, which has a row for each item whatever metric is asked
// for. It is nil if that fails.
func census(ctx context.Context, company *estate.Company, module string, devices int) holdings {
	if devices > mostDevicesForCensus {
		return nil
	}
	end := company.Now().Truncate(time.Second)
	request := Request{Properties: []string{"Calculated.census"}, Window: when.Window{From: end.Add(-30 * time.Minute), To: end}, DataPoints: 1}
	// As risky, its failure leaves the route open to lighter requests.
	reply, _ := company.Series(ctx, estate.SeriesRoute{Module: module, Risky: true}, request.query())
	found := holdings{}
	reply.Get("data").ForEach(func(_, row record.Value) bool {
		if owner := row.Get("parentId").Str; owner != "" {
			found.add(owner, row.Get("type").Str)
		}
		return true
	})
	if len(found) == 0 {
		return nil
	}
	return found
}

var (
	// optionalPart matches the types of component that one device of a model can have and the next one lack.
	optionalPart = regexp.MustCompile(`fan|suppl|psu`)
	// vendors are named as item types name them, by their enterprise numbers.
	vendors = map[string]string{
		"9": "cisco", "11": "hpe", "232": "hpe", "318": "apc", "534": "eaton", "674": "dell", "789": "netapp", "1588": "brocade", "1916": "extreme",
		"1991": "brocade", "2011": "huawei", "2620": "checkpoint", "2636": "juniper", "3375": "f5", "5951": "citrix", "6876": "vmware", "12356": "fortinet",
		"14823": "aruba", "14988": "mikrotik", "25053": "ruckus", "25461": "paloalto", "29671": "meraki", "30065": "arista",
	}
)

// listedHoldings stands in for a census. Lumics knows about 250 types, each with a list of its own, so it reads only those
// of optional parts that no device has shown, and whose vendor the company has.
func (v *Vocabulary) listedHoldings(ctx context.Context, company *estate.Company, all []estate.Owned) (_ holdings, whole bool) {
	present := map[string]bool{"common": true}
	for _, device := range all {
		number, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(device.Text("modules.snmp.sysObjectID"), "."), "1.3.6.1.4.1."), ".")
		present[vendors[number]] = true
	}
	quiet, _ := caveat.Collect(ctx)
	types, err := company.ComponentTypes(quiet)
	types = slices.DeleteFunc(types, func(t record.Record) bool {
		return t.Text("module") != v.Module || !present[t.Text("group")] || !optionalPart.MatchString(t.Text("itemType")) || slices.Contains(v.ItemTypes(), t.Text("itemType"))
	})
	found := holdings{}
	report := gather.Each(ctx, types, gather.Options{}, func(ctx context.Context, t record.Record) (estate.List, error) {
		return company.ListWithDoubt(ctx, estate.Set{Kind: estate.Component, ComponentType: t.ID()})
	})
	for _, list := range report {
		for _, component := range list.Value.Records {
			found.add(component.Ref("device"), list.Item.Text("itemType"))
		}
	}
	return found, err == nil && len(report.Missed()) == 0
}

// cover picks few devices that between them have every type which is not known yet.
func (h holdings) cover(all []estate.Owned, known []string) (picked [][]estate.Owned) {
	for {
		var best estate.Owned
		var gained []string
		for _, device := range all {
			if types := slices.DeleteFunc(slices.Collect(maps.Keys(h[device.ID()])), func(t string) bool { return slices.Contains(known, t) }); len(types) > len(gained) {
				best, gained = device, types
			}
		}
		if gained == nil {
			return picked
		}
		picked, known = append(picked, []estate.Owned{best}), append(known, gained...)
	}
}
