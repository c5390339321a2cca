package acceptance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// smallSite is given the lowest-numbered devices of each sort, which have all that is planted.
const (
	smallSite        = "Leeds"
	smallSiteDevices = 50
)

type healthQuestion struct {
	question
	tenant *demo.Tenant
	// partial means that the tenant lacks what a whole answer needs, and the result must say so.
	partial bool
}

// trouble is a planted fault as check_health should name it.
type trouble struct {
	area, issue  string
	device, item demo.Ref
}

func plantedTroubles(p demo.Planted) []trouble {
	on := func(area, issue string, e demo.ComponentEvent) trouble { return trouble{area, issue, e.Device, e.Ref} }
	whole := func(area, issue string, device demo.Ref) trouble {
		return trouble{area: area, issue: issue, device: device}
	}
	return []trouble{
		whole("reachability", "unreachable", p.Unreachable.Ref), whole("reachability", "silent", p.Silent), on("interfaces", "linkDown", p.DownLink),
		on("hardware", "componentNotOk", p.DownPool), on("hardware", "componentNotOk", p.FailedFan), on("interfaces", "saturated", p.SaturatedLink),
		on("storage", "volumeFull", p.FullVolume), whole("device", "highCpu", p.HighCPU), whole("reachability", "packetLoss", p.Lossy.Ref),
		on("interfaces", "linkErrors", p.ErroringLink), on("interfaces", "linkDiscards", p.DiscardingLink), whole("reachability", "slow", p.Slow.Ref),
		on("interfaces", "linkWasDown", p.FlappingLink), whole("device", "rebooted", p.Rebooted),
	}
}

// listing is the answer that has exactly these troubles. Their order turns on the traffic at the hour of the run.
func listing(troubles []trouble) answer {
	want := answer{`#(issue!="ok")#|#`: len(troubles)}
	for _, t := range troubles {
		row := fmt.Sprintf("#(issue==%q)#|#(device==%q)", t.issue, t.device.Name)
		want[row+".device"], want[row+".item"] = t.device.Name, t.item.Name
	}
	return want
}

// bitsPerSecond is a link's mean traffic, in whatever unit the tenant serves it.
func (t truth) bitsPerSecond(link demo.ComponentEvent, property string, unit demo.Octets) float64 {
	switch polls := t.Polls(link.ID, property, t.from, t.to); unit {
	case demo.OctetCounter:
		first, last := polls[0], polls[len(polls)-1]
		return 8 * (last.Value - first.Value) / last.At.Sub(first.At).Seconds()
	case demo.BitsPerSecond:
		return t.mean(stored{"id": link.ID}, property)
	default:
		return 8 * t.mean(stored{"id": link.ID}, property)
	}
}

// healthQuestions asks about the estate and about Frankfurt; or, where no estate-wide route gives components, about smallSite.
func healthQuestions(devices int, behaviour demo.Behaviour) []healthQuestion {
	type args = servertest.Args
	tenant := demo.New(demo.Options{Devices: devices, Behaviour: behaviour})
	healthy := demo.New(demo.Options{Devices: devices, Behaviour: behaviour, Healthy: true})
	widest, site := "", "Frankfurt"
	if behaviour.SummariesOmitComponents && behaviour.CompanyMetricsDown {
		widest, site = smallSite, smallSite
		for _, each := range []*demo.Tenant{tenant, healthy} {
			all := each.Records("devices")
			ordinal := func(device stored) int {
				name := device["name"].(string)
				n, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
				return n
			}
			slices.SortStableFunc(all, func(a, b stored) int { return ordinal(a) - ordinal(b) })
			for _, device := range all[:smallSiteDevices] {
				each.Put("devices", stored{"id": device["id"], "location": smallSite})
			}
		}
	}
	t := truth{Tenant: tenant, devices: tenant.Records("devices"), from: tenant.Start().Add(-time.Hour), to: tenant.Start()}
	p, speedless := tenant.Planted(), behaviour.Speed == demo.SpeedNowhere

	in := func(site string, given args) args {
		if site != "" {
			given["where"] = "location=" + site
		}
		return given
	}
	troubles := func(area, site string) []trouble {
		all := plantedTroubles(p)
		// A device that sends no SNMP samples is named under each area in which it has components.
		switch area {
		case "interfaces":
			all = append(all, trouble{area: area, issue: "silent", device: p.Unreachable.Ref}, trouble{area: area, issue: "silent", device: p.Silent})
		case "hardware":
			all[1].area = area
		}
		return slices.DeleteFunc(all, func(x trouble) bool {
			return area != "" && x.area != area || site != "" && len(where(t.devices, "id", x.device.ID, "location", site)) == 0 || speedless && x.issue == "saturated"
		})
	}

	sortBy, busiest := "utilisation", answer{
		"#.device":      []string{p.SaturatedLink.Device.Name, p.GrowingLink.Device.Name, p.BusyLink.Device.Name},
		"0.utilisation": t.bitsPerSecond(p.SaturatedLink, demo.OutOctets, behaviour.Octets) / 1e7,
		"2.utilisation": t.bitsPerSecond(p.BusyLink, demo.InOctets, behaviour.Octets) / 1e8,
	}
	if speedless {
		sortBy, busiest = "traffic", answer{"0.device": p.BusyLink.Device.Name, "0.bitsPerSecond": t.bitsPerSecond(p.BusyLink, demo.InOctets, behaviour.Octets)}
	}
	attention := map[string][]string{}
	for _, x := range plantedTroubles(p) {
		attention[x.issue] = nil
	}
	for _, x := range troubles("", site) {
		attention[x.issue] = append(attention[x.issue], strings.TrimSpace(x.device.Name+" "+x.item.Name))
	}
	overview := answer{"devices": len(where(t.devices, "location", site))}
	for issue, names := range attention {
		overview[`attention.#(issue=="`+issue+`")#.name`] = names
	}
	fullest := listing(troubles("storage", widest))
	fullest["1.device"] = p.FillingVolume.Device.Name
	fullest["1.usedPercent"] = slices.Max(t.samples(stored{"id": p.FillingVolume.ID}, demo.UsedPercent))

	return []healthQuestion{
		{question{"What is in trouble?", "check_health", in(widest, args{}), listing(troubles("", widest))}, tenant, speedless},
		{question{"Which links are in trouble?", "check_health", in(widest, args{"area": "interfaces"}), listing(troubles("interfaces", widest))}, tenant, speedless},
		{question{"And at this site?", "check_health", in(site, args{"area": "interfaces"}), listing(troubles("interfaces", site))}, tenant, speedless},
		{question{"Which three links are busiest?", "check_health", in(widest, args{"sortBy": sortBy, "limit": 3}), busiest}, tenant, speedless},
		{question{"What answers ping badly?", "check_health", in(widest, args{"area": "reachability"}), listing(troubles("reachability", widest))}, tenant, false},
		{question{"Which volumes are fullest?", "check_health", in(widest, args{"area": "storage"}), fullest}, tenant, false},
		{question{"Has any hardware failed?", "check_health", in(widest, args{"area": "hardware"}), listing(troubles("hardware", widest))}, tenant, false},
		{question{"How is this site?", "get_overview", in(site, args{}), overview}, tenant, speedless},
		{question{"What is wrong with fra-core-sw-01?", "inspect_device", args{"deviceId": p.DownLink.Device.Name}, answer{
			`health.#(issue!="ok")#.item`: []string{p.DownLink.Name, p.DiscardingLink.Name}, "health.0.issue": "linkDown",
		}}, tenant, speedless},
		{question{"Is anything wrong with a healthy estate?", "check_health", in(widest, args{}), answer{"#": 0}}, healthy, speedless},
	}
}
