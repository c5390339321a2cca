package cli

import (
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
