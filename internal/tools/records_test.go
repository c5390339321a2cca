package tools_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// The records that startLab adds to the demo tenant.
const (
	labCollector = "aaaaaaaaaaaaaaaaaaaaaa01"
	labDevice    = "aaaaaaaaaaaaaaaaaaaaaa02"
	labCPU       = "aaaaaaaaaaaaaaaaaaaaaa03"
	labGroup     = "aaaaaaaaaaaaaaaaaaaaaa04"
	labRack      = "aaaaaaaaaaaaaaaaaaaaaa05"
	labSubnet    = "aaaaaaaaaaaaaaaaaaaaaa06"
	labAddress   = "aaaaaaaaaaaaaaaaaaaaaa07"
	labSpare     = "aaaaaaaaaaaaaaaaaaaaaa08"
	labRouter    = "aaaaaaaaaaaaaaaaaaaaaa09"
	labProperty  = "aaaaaaaaaaaaaaaaaaaaaa10"
	absentID     = "bbbbbbbbbbbbbbbbbbbbbbbb"

	labPath      = "/companies/" + demo.CompanyID
	labAddresses = labPath + "/ipsubnet/" + labSubnet + "/ipaddresses"
	labCIDR      = "192.0.2.0/24"
	labCPUs      = "snmp_common_cpus"
)

type object = servertest.Args

var openGates = config.Values{"ENABLE_BATCH_UPDATE": "1", "ENABLE_TOKEN_REVOCATION": "1"}

// startLab starts a small tenant with records of known ids, and the gated tools on.
func startLab(t *testing.T, options servertest.Options) *servertest.Fixture {
	t.Helper()
	if options.Demo.Devices == 0 {
		options.Demo.Devices = 5
	}
	options.Settings = openGates.With(options.Settings)
	f := servertest.Start(t, options)
	put := f.Tenant.Put
	put("collectors", object{"id": labCollector, "name": "lab-collector"})
	put("collectors", object{"id": labSpare, "name": "lab-spare", "osConfig": object{"ntpServers": []string{"a"}, "timezone": "UTC"}})
	put("devices", object{"id": labDevice, "name": "lab-switch", "ipAddress": "192.0.2.1", "collector": labCollector, "deviceType": "switch",
		"enabled": true, "priority": 3, "location": "Lab", "modules": object{"ping": object{"module": "ping"}}})
	put("devices", object{"id": labRouter, "name": "lab-router", "ipAddress": "2001:db8::1", "collector": labCollector, "deviceType": "router", "location": "Lab"})
	put(labCPUs, object{"id": labCPU, "name": "lab-cpu", "device": labDevice})
	put("ipgroups", object{"id": labGroup, "name": "Lab", "parent": nil})
	put("ipgroups", object{"id": labRack, "name": "Rack", "parent": labGroup})
	put("ipsubnets", object{"id": labSubnet, "network": "192.0.2.0", "netmask": "255.255.255.0", "cidr": 24, "parent": labRack,
		"customProperties": []object{{"customProperty": labProperty, "value": "kept"}}})
	put("ipaddresses", object{"id": labAddress, "ipSubnet": labSubnet, "ipAddress": "192.0.2.9", "name": "printer", "state": "used"})
	return f
}

func withArgs(args, more object) object {
	merged := object{}
	maps.Copy(merged, args)
	maps.Copy(merged, more)
	return merged
}

func readsOf(f *servertest.Fixture, path string) []demo.Request {
	return slices.DeleteFunc(f.Tenant.Requests(), func(r demo.Request) bool { return r.Method != "GET" || r.Path != path })
}

type paths = servertest.Paths

func TestReadTools(t *testing.T) {
	t.Parallel()
	const whole = "?limit=100000"
	for _, c := range []struct {
		tool   string
		args   object
		target string
		want   paths
	}{
		{"get_me", nil, "/me", paths{"data.email": demo.Username, "data.company.id": demo.CompanyID}},
		{"list_devices", object{"where": []string{"collector=lab-collector"}}, labPath + "/devices" + whole, paths{"total": "2", "data.1.id": labDevice, "data.1.collectorName": "lab-collector"}},
		{"get_device", object{"deviceId": "lab-switch"}, labPath + "/devices/" + labDevice, paths{"data.modules.ping.module": "ping", "data.collectorName": "lab-collector"}},
		{"list_collectors", object{"where": "name~lab-"}, labPath + "/collectors" + whole, paths{"total": "2", "data.0.id": labCollector}},
		{"get_collector", object{"collectorId": labSpare, "fields": []string{"name"}}, labPath + "/collectors/" + labSpare, paths{"data.name": "lab-spare", "data.osConfig": servertest.Absent}},
		{"list_components", object{"componentType": "snmp_common_cpu", "deviceId": "lab-switch"}, labPath + "/component/" + labCPUs + "/", paths{"total": "1", "data.0.id": labCPU, "data.0.deviceName": "lab-switch"}},
		{"get_component", object{"componentType": labCPUs, "componentId": "lab-cpu"}, labPath + "/component/" + labCPUs + "/" + labCPU, paths{"data.id": labCPU}},
		{"list_component_types", object{"where": "id=" + labCPUs}, labPath + "/componenttypes/", paths{"data.0.itemType": "snmp_common_cpu"}},
		{"get_device_definition_components", object{"where": "itemType=snmp_common_cpu"}, "/system/deviceDefinitions/components", paths{"data.0.componentType": labCPUs}},
		{"list_ipsubnets", object{"parent": "rack"}, labPath + "/ipsubnets" + whole, paths{"total": "1", "data.0.parentName": "Rack"}},
		{"get_ipsubnet", object{"ipSubnetId": labCIDR}, labPath + "/ipsubnets/" + labSubnet, paths{"data.cidr": "24"}},
		{"list_ipaddresses", object{"ipSubnetId": labCIDR}, labAddresses + whole, paths{"total": "1", "data.0.id": labAddress}},
		{"get_ipaddress", object{"ipSubnetId": labSubnet, "ipAddressId": "192.0.2.9"}, labAddresses + "/" + labAddress, paths{"data.id": labAddress, "data.name": "printer"}},
		{"list_ipgroups", object{"parent": ""}, labPath + "/ipgroups" + whole, paths{`data.#(name=="Lab").id`: labGroup, `data.#(name=="Rack").id`: servertest.Absent}},
		{"get_ipgroup", object{"ipGroupId": "Rack"}, labPath + "/ipgroups/" + labRack, paths{"data.id": labRack, "data.parentName": "Lab"}},
	} {
		t.Run(c.tool, func(t *testing.T) {
			t.Parallel()
			f := startLab(t, servertest.Options{})
			path, query, _ := strings.Cut(c.target, "?")
			f.Tenant.Inject(demo.Fault{Path: "^" + path + "$", Status: 500})
			f.Fails(c.tool, c.args, fault.ServerError, "not an empty result")
			f.Tenant.ClearFaults()
			f.Tenant.ResetRequests()

			result := f.JSON(c.tool, c.args)
			servertest.HasPaths(t, result, c.want)
			servertest.HasPaths(t, result, paths{"complete": "true"})
			servertest.Contains(t, result.Get("notes").Raw, "Demo data")
			if reads := readsOf(f, path); len(reads) != 1 || reads[0].Query.Encode() != query || len(f.Writes()) > 0 {
				t.Errorf("want one GET %s, got %v", c.target, f.Tenant.Requests())
			}
		})
	}
}

func TestNamesStandForIDs(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	for reference, id := range map[string]string{"LAB-Switch": labDevice, "192.0.2.1": labDevice, strings.ToUpper(labDevice): labDevice, "2001:DB8:0::1": labRouter} {
		servertest.HasPaths(t, f.JSON("get_device", object{"deviceId": " " + reference + " "}), paths{"data.id": id})
	}
	f.Fails("get_device", object{"deviceId": "lab-swich"}, fault.NotFound, "lab-switch")
	f.Fails("get_device", object{"deviceId": absentID}, fault.NotFound)
	f.Fails("get_device", object{"deviceId": "../collectors"}, fault.NotFound)
	f.Fails("list_components", object{"componentType": "snmp_common_cpuz"}, fault.InvalidInput, labCPUs)
	f.Fails("list_devices", object{"filter": "x"}, fault.InvalidInput, "where")
}

func TestAmbiguityListsTheCandidates(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	device := f.Tenant.Put("devices", object{"name": "LAB-SWITCH", "ipAddress": "192.0.2.2"})
	subnet := f.Tenant.Put("ipsubnets", object{"network": "192.0.2.0", "cidr": 24, "vrf": "blue"})
	f.Fails("get_device", object{"deviceId": "lab-switch"}, fault.Ambiguous, labDevice, device, "192.0.2.2")
	f.Fails("delete_device", object{"deviceId": "lab-switch", "confirm": true}, fault.Ambiguous, labDevice, device)
	f.Fails("list_ipaddresses", object{"ipSubnetId": labCIDR}, fault.Ambiguous, labSubnet, subnet, "blue")
	expectWrites(t, f, 0)
}

func TestUnreadableNamesAreANoteUnlessTheAnswerNeedsThem(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Path: "/collectors$", Status: 500})
	servertest.Contains(t, f.Text("list_devices", nil), "collectorName is missing")
	f.Fails("list_devices", object{"where": "collector=lab-collector"}, fault.ServerError)
}
