package tools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const labARP = `Protocol  Address       Age (min)  Hardware Addr   Type   Interface
Internet  192.0.2.9             0   0011.2233.4409  ARPA   Vlan10
Internet  192.0.2.10            4   0011.2233.4410  ARPA   Vlan10
Internet  192.0.2.11            4   0011.2233.4411  ARPA   Vlan10
Internet  192.0.2.13            -   0011.2233.4413  ARPA   Vlan10
Internet  192.0.2.14            0   Incomplete      ARPA
Internet  198.18.0.1            0   0011.2233.4401  ARPA   Gi0/1
`

// startARPLab records one address that agrees with labARP, one with another MAC, and one that it lacks.
func startARPLab(t *testing.T, options servertest.Options) *servertest.Fixture {
	f := startLab(t, options)
	for ip, mac := range map[string]string{"192.0.2.10": "00-11-22-33-44-10", "192.0.2.11": "AABB.CCDD.EEFF", "192.0.2.12": "0011.2233.4412"} {
		f.Tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": ip, "macAddress": mac, "state": "used"})
	}
	return f
}

func differences(f *servertest.Fixture, args object) string {
	var rows []string
	for _, row := range f.JSON("reconcile_ipam", args).Get("data").Array() {
		rows = append(rows, strings.Join(strings.Fields(row.Get("kind").Str+" "+row.Get("ipAddress").Str+" "+row.Get("macAddress").Str+" "+row.Get("recordedMac").Str), " "))
	}
	return strings.Join(rows, "\n")
}

func TestReconcileFindsEachDifference(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	f := startARPLab(t, servertest.Options{Settings: config.Values{"FILES_DIR": folder, "READ_ONLY": "1"}})
	if err := os.WriteFile(filepath.Join(folder, "arp.txt"), []byte(labARP), 0o600); err != nil {
		t.Fatal(err)
	}
	want := `other_mac 192.0.2.11 00:11:22:33:44:11 aa:bb:cc:dd:ee:ff
not_recorded 192.0.2.13 00:11:22:33:44:13
no_subnet 198.18.0.1 00:11:22:33:44:01
no_mac_recorded 192.0.2.9 00:11:22:33:44:09
not_seen 192.0.2.12 00:11:22:33:44:12`
	for _, args := range []object{{"file": "arp.txt"}, {"text": strings.Repeat(labARP, 40)}, {"text": labARP, "vrf": "default"}} {
		if got := differences(f, args); got != want {
			t.Errorf("got:\n%s", got)
		}
	}
	servertest.Contains(t, f.Text("reconcile_ipam", object{"text": labARP + "192.0.2.15 0011.22", "ipSubnetId": labCIDR}),
		`"complete":false`, "1 as recorded", "0 no_subnet", "1 outside the subnet", "5 read as entries, 1 not understood, 1 incomplete", "one MAC: 8.")

	f.Tenant.Put("ipaddresses", object{"id": labAddress, "macAddress": "00:11:22:33:44:09"})
	if got := differences(f, object{"text": labARP}); strings.Contains(got, "192.0.2.9") {
		t.Errorf("an edit just made is not seen:\n%s", got)
	}
	f.Fails("reconcile_ipam", object{"file": "../arp.txt"}, fault.NotPermitted, "LUMICS_FILES_DIR")
	f.Fails("reconcile_ipam", nil, fault.InvalidInput, "file or text")
	f.Fails("reconcile_ipam", object{"text": "% Invalid input"}, fault.InvalidInput, "No entry")
	f.Fails("reconcile_ipam", object{"text": labARP, "vrf": "absent"}, fault.NotFound, "default")
}

func TestReconcileDoesNotGuess(t *testing.T) {
	t.Parallel()
	f := startARPLab(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Path: "/ipaddresses$", Status: 403})
	if got := differences(f, object{"text": labARP}); got != "no_subnet 198.18.0.1 00:11:22:33:44:01" {
		t.Errorf("with the addresses unread:\n%s", got)
	}
	f.Tenant.ClearFaults()
	f.Tenant.Put("ipsubnets", object{"network": "192.0.2.0", "netmask": "255.255.255.0", "cidr": 24, "vrf": "Blue"})
	servertest.Contains(t, f.Text("reconcile_ipam", object{"text": labARP}), `"complete":false`, "several VRFs", "0 not_recorded")
	servertest.Contains(t, f.Text("reconcile_ipam", object{"text": labARP, "vrf": "blue"}), "4 not_recorded", "0 not_seen")
	servertest.Contains(t, f.Text("reconcile_ipam", object{"text": labARP, "vrf": "default", "ipSubnetId": labCIDR}), "1 not_recorded", "1 not_seen")
}
