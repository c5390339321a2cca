//go:build external

package console_test

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func putSubnet(tenant *demo.Tenant, vrf string) (id string) {
	return tenant.Put("ipsubnets", map[string]any{"network": "10.50.0.0", "cidr": 24, "netmask": "255.255.255.0", "vrf": vrf, "addressCount": 254})
}

func TestNoPageDropsAWarning(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{})
	subnet := putSubnet(tenant, "")
	b := consoletest.Start(t, tenant, nil).Browser()
	b.Open("/subnet?id=" + subnet)
	b.Shows("[aria-label=Facts]", "10.50.0.1, 10.50.0.2, 10.50.0.3")
	b.Shows("[aria-label=Facts]", "was never scanned, so a host may be using an address")
	b.Look("unscanned")
}

func TestADeviceIsOnlyPossibleForAnAddressOfSeveralVRFs(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{})
	tenant.Put("devices", map[string]any{"name": "cust-gw", "ipAddress": "10.50.0.1", "deviceType": "router", "enabled": true})
	for vrf, mac := range map[string]string{"blue": "02:aa:00:00:00:01", "red": "02:aa:00:00:00:02"} {
		tenant.Put("ipaddresses", map[string]any{"ipSubnet": putSubnet(tenant, vrf), "ipAddress": "10.50.0.1", "macAddress": mac})
	}
	tenant.Put("ipaddresses", map[string]any{"ipSubnet": putSubnet(tenant, "green"), "ipAddress": "10.50.0.1", "macAddress": "02:aa:00:00:00:03", "dnsName": "cust-gw.example.com"})
	b := consoletest.Start(t, tenant, nil).Browser()
	const columnOfTheDevice = `document.querySelectorAll("th")[[...document.querySelectorAll("td")].findIndex(td => td.innerText == "cust-gw")].innerText`
	for _, c := range [][2]string{{"03", "Device"}, {"01", "Possible device"}, {"02", "Possible device"}} {
		b.Open("/search?q=02:aa:00:00:00:" + c[0])
		if got := b.Eval(columnOfTheDevice); got != c[1] {
			t.Errorf("for the MAC that ends in %s, it is under %q, want %q", c[0], got, c[1])
		}
	}
	b.Look("possible-device")
	b.Open("/search?q=cust-gw")
	if row := b.Eval(`document.querySelector("tbody tr").innerText`); b.Eval(`/blue|red|green/.test(document.querySelector("tbody tr").innerText)`) != "false" {
		t.Errorf("the device is given a VRF: %s", row)
	}
	b.Open("/device?id=cust-gw")
	b.Shows("main", "only possibly its own")
}
