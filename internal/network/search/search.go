// Package search finds a name, an address, a range or a MAC among all of a company's records.
package search

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

// MaxHits is how many a search gives.
const MaxHits = 25

var (
	searched = []estate.Set{estate.Devices, estate.Collectors, estate.Subnets, estate.Groups}
	// kindOrder breaks ties in rank.
	kindOrder = []*estate.Kind{estate.Device, estate.Collector, estate.Address, estate.Subnet, estate.Group, estate.Component}
)

type match struct {
	rank           rank
	kind           *estate.Kind
	record, subnet record.Record
	label          string
	addr           netip.Addr
}

// Hit is a record that matches, with its subnet and its device. Its record's own fields are as Lumics gave them.
type Hit struct {
	Kind        string       `json:"kind"`
	Match       string       `json:"match"`
	ID          string       `json:"id"`
	Name        record.Value `json:"name"`
	Address     record.Value `json:"ipAddress"`
	DeviceType  record.Value `json:"deviceType"`
	Location    record.Value `json:"location"`
	Subnet      string       `json:"subnet,omitzero"`
	VLAN        record.Value `json:"vlan"`
	VRF         record.Value `json:"vrf"`
	Description record.Value `json:"description"`
	ipam.AddressFacts
	Owner
	// Custom is the value of the custom property that matches.
	Custom string `json:"customProperty,omitzero"`
}

// Found is the best hits, and how many there are in all.
type Found struct {
	Hits  []Hit
	Total int
}

// Find searches for text in every form that it can be read as.
func Find(ctx context.Context, company *estate.Company, text string) (Found, error) {
	t := parseTerm(text)
	if t.text == "" {
		return Found{}, fault.Invalid("query has nothing to search for. Give a name, an IP address, a CIDR or a MAC.")
	}
	if _, err := address.Span(t.text); err != nil {
		return Found{}, err
	}
	if err := address.Check(t.text); err != nil {
		return Found{}, err
	}
	recall, err := company.Recall(ctx)
	if err != nil {
		return Found{}, err
	}
	s := &seeker{term: t, recall: recall, most: task.Most(ctx, MaxHits), byKind: map[*estate.Kind]int{}, owners: map[netip.Addr][]record.Record{}, deviceNames: map[string]string{}}
	var reads []func() (string, error)
	for _, set := range searched {
		reads = append(reads, gather.Part(ctx, "the "+set.String(), func() (string, error) { return s.seekIn(ctx, set) }))
	}
	// The addresses wait only for the subnets, so that another list that hangs cannot use up their time.
	_, err = reads[slices.IndexFunc(searched, func(set estate.Set) bool { return set.Kind == estate.Subnet })]()
	if err != nil {
		caveat.Add(ctx, caveat.Unread.About("addresses", "Missing: the addresses, which are read by subnet."))
	} else {
		s.seekAddresses(ctx)
	}
	if !slices.ContainsFunc(reads, func(await func() (string, error)) bool { _, err := await(); return err == nil }) {
		return Found{}, err
	}
	for _, await := range reads {
		_, _ = await()
	}
	s.confirm(ctx)
	s.seekInterfaces(ctx, company)
	if _, err := reads[0](); err == nil {
		s.findOwners(ctx)
	}
	claim := estate.Only(len(s.hits))
	if len(s.hits) > 0 && s.hits[0].rank == exact {
		claim = estate.Found
	}
	recall.Note(ctx, claim)
	return s.present(ctx), nil
}

// subnetsToRead narrows a search for an address to the subnets that should hold it, since each costs a request.
func (t term) subnetsToRead(ctx context.Context, subnets []record.Record) []record.Record {
	if t.prefix.IsValid() && !t.addr.IsValid() {
		caveat.Add(ctx, caveat.Method.Of("addresses", note.RangeWithoutAddresses{}).Advising(remedy.ListAddresses))
		return nil
	}
	holding := ipam.SubnetsHolding(subnets, t.addr)
	if t.span.IsValid() {
		holding = slices.DeleteFunc(slices.Clone(subnets), func(subnet record.Record) bool { return t.rankAddress(estate.Subnet, subnet) == noMatch })
	}
	if len(holding) > 0 {
		caveat.Add(ctx, caveat.Method.About("addresses", "Address records were sought in the subnets that contain it."))
		return holding
	}
	return subnets
}

func (s *seeker) present(ctx context.Context) (found Found) {
	for _, count := range s.byKind {
		found.Total += count
	}
	if found.Total > s.most {
		var counts []string
		for _, kind := range kindOrder {
			if n := s.byKind[kind]; n > 0 {
				counts = append(counts, words.Count(n, kind.Noun))
			}
		}
		caveat.Add(ctx, caveat.Cut.Of("results", note.BestMatches{Shown: MaxHits, Total: found.Total, ByKind: counts}))
	}
	directory := ipam.NewDirectory(s.subnets)
	for _, h := range s.hits[:min(len(s.hits), s.most)] {
		hit := Hit{
			Kind: h.kind.Noun, Match: rankNames[h.rank], ID: h.record.ID(), Name: h.record.Get("name"),
			Address: h.record.Get("ipAddress"), DeviceType: h.record.Get("deviceType"), Location: h.record.Get("location"),
		}
		for _, value := range h.record.Get("customProperties.value").Array() {
			if strings.Contains(naming.Fold(value.String()), s.text) {
				hit.Custom = words.Clip(value.String(), 100)
			}
		}
		switch h.kind {
		case estate.Address:
			hit.AddressFacts = ipam.FactsOf(h.record)
			hit.Owner = ownerOf(ctx, h.record, s.owners[h.addr], directory)
		case estate.Component:
			hit.Name = record.ValueOf(cmp.Or(h.record.Text("name"), h.record.Text("ifDescr"), h.record.Text("ifName")))
			hit.Description, hit.MAC = record.ValueOf(aliasOf(h.record)), macOf(h.record)
			hit.Owner = Owner{Device: s.deviceNames[h.record.Ref("device")], DeviceID: h.record.Ref("device")}
		case estate.Subnet:
			h.subnet = h.record
			hit.Description = h.record.Get("description")
		default:
			if holding, inSeveralVRFs := directory.Holding(h.addr, nil); inSeveralVRFs != nil {
				caveat.Add(ctx, caveat.Method.About("vrf", "A device or collector has no VRF, so no subnet is given for one whose address several VRFs hold."))
			} else if h.addr.IsValid() && len(holding) > 0 {
				h.subnet = holding[0]
			}
		}
		if !h.subnet.IsZero() {
			hit.Subnet, hit.VLAN, hit.VRF = estate.Subnet.Label(h.subnet), h.subnet.Get("vlan"), h.subnet.Get("vrf")
		}
		found.Hits = append(found.Hits, hit)
	}
	return found
}

// Matches are the words for how well a hit matches, the best first.
func Matches() []string { return slices.Clone(rankNames) }
