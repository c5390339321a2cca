package tools_test

import (
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func putSubnet(f *servertest.Fixture, cidr, vrf string, addresses ...string) string {
	prefix := netip.MustParsePrefix(cidr)
	id := f.Tenant.Put("ipsubnets", object{"network": prefix.Addr().String(), "cidr": prefix.Bits(), "vrf": vrf})
	for _, address := range addresses {
		f.Tenant.Put("ipaddresses", object{"ipSubnet": id, "ipAddress": address, "state": "used"})
	}
	return id
}

// expectListed checks the values at a gjson path, joined by spaces.
func expectListed(t *testing.T, result gjson.Result, path, want string) {
	t.Helper()
	var got []string
	for _, value := range result.Get(path).Array() {
		got = append(got, value.String())
	}
	if strings.Join(got, " ") != want {
		t.Errorf("%s = %v, want %s, in %s", path, got, want, words.Clip(result.Raw, 1500))
	}
}

func TestFreeIPsSkipWhatIsTaken(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Put("collectors", object{"id": labCollector, "ipAddress": "192.0.2.2"})
	f.Tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": "192.0.2.4", "state": "reserved"})
	f.Tenant.Put("ipsubnets", object{"id": labSubnet, "lastScan": f.Now().Add(-45*24*time.Hour - time.Hour)})
	putSubnet(f, "192.0.2.6/31", "")
	putSubnet(f, "192.0.0.0/22", "", "192.0.2.11")
	putSubnet(f, "192.0.2.0/28", "red", "192.0.2.3")

	const addresses = "data.addresses.#.ipAddress"
	result := f.JSON("find_free_ips", object{"ipSubnetId": labCIDR, "count": 5})
	expectListed(t, result, addresses, "192.0.2.3 192.0.2.5 192.0.2.8 192.0.2.10 192.0.2.12")
	servertest.HasPaths(t, result, paths{"data.free": "247", "data.usable": "254", "complete": "true"})
	servertest.Contains(t, result.Get("notes").Raw, "45 days ago, which is stale", "nested in it: 192.0.2.6/31", "192.0.0.0/22")
	expectListed(t, f.JSON("find_free_ips", object{"ipSubnetId": labCIDR, "count": 2, "contiguous": true}), addresses, "192.0.2.12 192.0.2.13")

	result = f.JSON("find_free_ips", object{"ipSubnetId": labCIDR, "count": 256, "contiguous": true})
	servertest.HasPaths(t, result, paths{"data.addresses.#": "243", "data.addresses.242.ipAddress": "192.0.2.254"})
	servertest.Contains(t, result.Get("notes").Raw, "the longest run has 243")
}

func TestFreeIPsInTheSmallestSubnets(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	cases := map[string][2]string{
		putSubnet(f, "198.51.100.0/30", ""):                   {"198.51.100.1 198.51.100.2", "Only 2 free"},
		putSubnet(f, "198.51.100.4/31", ""):                   {"198.51.100.4 198.51.100.5", "never scanned"},
		putSubnet(f, "198.51.100.6/32", ""):                   {"198.51.100.6", "Only 1 free"},
		putSubnet(f, "198.51.100.7/32", "", "198.51.100.7"):   {"", "No address is free"},
		putSubnet(f, "2001:db8::/126", "", "2001:DB8:0::0:2"): {"2001:db8::3", "Only 1 free"},
	}
	for id, want := range cases {
		result := f.JSON("find_free_ips", object{"ipSubnetId": id, "count": 4})
		expectListed(t, result, "data.addresses.#.ipAddress", want[0])
		servertest.Contains(t, result.Get("notes").Raw, want[1])
	}
}

func TestFreeSubnetsAreAlignedAndPerVRF(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	putSubnet(f, "172.16.0.0/21", "", "172.16.4.9")
	putSubnet(f, "172.16.0.128/25", "")
	putSubnet(f, "172.16.1.0/24", "red")
	f.Tenant.Put("devices", object{"name": "stray", "ipAddress": "172.16.2.7"})
	f.Tenant.Put("ipgroups", object{"name": "Campus", "description": "172.16.0.0/21"})
	for _, c := range []struct {
		args object
		want string
		free int
	}{
		{nil, "172.16.3.0/24 172.16.5.0/24 172.16.6.0/24", 4},
		{object{"within": "Campus"}, "172.16.3.0/24 172.16.5.0/24 172.16.6.0/24", 4},
		{object{"vrf": ""}, "172.16.1.0/24 172.16.3.0/24 172.16.5.0/24", 5},
		{object{"vrf": "RED"}, "172.16.0.0/24 172.16.3.0/24 172.16.4.0/24", 6},
		{object{"prefixLength": 23}, "172.16.6.0/23", 1},
		{object{"within": "172.16.1.0/24"}, "", 0},
	} {
		result := f.JSON("find_free_subnets", withArgs(object{"within": "172.16.0.0/21", "prefixLength": 24, "count": 3}, c.args))
		expectListed(t, result, "data.blocks.#.subnet", c.want)
		servertest.HasPaths(t, result, paths{"data.free": strconv.Itoa(c.free), "complete": "true"})
	}
	servertest.Contains(t, f.Text("find_free_subnets", object{"within": "Campus", "prefixLength": 24, "vrf": "redd"}), "the nearest are: red")
	f.Fails("find_free_subnets", object{"within": "Campus", "prefixLength": 20}, fault.InvalidInput, "from 21 to 32")
	f.Fails("find_free_subnets", object{"within": "Rack", "prefixLength": 24}, fault.InvalidInput, "as a CIDR")
	f.Fails("find_free_subnets", object{"within": "nowhere", "prefixLength": 24}, fault.NotFound, "as a CIDR")
}

func TestNothingIsCalledFreeOnAnUnreadOrCutList(t *testing.T) {
	t.Parallel()
	refuses := func(t *testing.T, f *servertest.Fixture, code fault.Code, phrases ...string) {
		t.Helper()
		f.Fails("find_free_ips", object{"ipSubnetId": labSubnet}, code, phrases...)
		f.Fails("find_free_subnets", object{"within": labCIDR, "prefixLength": 28}, code, phrases...)
	}
	for _, list := range []string{"devices", "collectors", "ipsubnets", "ipaddresses"} {
		t.Run(list, func(t *testing.T) {
			t.Parallel()
			f := startLab(t, servertest.Options{})
			f.Tenant.Inject(demo.Fault{Path: "/" + list + "$", Status: 500})
			refuses(t, f, fault.ServerError)

			f = startLab(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{LimitCeiling: 100}}})
			for n := len(f.Tenant.Records(list)); n < 100 && list != "ipaddresses"; n++ {
				f.Tenant.Put(list, object{"name": "filler", "network": "172.16." + strconv.Itoa(n) + ".0", "cidr": 24})
			}
			if list == "ipaddresses" {
				fillLabSubnet(f, 120, 120)
			}
			refuses(t, f, fault.InvalidResponse, "may be cut")
		})
	}
}

func TestAuditFindsEachKindWorstFirst(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	invalid := f.Tenant.Put("ipsubnets", object{"network": "10.9.0.0", "cidr": 40})
	want := [][2]string{
		{"duplicate_address", p.DuplicateAddress[1].ID}, {"overlap", p.Overlap[1].ID}, {"invalid_subnet", invalid}, {"outside_subnet", p.OutsideSubnet.ID},
		{"duplicate_mac", p.DuplicateMAC[1].ID}, {"nearly_full", p.NearlyFull.ID}, {"missing_device", p.MissingFromIPAM.ID}, {"stale_scan", p.StaleScan.ID},
		{"never_scanned", p.Unscanned.ID}, {"dead_address", p.DeadAddresses[0].ID}, {"dead_address", p.DeadAddresses[1].ID}, {"dead_address", p.DeadAddresses[2].ID},
	}
	result := f.JSON("audit_ipam", nil)
	servertest.HasPaths(t, result, paths{"total": strconv.Itoa(len(want)), "complete": "true"})
	for i, finding := range want {
		row := result.Get("data." + strconv.Itoa(i))
		servertest.HasPaths(t, row, paths{"kind": finding[0]})
		servertest.Contains(t, row.Get("ids").Raw, finding[1])
	}
	expectListed(t, f.JSON("audit_ipam", object{"ipSubnetId": p.Overlap[0].Name}), "data.#.kind", "overlap")
	expectListed(t, f.JSON("audit_ipam", object{"offset": 11}), "data.#.kind", "dead_address")
	servertest.Contains(t, f.Text("audit_ipam", object{"offset": 12}), "past the last")
	f.Fails("audit_ipam", object{"offset": -1}, fault.InvalidInput)
}

func TestAuditAccusesNoDeviceOnAnUnreadList(t *testing.T) {
	t.Parallel()
	for path, missing := range map[string]string{"/ipaddresses$": "Missing: the addresses of", "/devices$": "The devices were not read"} {
		f := servertest.Start(t, servertest.Options{})
		f.Tenant.Inject(demo.Fault{Path: path, Status: 403})
		result := f.JSON("audit_ipam", nil)
		servertest.HasPaths(t, result, paths{"complete": "false", `data.#(kind=="missing_device")`: servertest.Absent, `data.#(kind=="nearly_full").subnet`: f.Tenant.Planted().NearlyFull.Name})
		servertest.Contains(t, result.Get("notes").Raw, missing)
	}
}
