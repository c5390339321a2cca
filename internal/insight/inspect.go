package insight

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

// leastPeers is the fewest devices with which a comparison means anything.
const leastPeers = 3

// Inspect describes one device. Besides finding the company, it takes two rounds of requests.
func Inspect(ctx context.Context, company *estate.Company, reference string, window metrics.Window) (render.Report, error) {
	awaitCollectors, awaitSubnets := listPart(ctx, company, estate.Collectors), listPart(ctx, company, estate.Subnets)
	awaitSummary := part(ctx, "the figures and the comparison with peers", func() (metrics.Summary, error) { return metrics.Summarize(ctx, company, snmp, "", window) })
	device, err := company.ListedDevice(ctx, reference)
	if err != nil {
		return render.Report{}, err
	}
	awaitIPAM := part(ctx, "its IPAM record", func() ([]record.Record, error) {
		subnets, err := awaitSubnets()
		if err != nil {
			return nil, err
		}
		return ipamRecords(ctx, company, device.Record, subnets), nil
	})
	report := render.Report{
		Summary: "device " + estate.Device.Label(device.Record) + ", " + window.String(),
		Facts:   device.Select(strings.Fields("id name ipAddress deviceType location description model version priority enabled maintenanceMode maintenanceType")...),
	}
	if device.Get("modules." + snmp).Exists() {
		addSamples(ctx, company, device, window, awaitSummary, &report)
	} else {
		caveat.Add(ctx, caveat.Empty.About(snmp, "It has no snmp module, so there are no figures or components to show.").Advising(remedy.ReadOtherModules))
	}
	if rows, err := awaitIPAM(); err == nil {
		report.Sections = append(report.Sections, render.Section{Name: "ipam", Rows: rows})
	}
	collectors, _ := awaitCollectors()
	collector := record.Of(set("id", device.Ref("collector")))
	if at := slices.IndexFunc(collectors, func(c record.Record) bool { return c.ID() == collector.ID() }); at >= 0 {
		collector = collectors[at].Select("id", "name", "version", "needsRestart")
	}
	report.Facts = report.Facts.With(set("collector", collector))
	var modules []record.Record
	for _, key := range metrics.Modules(device.Record) {
		modules = append(modules, record.Of(set("module", key), set("enabled", polls(device.Record, key)), record.Field{Name: "lastDiscovery", Value: device.Get("modules." + key + ".lastDiscovery")}))
	}
	report.Sections = append(report.Sections, render.Section{Name: "modules", Rows: modules})
	return report, nil
}

func addSamples(ctx context.Context, company *estate.Company, device estate.Owned, window metrics.Window, awaitSummary func() (metrics.Summary, error), report *render.Report) {
	// Read now, since a part that hangs leaves no time to read them later.
	devices, _ := listPart(ctx, company, estate.Devices)()
	awaitCensus := part(ctx, "its components", func() (map[string]int, error) { return metrics.Census(ctx, device, snmp, window) })
	var step time.Duration
	points, err := part(ctx, "its latest values and uptime", func() (points []metrics.Point, err error) {
		points, step, err = uptimePoints(ctx, device, window, []string{cpu, memory})
		return points, err
	})()
	var latest metrics.Point
	if len(points) > 0 {
		latest = points[len(points)-1]
		report.Facts = report.Facts.With(set("lastSample", record.Stamp(latest.At)))
	} else if err == nil {
		report.Facts = report.Facts.With(set("lastSample", nil))
		caveat.Add(ctx, caveat.Empty.About(snmp, "It has no SNMP samples in this window, which is not a value of zero. Lumics has no up/down state; a longer lookback shows when they stopped."))
	}
	if booted, wrapped := counterStart(points, step); wrapped {
		caveat.Add(ctx, caveat.Method.About("uptime", "Its uptime counter wrapped in this window, as it does every 497 days. That is not a reboot."))
	} else if !booted.IsZero() {
		report.Facts = report.Facts.With(set("uptimeSince", record.Stamp(booted.Round(time.Minute))), set("rebootedInWindow", booted.After(window.From)))
	}
	if summary, err := awaitSummary(); err == nil {
		report.Sections = append(report.Sections, render.Section{Name: "figures", Rows: compare(device.Record, devices, latest, summary)})
	}
	if census, err := awaitCensus(); err == nil && len(census) > 0 {
		var rows []record.Record
		for _, itemType := range slices.Sorted(maps.Keys(census)) {
			rows = append(rows, record.Of(set("itemType", itemType), set("count", census[itemType])))
		}
		report.Sections = append(report.Sections, render.Section{Name: "components", Rows: rows})
		caveat.Add(ctx, caveat.Method.About("components", "components counts those with samples;").Advising(remedy.NameComponents))
	}
}

// compare sets a device's figures beside those of the other devices of its type.
func compare(device record.Record, devices []record.Record, latest metrics.Point, summary metrics.Summary) (rows []record.Record) {
	isPeer := map[string]bool{}
	for _, other := range devices {
		isPeer[other.ID()] = other.ID() != device.ID() && strings.EqualFold(other.Text("deviceType"), device.Text("deviceType"))
	}
	at := slices.IndexFunc(summary.Items, func(item record.Record) bool { return item.ID() == device.ID() })
	if at < 0 {
		return nil
	}
	for _, property := range summary.Properties() {
		average := summary.Items[at].Get(property + ".avg")
		if property == uptime || !average.Exists() {
			continue
		}
		row := record.Of(set("metric", property), figure("avg", average), figure("max", summary.Items[at].Get(property+".max")))
		if last, ok := latest.Number(property + ".avg"); ok {
			row = row.With(set("last", render.Round(last)))
		}
		var peers []float64
		for _, item := range summary.Items {
			if !isPeer[item.ID()] {
				continue
			}
			if value := item.Get(property + ".avg"); value.Exists() {
				peers = append(peers, value.Num)
			}
		}
		if slices.Sort(peers); len(peers) >= leastPeers {
			below, _ := slices.BinarySearch(peers, average.Num)
			median := (peers[len(peers)/2] + peers[(len(peers)-1)/2]) / 2
			row = row.With(set("peersOfItsType", len(peers)), set("peerMedian", render.Round(median)), set("abovePercentOfPeers", math.Floor(100*float64(below)/float64(len(peers)))))
		}
		rows = append(rows, row)
	}
	return rows
}

// ipamRecords gives a row for each subnet that holds the device's address, with the address's record if there is one.
func ipamRecords(ctx context.Context, company *estate.Company, device record.Record, subnets []record.Record) (rows []record.Record) {
	addr, _ := estate.Addr(device)
	holding := subnetsHolding(subnets, addr)
	if len(holding) == 0 {
		caveat.Add(ctx, caveat.Empty.About("ipam", "No IPAM subnet holds its address."))
	}
	for _, read := range company.AddressLists(ctx, holding) {
		place := record.Of(set("subnet", estate.Subnet.Label(read.Subnet)), set("subnetDescription", read.Subnet.Text("description"))).With(read.Subnet.Select("vlan", "vrf").Fields()...)
		before := len(rows)
		for _, address := range read.Records {
			if recorded, _ := estate.Addr(address); recorded == addr {
				rows = append(rows, place.With(addressFacts(address).With(set("id", address.ID()), set("name", address.Text("name"))).Fields()...))
			}
		}
		if len(rows) == before && read.Complete {
			rows = append(rows, place.With(set("state", "not recorded")))
		}
	}
	return rows
}
