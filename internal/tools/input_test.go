package tools_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func inputID(i int) string { return fmt.Sprintf("%024x", i+1) }

// serveList makes the tenant answer a list route with these records.
func serveList(f *servertest.Fixture, route string, records ...string) {
	f.Tenant.Inject(demo.Fault{Method: "GET", Path: route + "/?$", Body: "[" + strings.Join(records, ",") + "]"})
}

func TestAFormMeansTheSameInEveryArgumentAndInWhere(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
		var devices, links []string
		var spellings [][3]string
		now := f.Now()
		for i := range 6 {
			host, ip, port := fmt.Sprintf("edge-%d", i), fmt.Sprintf("10.%d.%d.17", random.IntN(256), i), fmt.Sprintf("%d/0/%d", i, random.IntN(48))
			hosts := []string{host, host + ".corp.example", strings.ToUpper(host) + ".corp.example."}
			ips := []string{ip, ip + "/24", ip + "/32", ip + " 255.255.255.0", "::ffff:" + ip}
			ports := []string{"TenGigabitEthernet" + port, "Te" + port, "ten " + port}
			devices = append(devices, fmt.Sprintf(`{"id":%q,"name":%q,"ipAddress":%q,"updatedAt":%q,"customProperties":[{"customProperty":"x","value":"TAG-%d"}]}`,
				inputID(i), hosts[random.IntN(2)], ip, now.Add(-time.Duration(20*i+1)*time.Hour).UTC().Format(time.RFC3339), i))
			links = append(links, fmt.Sprintf(`{"id":%q,"name":%q,"device":%[1]q}`, inputID(i), ports[random.IntN(2)]))
			f.Tenant.Inject(demo.Fault{Path: "/" + inputID(i) + "$", Body: devices[i]})
			spellings = append(spellings, [3]string{hosts[random.IntN(3)], ips[random.IntN(5)], ports[random.IntN(3)]})
		}
		serveList(f, "/devices", devices...)
		serveList(f, "/component/[^/]+", links...)
		for i, s := range spellings {
			only, first := paths{"total": "1", "data.0.id": inputID(i)}, paths{`data.#(kind=="device").id`: inputID(i)}
			for field, text := range map[string]string{"name": s[0], "ipAddress": s[1]} {
				servertest.HasPaths(t, f.JSON("get_device", object{"deviceId": text}), paths{"data.id": inputID(i)})
				servertest.HasPaths(t, f.JSON("list_devices", object{"where": field + "=" + text}), only)
				servertest.HasPaths(t, f.JSON("list_devices", object{"where": field + "!=" + text}), paths{"total": "5"})
				servertest.HasPaths(t, f.JSON("search", object{"query": text}), first)
			}
			servertest.HasPaths(t, f.JSON("search", object{"query": fmt.Sprint("tag-", i)}), first)
			servertest.HasPaths(t, f.JSON("get_component", object{"componentType": "snmp_common_cpus", "componentId": s[2]}), paths{"data.id": inputID(i)})
			servertest.HasPaths(t, f.JSON("list_components", object{"componentType": "snmp_common_cpus", "where": []string{"name=" + s[2], "device=" + s[0]}}), only)
		}
		for text, want := range map[string]string{"24h": "2", "now-2d": "3", "P3D": "4", "1mo": "6", "12/25/2999": "0"} {
			servertest.HasPaths(t, f.JSON("list_devices", object{"where": "updatedAt>" + text}), paths{"total": want})
		}
		f.Fails("list_devices", object{"where": "updatedAt>recently"}, fault.InvalidInput, "now-3h")
		f.Fails("list_devices", object{"where": "ipAddress=010.4.2.17"}, fault.InvalidInput, "Give 10.4.2.17")
		f.Fails("list_devices", object{"where": "ipAddress=10.4.2.0/24"}, fault.InvalidInput, "ipAddress in 10.4.2.0/24")
	}
}

func TestAShortNameMustFitOneDevice(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
	serveList(f, "/devices", `{"id":"`+inputID(0)+`","name":"edge.a.example"}`, `{"id":"`+inputID(1)+`","name":"edge.b.example"}`)
	f.Fails("get_device", object{"deviceId": "edge"}, fault.Ambiguous, "edge.a.example", "edge.b.example")
	f.Fails("get_device", object{"deviceId": "edge.c.example"}, fault.NotFound)
}

func TestANamedDayIsInTheCompanysZone(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}, Settings: map[string]string{"OUTPUT_FORMAT": "compact"}})
	zone, _ := time.LoadLocation("America/Chicago")
	year, month, day := f.Now().In(zone).Date()
	midnight := func(day int) string { return time.Date(year, month, day, 0, 0, 0, 0, zone).UTC().Format(time.RFC3339) }
	whole := midnight(day-1) + " to " + midnight(day)
	for _, window := range []object{{"lookback": "yesterday"}, {"from": "yesterday", "to": "today", "lookback": 0}, {"from": "yesterday", "to": "yesterday"}} {
		servertest.Contains(t, f.Text("get_overview", window), whole, "America/Chicago")
	}
	servertest.Contains(t, f.Text("list_devices", object{"where": "updatedAt=yesterday"}), whole)
}

func TestUnusedOptionsAreUnset(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	servertest.Contains(t, f.Text("create_ipsubnet", object{"network": "198.51.100.0/24", "cidr": 0, "netmask": "", "toolCallId": "x", "dryRun": true}), "255.255.255.0")
}

func TestOnlyARefusingRouteStepsDownAndItRecovers(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 1100}})
	f.Tenant.Inject(demo.Fault{Path: "/collectors$", Status: 400, Times: 5})
	f.JSON("list_collectors", nil)
	f.Tenant.Inject(demo.Fault{Path: "/devices$", Status: 400, Times: 5})
	servertest.HasPaths(t, f.JSON("list_devices", nil), paths{"total": "1100", "complete": "true"})
}

func TestAReplyNestedTooDeepIsRefused(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
	nested := `[{"id":"a","x":` + strings.Repeat(`{"x":`, 20_000) + "1" + strings.Repeat("}", 20_001) + "]"
	for _, body := range []string{strings.Repeat("[", 10<<20), nested} {
		f.Tenant.Inject(demo.Fault{Path: "/collectors$", Body: body, Times: 1})
		if text := f.Fails("list_collectors", nil, fault.InvalidResponse, "nested more than 64 deep"); strings.Contains(text, "try again") {
			t.Error(text)
		}
	}
	serveList(f, "/collectors", `{"id":"a","name":"\\\"`+strings.Repeat("[", 100)+`"}`)
	servertest.HasPaths(t, f.JSON("list_collectors", nil), paths{"total": "1"})
}

func TestAnAddressWithItsPrefixFindsTheHostAndItsSubnet(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
	serveList(f, "/devices", `{"id":"`+inputID(0)+`","name":"edge","ipAddress":"198.51.100.17"}`)
	subnet := f.Tenant.Put("ipsubnets", object{"network": "198.51.100.0", "netmask": "255.255.255.0", "cidr": 24})
	for _, text := range []string{"198.51.100.17/24", "198.51.100.17/32"} {
		servertest.HasPaths(t, f.JSON("search", object{"query": text}), paths{`data.#(kind=="device").id`: inputID(0), `data.#(kind=="subnet").id`: subnet})
	}
}

func TestAnInterfacesSeriesIsFoundByItsAbbreviation(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}, Settings: map[string]string{"OUTPUT_FORMAT": "compact"}})
	servertest.Contains(t, f.Text("get_device_item_metrics", object{
		"companyId": demo.CompanyID, "deviceId": "dal-core-sw-01", "itemId": "Te1/0/1", "moduleType": "snmp", "properties": demo.InOctets,
	}), "of 1 item", `"TenGigabitEthernet1/0/1"`)
}

func TestSearchTakesAHostAsItIsPasted(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
	serveList(f, "/devices", `{"id":"`+inputID(0)+`","name":"edge-09","ipAddress":"198.51.100.17"}`,
		`{"id":"`+inputID(1)+`","name":"other","ipAddress":"2001:db8::7","description":"See https://wiki.example/other"}`)
	for text, want := range map[string]int{
		"https://198.51.100.17/": 0, "198.51.100.17,": 0, "edge-09:22": 0, "ssh://admin@EDGE-09.corp.example:22": 0,
		"http://[2001:db8::7]:8080/x": 1, "https://wiki.example/other": 1,
	} {
		servertest.HasPaths(t, f.JSON("search", object{"query": text}), paths{"total": "1", "data.0.id": inputID(want)})
	}
	servertest.HasPaths(t, f.JSON("search", object{"query": "198.51.100.10 - 198.51.100.20"}), paths{"data.0.id": inputID(0)})
}

func TestWritesTakeTheSpellingsThatReadsDo(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	for _, network := range []string{"198.51.100.0 255.255.255.128", "198.51.100.0/255.255.255.128", "198.51.100.0 / 25"} {
		servertest.HasPaths(t, f.JSON("create_ipsubnet", object{"network": network, "dryRun": true}), paths{"data.network": "198.51.100.0", "data.cidr": "25"})
	}
	f.Fails("create_ipsubnet", object{"network": "198.51.100.0 255.255.255.128", "cidr": 24}, fault.InvalidInput, "disagree")
	for _, mac := range []string{"0:1a:2b:3:4d:5e", "001a2b-034d5e", "001A2B034D5E", "00 1a 2b 03 4d 5e"} {
		servertest.Contains(t, f.Text("create_ipaddress", object{"ipSubnetId": labCIDR, "ipAddress": "192.0.2.199", "macAddress": mac, "dryRun": true}), "00:1a:2b:03:4d:5e")
	}
}

func TestAThresholdMayHaveAPercentSign(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
	servertest.Contains(t, f.Text("analyze_metric", object{"deviceIds": "dal-core-sw-01", "property": demo.Memory, "threshold": "90%", "chart": false}), `"threshold":90`)
}

func TestARefusedTimeIsQuotedAsItWasWritten(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
	f.Fails("list_devices", object{"where": "updatedAt>soon"}, fault.InvalidInput, `"soon"`)
	f.Fails("list_devices", object{"where": "updatedAt>926"}, fault.InvalidInput, `"926" is not a time`)
}

func TestADevicesMetricsTakeACompany(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}})
	args := object{"companyId": demo.CompanyID, "deviceId": "dal-core-sw-01", "moduleType": "snmp", "properties": demo.Memory}
	servertest.Contains(t, f.Text("get_device_metrics", args), demo.Memory)
}
