package cli

import (
	"math"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

// demoPast gives the demo's copy the looks that a sync would have made: three weeks ago, two days ago, seven hours ago, and six.
func demoPast(tenant *demo.Tenant) func(history.Store) error {
	return func(store history.Store) error {
		yesterday, today := tenant.Yesterday(), map[string][]map[string]any{}
		for kind := range yesterday {
			today[kind] = tenant.Records(kind)
		}
		if err := recordCounts(store, tenant.Start(), today[history.SubnetKind]); err != nil {
			return err
		}
		for _, look := range []struct {
			ago     time.Duration
			records map[string][]map[string]any
		}{{21 * 24 * time.Hour, yesterday}, {48 * time.Hour, yesterday}, {7 * time.Hour, yesterday}, {6 * time.Hour, today}, {0, today}} {
			if err := recordLook(store, tenant.Start().Add(-look.ago), look.records); err != nil {
				return err
			}
		}
		return nil
	}
}

// recordCounts gives subnets half a year of weekly counts, in which those that are now over half full gained 1% of that a week.
func recordCounts(store history.Store, now time.Time, subnets []map[string]any) error {
	for weeks := 26; weeks > 0; weeks-- {
		counts := map[string]int64{}
		for _, subnet := range subnets {
			if used, scanned := subnet["usedCount"].(float64); scanned {
				if size, _ := subnet["addressCount"].(float64); used > size/2 {
					used *= 1 - 0.01*float64(weeks)
				}
				counts[subnet["id"].(string)] = int64(math.Round(used))
			}
		}
		if err := store.RecordCounts(now.AddDate(0, 0, -7*weeks), counts); err != nil {
			return err
		}
	}
	return nil
}

func recordLook(store history.Store, at time.Time, byKind map[string][]map[string]any) error {
	lists := map[string][]record.Record{}
	for _, subnet := range byKind[history.SubnetKind] {
		lists[history.AddressKey(record.From(subnet).ID())] = nil
	}
	for kind, records := range byKind {
		for _, fields := range records {
			key, r := kind, record.From(fields)
			if kind == history.AddressKind {
				key = history.AddressKey(r.Ref("ipSubnet"))
			}
			lists[key] = append(lists[key], r)
		}
	}
	for key, records := range lists {
		if err := store.Record(key, records, at, at, ""); err != nil {
			return err
		}
	}
	return nil
}
