package health

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// leastPeers is the fewest devices with which a comparison means anything.
const leastPeers = 3

// Inspection is one device's state. A part that could not be read is nil.
type Inspection struct {
	Device, Collector record.Record
	*Assessment
	// LastPoll and Booted are zero where its SNMP samples do not tell.
	LastPoll   model.Sample
	Booted     time.Time
	Figures    []Figure
	Components []ComponentCount
	IPAM       []Placement
	Modules    []Module
}

// Figure is one of a device's metrics over the window.
type Figure struct {
	Metric  string      `json:"metric"`
	Issue   rules.Issue `json:"issue,omitzero"`
	Average float64     `json:"avg"`
	Peak    *float64    `json:"max,omitzero"`
	Last    *float64    `json:"last,omitzero"`
	*Peers
	role role.Role
}

// Peers sets a figure beside those of the other devices of the same type.
type Peers struct {
	Count        int     `json:"peersOfItsType"`
	Median       float64 `json:"peerMedian"`
	AbovePercent int     `json:"abovePercentOfPeers"`
}

// ComponentCount is how many components of one type have samples.
type ComponentCount struct {
	ItemType string `json:"itemType"`
	Count    int    `json:"count"`
}

// Placement is a subnet that holds the device's address, with the address's record if there is one.
type Placement struct {
	Subnet      string       `json:"subnet"`
	Description string       `json:"subnetDescription"`
	VLAN        record.Value `json:"vlan"`
	VRF         record.Value `json:"vrf"`
	ipam.AddressFacts
	ID       string  `json:"id,omitzero"`
	Name     *string `json:"name,omitzero"`
	SubnetID string  `json:"subnetId" table:"unlisted"`
}

// Module is one way in which a device is polled.
type Module struct {
	Key           string       `json:"module"`
	Enabled       bool         `json:"enabled"`
	LastDiscovery record.Value `json:"lastDiscovery"`
}

// Inspect describes one device.
func Inspect(ctx context.Context, company *estate.Company, reference string, q Question) (*Inspection, error) {
	awaitCollectors, awaitSubnets := company.StartList(ctx, estate.Collectors), company.StartList(ctx, estate.Subnets)
	device, err := company.ListedDevice(ctx, reference)
	if err != nil {
		return nil, err
	}
	awaitIPAM := gather.Part(ctx, "its IPAM record", func() ([]Placement, error) {
		subnets, err := awaitSubnets()
		if err != nil {
			return nil, err
		}
		return placements(ctx, company, device.Record, subnets), nil
	})
	own := source.New(ctx, company, []estate.Owned{device})
	awaitFigures := task.Start(func() ([]Figure, error) { return amongPeers(ctx, company, own, device, q.Window), nil })
	q.LastPoll = true
	in := &Inspection{Device: device.Record, Collector: record.Of(record.Set("id", device.Ref("collector"))), Assessment: Assess(ctx, own, q)}
	in.Figures, _ = awaitFigures()
	for _, item := range in.Items {
		if item.Kind == role.Devices {
			in.addOwn(ctx, own, item, q.Window)
		}
	}
	in.IPAM, _ = awaitIPAM()
	collectors, _ := awaitCollectors()
	if at := slices.IndexFunc(collectors, func(c record.Record) bool { return c.ID() == in.Collector.ID() }); at >= 0 {
		in.Collector = collectors[at]
	}
	for _, key := range estate.Modules(device.Record) {
		in.Modules = append(in.Modules, Module{key, estate.Polls(device.Record, key), device.Get("modules." + key + ".lastDiscovery")})
	}
	return in, nil
}

// addOwn takes in the device's own SNMP series.
func (in *Inspection) addOwn(ctx context.Context, own *source.Querier, item *Item, window when.Window) {
	if len(item.Samples) == 0 {
		return
	}
	last := item.Samples[len(item.Samples)-1]
	in.LastPoll, in.Booted = last, rules.Booted(item.Series)
	if in.Booted.IsZero() && item.Has(role.Uptime) {
		caveat.Add(ctx, caveat.Method.Of("uptime", note.UptimeWrapped{}))
	}
	for i := range in.Figures {
		figure := &in.Figures[i]
		if mean := item.Over(figure.role, window); mean.Known() {
			figure.Average, figure.Peak, figure.Last = mean.Mean, known(mean.Max), known(item.Of(last, figure.role).Mean)
		}
		if at := slices.IndexFunc(item.Episodes, func(e rules.Episode) bool { return e.Problem() && slices.Contains(e.Check.Needs, figure.role) }); at >= 0 {
			figure.Issue = item.Episodes[at].Issue()
		}
	}
	counts := own.ComponentCounts(ctx)
	for _, itemType := range slices.Sorted(maps.Keys(counts)) {
		in.Components = append(in.Components, ComponentCount{itemType, counts[itemType]})
	}
}

// amongPeers sets each of a device's own figures beside those of the other devices of its type.
func amongPeers(ctx context.Context, company *estate.Company, own *source.Querier, device estate.Owned, window when.Window) (figures []Figure) {
	if !estate.Polls(device.Record, "snmp") {
		return nil
	}
	all, _ := company.OwnedDevices(ctx) // The device was found in this list.
	peers := source.New(ctx, company, slices.DeleteFunc(all, func(d estate.Owned) bool { return !naming.Same(d.Text("deviceType"), device.Text("deviceType")) }))
	feed := peers.OwnFigures(ctx, own)
	series := peers.All(ctx, source.Query{Feeds: []*source.Feed{feed}, Spans: []when.Window{window}, AtOnce: true})[feed]
	for _, r := range feed.Roles {
		figure, others := Figure{Metric: feed.Metric(r), Average: math.NaN(), role: r}, []float64(nil)
		for _, s := range series {
			if over := s.Over(r, window); s.ID == device.ID() {
				figure.Average, figure.Peak = over.Mean, known(over.Max)
			} else if over.Known() {
				others = append(others, over.Mean)
			}
		}
		if slices.Sort(others); len(others) >= leastPeers {
			below, _ := slices.BinarySearch(others, figure.Average)
			figure.Peers = &Peers{Count: len(others), Median: percentile.Median(others), AbovePercent: 100 * below / len(others)}
		}
		if !math.IsNaN(figure.Average) {
			figures = append(figures, figure)
		}
	}
	return figures
}

func placements(ctx context.Context, company *estate.Company, device record.Record, subnets []record.Record) []Placement {
	addr, _ := estate.Addr(device)
	holding := ipam.SubnetsHolding(subnets, addr)
	if len(holding) == 0 {
		caveat.Add(ctx, caveat.Empty.Of("ipam", note.NoSubnet{}))
	} else if _, inSeveralVRFs := ipam.NewDirectory(holding).Holding(addr, nil); inSeveralVRFs != nil {
		caveat.Add(ctx, caveat.Method.Of("ipam", note.SeveralVRFs{}))
	}
	found := []Placement{}
	for _, read := range company.AddressLists(ctx, holding) {
		place := Placement{SubnetID: read.Subnet.ID(), Subnet: estate.Subnet.Label(read.Subnet), Description: read.Subnet.Text("description"), VLAN: read.Subnet.Get("vlan"), VRF: read.Subnet.Get("vrf")}
		for _, address := range read.Records {
			if recorded, _ := estate.Addr(address); recorded == addr {
				place.AddressFacts, place.ID, place.Name = ipam.FactsOf(address), address.ID(), new(address.Text("name"))
				found = append(found, place)
			}
		}
		if place.ID == "" && read.Complete {
			place.State = record.ValueOf("not recorded")
			found = append(found, place)
		}
	}
	return found
}
