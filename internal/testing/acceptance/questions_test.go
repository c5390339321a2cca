package acceptance

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// question is an operator's question, its one call, and the answer by path in the JSON result's data.
type question struct {
	text, tool string
	args       servertest.Args
	want       answer
}

// answer holds text, whole numbers and lists to match exactly, and float64s to match within 2%.
type answer = map[string]any

type stored = map[string]any

// truth works answers out from the tenant's own store, with none of the server's code.
type truth struct {
	*demo.Tenant
	devices, subnets, addresses []stored
	from, to                    time.Time
}

func where(records []stored, wanted ...any) []stored {
	return slices.DeleteFunc(slices.Clone(records), func(r stored) bool {
		for pair := range slices.Chunk(wanted, 2) {
			if r[pair[0].(string)] != pair[1] {
				return true
			}
		}
		return false
	})
}

func column(records []stored, field string) (values []string) {
	for _, r := range records {
		values = append(values, fmt.Sprint(r[field]))
	}
	return values
}

func rangeOf(subnet stored) netip.Prefix {
	return netip.MustParsePrefix(fmt.Sprint(subnet["network"], "/", subnet["cidr"]))
}

func (t truth) samples(device stored, property string) (values []float64) {
	for _, poll := range t.Polls(device["id"].(string), property, t.from, t.to) {
		values = append(values, poll.Value)
	}
	return values
}

func (t truth) mean(device stored, property string) (mean float64) {
	values := t.samples(device, property)
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

// highest names the count devices with the highest mean.
func (t truth) highest(devices []stored, property string, count int) []string {
	means := map[any]float64{}
	for _, device := range devices {
		means[device["id"]] = t.mean(device, property)
	}
	return column(slices.SortedFunc(slices.Values(devices), func(a, b stored) int { return cmp.Compare(means[b["id"]], means[a["id"]]) })[:count], "name")
}

func (t truth) freeAddresses(cidr string) (free []string) {
	prefix := netip.MustParsePrefix(cidr)
	taken := column(slices.Concat(t.addresses, t.devices, t.Records("collectors")), "ipAddress")
	for addr := prefix.Addr().Next(); prefix.Contains(addr.Next()); addr = addr.Next() {
		if !slices.Contains(taken, addr.String()) {
			free = append(free, addr.String())
		}
	}
	return free
}

func (t truth) freeBlocks() (free []string) {
	for third := range 256 {
		block := netip.MustParsePrefix("10.1." + strconv.Itoa(third) + ".0/24")
		if !slices.ContainsFunc(t.subnets, func(subnet stored) bool { return rangeOf(subnet).Overlaps(block) }) {
			free = append(free, block.String())
		}
	}
	return free
}

func questions(tenant *demo.Tenant) []question {
	to := time.Now().UTC().Truncate(5 * time.Minute)
	t := truth{tenant, tenant.Records("devices"), tenant.Records("ipsubnets"), tenant.Records("ipaddresses"), to.Add(-6 * time.Hour), to}
	type args = servertest.Args
	inWindow := func(given args) args {
		given["from"], given["to"] = t.from.Format(time.RFC3339), t.to.Format(time.RFC3339)
		return given
	}
	planted := tenant.Planted()
	device := func(ref demo.Ref) stored { return where(t.devices, "id", ref.ID)[0] }
	hot, leaking := device(planted.HighCPU), device(planted.MemoryLeak)
	hotAddress := where(t.addresses, "ipAddress", hot["ipAddress"])[0]
	mac := strings.ToUpper(strings.ReplaceAll(hotAddress["macAddress"].(string), ":", ""))
	collector := where(t.Records("collectors"), "id", hot["collector"])[0]
	memoryNow, _ := t.Value(planted.MemoryLeak.ID, "Calculated.mem", to.Add(-5*time.Minute))
	memoryBefore, _ := t.Value(planted.MemoryLeak.ID, "Calculated.mem", to.Add(-20*24*time.Hour))
	attention := func(issue string) string { return `attention.#(issue=="` + issue + `")#.name` }

	return []question{
		{"How is the network?", "get_overview", nil, answer{
			"devices": len(t.devices), attention("silent"): []string{planted.Silent.Name}, attention("unreachable"): []string{planted.Unreachable.Name}, attention("highCpu"): []string{planted.HighCPU.Name},
			"counts.disabled": len(where(t.devices, "enabled", false)), "counts.inMaintenance": len(where(t.devices, "maintenanceMode", true)),
		}},
		{"Did anything reboot since yesterday?", "get_overview", args{"lookback": "24h"}, answer{attention("rebooted"): []string{planted.Rebooted.Name}}},
		{"Which collectors need attention?", "get_overview", nil, answer{
			attention("collectorNeedsRestart"): []string{planted.NeedsRestart.Name}, attention("collectorOutdated"): []string{planted.OldCollector.Name},
		}},
		{"What is wrong with fra-fw-01?", "inspect_device", inWindow(args{"deviceId": hot["name"]}), answer{
			"collector.name": collector["name"], "ipam.0.macAddress": hotAddress["macAddress"], `figures.#(metric=="Calculated.cpu").avg`: t.mean(hot, "Calculated.cpu"),
		}},
		{"Did lon-core-sw-01 reboot?", "inspect_device", args{"deviceId": planted.UptimeWrapped.Name}, answer{"id": planted.UptimeWrapped.ID, "rebootedInWindow": ""}},
		{"What is 10.3.0.12?", "search", args{"query": hot["ipAddress"]}, answer{"0.name": hot["name"], "1.id": hotAddress["id"], "2.id": hotAddress["ipSubnet"]}},
		{"Who has this MAC?", "search", args{"query": mac[:4] + "." + mac[4:8] + "." + mac[8:]}, answer{"#.ipAddress": []string{hot["ipAddress"].(string)}, "0.device": hot["name"]}},
		{"Anything called fra-fw-01?", "search", args{"query": "FRA-FW-01"}, answer{"0.id": hot["id"]}},
		{"How many switches are in Dallas?", "list_devices", args{"where": "location=Dallas", "groupBy": "deviceType"}, answer{
			`#(deviceType=="switch").count`: len(where(t.devices, "location", "Dallas", "deviceType", "switch")),
		}},
		{"How many devices does each collector poll?", "list_devices", args{"groupBy": "collectorName"}, answer{
			fmt.Sprintf("#(collectorName==%q).count", collector["name"]): len(where(t.devices, "collector", collector["id"])),
		}},
		{"What is in maintenance?", "list_devices", args{"where": "maintenanceMode=true"}, answer{"#.name": slices.Sorted(slices.Values(column(where(t.devices, "maintenanceMode", true), "name")))}},
		{"Which three ran hottest in Dallas?", "get_metric_summary", inWindow(args{"moduleType": "snmp", "sortBy": "Calculated.cpu.avg", "where": "location=Dallas", "topN": 3}), answer{
			"#.name": t.highest(where(t.devices, "location", "Dallas"), "Calculated.cpu", 3),
		}},
		{"Which server uses the most memory?", "get_metric_summary", inWindow(args{"moduleType": "snmp", "sortBy": "Calculated.mem.avg", "where": "deviceType=server", "topN": 1}), answer{
			"#.name": t.highest(where(t.devices, "deviceType", "server"), "Calculated.mem", 1),
		}},
		{"Which metrics do we have?", "list_metrics", args{"moduleType": "snmp", "itemType": "device"}, answer{"metrics.#.property": []string{"Calculated.cpu", "Calculated.mem", "TimeTicks.sysUpTime"}}},
		{"Did chi-core-sw-01 spike today?", "analyze_metric", args{"deviceIds": planted.CPUSpike.Name, "property": "Calculated.cpu"}, answer{
			"unusual.#": 1, "unusual.0.peak": slices.Max(t.samples(device(planted.CPUSpike), "Calculated.cpu")),
		}},
		{"When does lon-app-srv-01 reach 90% memory?", "analyze_metric", args{"deviceIds": leaking["name"], "property": "Calculated.mem", "lookback": "30d", "threshold": 90}, answer{
			"forecast.0.crossesOn": to.Add(time.Duration((90 - memoryNow) / (memoryNow - memoryBefore) * float64(20*24*time.Hour))),
		}},
		{"Did we lose samples from sin-edge-rtr-01?", "analyze_metric", args{"deviceIds": planted.Gap.Name, "property": "Calculated.cpu"}, answer{"gaps.#": 1, "gaps.0.minutes": 240.0}},
		{"How do these two compare?", "analyze_metric", inWindow(args{"deviceIds": []any{hot["name"], leaking["name"]}, "property": "Calculated.cpu"}), answer{
			"devices.0.mean": t.mean(hot, "Calculated.cpu"), "devices.1.mean": t.mean(leaking, "Calculated.cpu"),
		}},
		{"Give me three free camera addresses in Chicago", "find_free_ips", args{"ipSubnetId": planted.NearlyFull.Name, "count": 3}, answer{"addresses.#.ipAddress": t.freeAddresses(planted.NearlyFull.Name)[:3]}},
		{"How much room is left in 10.3.48.0/24?", "find_free_ips", args{"ipSubnetId": "10.3.48.0/24"}, answer{"free": len(t.freeAddresses("10.3.48.0/24"))}},
		{"Where do two new /24s fit in Dallas?", "find_free_subnets", args{"within": "10.1.0.0/16", "prefixLength": 24, "count": 2}, answer{"blocks.#.subnet": t.freeBlocks()[:2], "free": len(t.freeBlocks())}},
		{"Is any address in 10.2.48.0/24 recorded twice?", "audit_ipam", args{"ipSubnetId": "10.2.48.0/24"}, answer{`#(kind=="duplicate_address")#.ipAddress`: []string{planted.DuplicateAddress[0].Name}}},
		{"What is wrong in IPAM?", "audit_ipam", nil, answer{
			`#(kind=="overlap")#.subnet`: []string{planted.Overlap[1].Name}, `#(kind=="outside_subnet")#.ipAddress`: []string{planted.OutsideSubnet.Name},
		}},
	}
}
