package health

import (
	"context"
	"maps"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// leastPeers is the fewest devices with which a comparison means anything.
const leastPeers = 3

// Inspection is one device's state. A part that could not be read is nil.
type Inspection struct {
	Device, Collector record.Record
	Past              *events.Past
	Figures           []Figure
	Components        []ComponentCount
	// Parts are its components and its ping, the troubled first.
	Parts   []Condition
	IPAM    []Placement
	Modules []Module
}

// Figure is one of a device's metrics over the window.
type Figure struct {
	Metric  string   `json:"metric"`
	Issue   Issue    `json:"issue,omitzero"`
	Average float64  `json:"avg"`
	Peak    *float64 `json:"max,omitzero"`
	Last    *float64 `json:"last,omitzero"`
	*Peers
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
	ID   string  `json:"id,omitzero"`
	Name *string `json:"name,omitzero"`
}

// Module is one way in which a device is polled.
type Module struct {
	Key           string       `json:"module"`
	Enabled       bool         `json:"enabled"`
	LastDiscovery record.Value `json:"lastDiscovery"`
}

// Inspect describes one device.
func Inspect(ctx context.Context, company *estate.Company, reference string, window when.Window) (*Inspection, error) {
	awaitCollectors, awaitSubnets := company.StartList(ctx, estate.Collectors), company.StartList(ctx, estate.Subnets)
	awaitSummary := gather.Part(ctx, "the figures and the comparison with peers", func() (metrics.Summary, error) { return metrics.Summarize(ctx, company, metrics.SNMP, "", window) })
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
	awaitParts := task.Start(func() ([]Condition, error) {
		check := Check{Devices: []estate.Owned{device}, Window: window, Brief: true}
		check.Areas = slices.DeleteFunc(slices.Clone(Areas), func(area Area) bool { return !estate.Watched(device.Record, area.module()) })
		return check.Run(ctx, company).Conditions, nil
	})
	in := &Inspection{Device: device.Record, Collector: record.Of(record.Set("id", device.Ref("collector")))}
	if device.Get("modules." + metrics.SNMP).IsObject() {
		in.addSamples(ctx, company, device, window, awaitSummary)
	} else {
		caveat.Add(ctx, caveat.Empty.About(metrics.SNMP, "It has no snmp module, so there are no figures or components to show.").Advising(remedy.ReadOtherModules))
	}
	in.IPAM, _ = awaitIPAM()
	in.Parts, _ = awaitParts()
	collectors, _ := awaitCollectors()
	if at := slices.IndexFunc(collectors, func(c record.Record) bool { return c.ID() == in.Collector.ID() }); at >= 0 {
		in.Collector = collectors[at]
	}
	for _, key := range metrics.Modules(device.Record) {
		in.Modules = append(in.Modules, Module{key, estate.Polls(device.Record, key), device.Get("modules." + key + ".lastDiscovery")})
	}
	return in, nil
}

func (in *Inspection) addSamples(ctx context.Context, company *estate.Company, device estate.Owned, window when.Window, awaitSummary func() (metrics.Summary, error)) {
	// Read now, since a part that hangs leaves no time to read them later.
	devices, _ := company.StartList(ctx, estate.Devices)()
	awaitCensus := gather.Part(ctx, "its components", func() (map[string]int, error) { return metrics.Census(ctx, device, metrics.SNMP, window) })
	past, err := gather.Part(ctx, "its latest values and uptime", func() (events.Past, error) { return events.PastOf(ctx, device, window) })()
	latest := past.Latest
	if err == nil {
		in.Past = &past
	}
	if err == nil && latest.At.IsZero() {
		caveat.Add(ctx, caveat.Empty.About(metrics.SNMP, "It has no SNMP samples in this window, which is not a value of zero. Lumics has no up/down state; a longer lookback shows when they stopped."))
	}
	if past.Wrapped {
		caveat.Add(ctx, caveat.Method.About("uptime", "Its uptime counter wrapped in this window, as it does every 497 days. That is not a reboot."))
	}
	if summary, err := awaitSummary(); err == nil {
		in.Figures = compare(device.Record, devices, latest, summary)
	}
	if census, err := awaitCensus(); err == nil && len(census) > 0 {
		for _, itemType := range slices.Sorted(maps.Keys(census)) {
			in.Components = append(in.Components, ComponentCount{itemType, census[itemType]})
		}
		caveat.Add(ctx, caveat.Method.About("components", "components counts those with samples;").Advising(remedy.NameComponents))
	}
}

func compare(device record.Record, devices []record.Record, latest series.Point, summary metrics.Summary) []Figure {
	isPeer := map[string]bool{}
	for _, other := range devices {
		isPeer[other.ID()] = other.ID() != device.ID() && naming.Same(other.Text("deviceType"), device.Text("deviceType"))
	}
	figures := []Figure{}
	at := slices.IndexFunc(summary.Items, func(item metrics.Item) bool { return item.ID == device.ID() })
	if at < 0 {
		return figures
	}
	for _, property := range summary.Properties() {
		average, known := summary.Items[at].Number(property + ".avg")
		if property == metrics.Uptime || !known {
			continue
		}
		figure := Figure{Metric: property, Average: average, Peak: optional(summary.Items[at].Number(property + ".max")), Last: optional(latest.Figure(property, "avg"))}
		if average >= events.BusyPercent || figure.Peak != nil && *figure.Peak >= events.BusyPercent {
			figure.Issue = map[string]Issue{metrics.CPU: HighCPU, metrics.Memory: HighMemory}[property]
		}
		var peers []float64
		for _, item := range summary.Items {
			if value, known := item.Number(property + ".avg"); known && isPeer[item.ID] {
				peers = append(peers, value)
			}
		}
		if len(peers) >= leastPeers {
			slices.Sort(peers)
			below, _ := slices.BinarySearch(peers, average)
			figure.Peers = &Peers{Count: len(peers), Median: (peers[len(peers)/2] + peers[(len(peers)-1)/2]) / 2, AbovePercent: 100 * below / len(peers)}
		}
		figures = append(figures, figure)
	}
	return figures
}

func placements(ctx context.Context, company *estate.Company, device record.Record, subnets []record.Record) []Placement {
	addr, _ := estate.Addr(device)
	holding := ipam.SubnetsHolding(subnets, addr)
	if len(holding) == 0 {
		caveat.Add(ctx, caveat.Empty.About("ipam", "No IPAM subnet holds its address."))
	} else if _, inSeveralVRFs := ipam.NewDirectory(holding).Holding(addr, nil); inSeveralVRFs != nil {
		caveat.Add(ctx, caveat.Method.About("ipam", "Several VRFs hold its address, and a device has no VRF, so each IPAM record is only possibly its own."))
	}
	found := []Placement{}
	for _, read := range company.AddressLists(ctx, holding) {
		place := Placement{Subnet: estate.Subnet.Label(read.Subnet), Description: read.Subnet.Text("description"), VLAN: read.Subnet.Get("vlan"), VRF: read.Subnet.Get("vrf")}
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
