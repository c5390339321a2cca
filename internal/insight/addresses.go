package insight

import (
	"net/netip"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// subnetsHolding returns the subnets that contain an address, the most specific first.
func subnetsHolding(subnets []record.Record, addr netip.Addr) []record.Record {
	holding := slices.DeleteFunc(slices.Clone(subnets), func(subnet record.Record) bool {
		prefix, _ := estate.Prefix(subnet)
		return !prefix.Contains(addr)
	})
	slices.SortStableFunc(holding, func(a, b record.Record) int { return int(b.Get("cidr").Int() - a.Get("cidr").Int()) })
	return holding
}

func addressFacts(address record.Record) record.Record {
	return address.Select("dnsName", "macAddress", "state").With(record.Field{Name: "lastScanStatus", Value: address.Get("scanHistory.lastStatus")})
}
