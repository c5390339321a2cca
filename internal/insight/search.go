package insight

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

const maxHits = 25

var (
	searched = []estate.Set{estate.Devices, estate.Collectors, estate.Subnets, estate.Groups}
	// kindOrder breaks ties in rank.
	kindOrder  = []*estate.Kind{estate.Device, estate.Collector, estate.Address, estate.Subnet, estate.Group}
	hitColumns = strings.Fields("kind match id name ipAddress deviceType location subnet vlan vrf description dnsName macAddress state lastScanStatus device deviceId")
)

type hit struct {
	rank           rank
	kind           *estate.Kind
	record, subnet record.Record
	label          string
}

// Search finds a name, an address, a range or a MAC among all of a company's records.
func Search(ctx context.Context, company *estate.Company, text string) (render.Rows, error) {
	t := parseTerm(text)
	if t.text == "" {
		return render.Rows{}, fault.Invalid("query has nothing to search for. Give a name, an IP address, a CIDR or a MAC.")
	}
	var reads []func() ([]record.Record, error)
	for _, of := range searched {
		reads = append(reads, listPart(ctx, company, of))
	}
	// The addresses wait only for the subnets, so that another list that hangs cannot use up their time.
	awaitAddresses := task.Start(func() ([]estate.AddressList, error) {
		subnets, err := reads[slices.IndexFunc(searched, func(of estate.Set) bool { return of.Kind == estate.Subnet })]()
		if err != nil {
			return nil, err
		}
		return company.AddressLists(ctx, t.subnetsToRead(ctx, subnets)), nil
	})
	var hits []hit
	var failures []error
	lists := map[*estate.Kind][]record.Record{}
	consider := func(kind *estate.Kind, records []record.Record, subnet record.Record) {
		for _, r := range records {
			if rank := t.rank(kind, r); rank != noMatch {
				hits = append(hits, hit{rank, kind, r, subnet, kind.Label(r)})
			}
		}
	}
	for i, of := range searched {
		records, err := reads[i]()
		if lists[of.Kind] = records; err != nil {
			failures = append(failures, err)
		}
		consider(of.Kind, records, record.Record{})
	}
	if len(failures) == len(searched) {
		return render.Rows{}, failures[0]
	}
	addresses, err := awaitAddresses()
	if err != nil {
		caveat.Add(ctx, caveat.Unread.About("addresses", "Missing: the addresses, which are read by subnet."))
	}
	for _, read := range addresses {
		consider(estate.Address, read.Records, read.Subnet)
	}
	slices.SortFunc(hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), slices.Index(kindOrder, a.kind)-slices.Index(kindOrder, b.kind),
			cmp.Compare(b.record.Get("cidr").Int(), a.record.Get("cidr").Int()), cmp.Compare(a.label, b.label), cmp.Compare(a.record.ID(), b.record.ID()))
	})
	return present(ctx, text, hits, lists), nil
}

// subnetsToRead narrows a search for an address to the subnets that should hold it, since each costs a request.
func (t term) subnetsToRead(ctx context.Context, subnets []record.Record) []record.Record {
	if t.prefix.IsValid() {
		caveat.Add(ctx, caveat.Method.About("addresses", "For a range, address records are left out:").Advising(remedy.ListAddresses))
		return nil
	}
	if holding := subnetsHolding(subnets, t.addr); len(holding) > 0 {
		caveat.Add(ctx, caveat.Method.About("addresses", "Address records were sought in the subnets that contain it."))
		return holding
	}
	return subnets
}

func present(ctx context.Context, text string, hits []hit, lists map[*estate.Kind][]record.Record) render.Rows {
	result := render.Rows{Summary: fmt.Sprintf("%s for %q", words.Count(len(hits), "result"), words.Clip(text, 60)), Total: len(hits)}
	if len(hits) > maxHits {
		byKind := map[*estate.Kind]int{}
		for _, h := range hits {
			byKind[h.kind]++
		}
		var counts []string
		for _, kind := range kindOrder {
			if n := byKind[kind]; n > 0 {
				counts = append(counts, words.Count(n, kind.Noun))
			}
		}
		caveat.Add(ctx, caveat.Cut.About("results", "These are the best %d of %s. Narrow the query, or page through a list tool with where.", maxHits, strings.Join(counts, ", ")))
		hits = hits[:maxHits]
	}
	devices := map[netip.Addr][]record.Record{}
	for _, device := range lists[estate.Device] {
		if addr, ok := estate.Addr(device); ok {
			devices[addr] = append(devices[addr], device)
		}
	}
	for _, h := range hits {
		addr, _ := estate.Addr(h.record)
		row := record.Of(set("kind", h.kind.Noun), set("match", rankNames[h.rank])).With(h.record.Select("id", "name", "ipAddress", "deviceType", "location").Fields()...)
		switch h.kind {
		case estate.Address:
			row = row.With(addressFacts(h.record).Fields()...)
			if owners := devices[addr]; len(owners) > 0 {
				row = row.With(set("device", owners[0].Text("name")), set("deviceId", owners[0].ID()))
			}
		case estate.Subnet:
			h.subnet, row = h.record, row.With(h.record.Select("description").Fields()...)
		default:
			if holding := subnetsHolding(lists[estate.Subnet], addr); len(holding) > 0 {
				h.subnet = holding[0]
			}
		}
		if !h.subnet.IsZero() {
			row = row.With(set("subnet", estate.Subnet.Label(h.subnet))).With(h.subnet.Select("vlan", "vrf").Fields()...)
		}
		result.Rows = append(result.Rows, row.Select(hitColumns...))
	}
	result.Columns = slices.DeleteFunc(slices.Clone(hitColumns), func(column string) bool {
		return !slices.ContainsFunc(result.Rows, func(row record.Record) bool { return row.Text(column) != "" })
	})
	return result
}
