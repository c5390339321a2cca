package naming_test

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
)

var hosts = map[[2]string]bool{
	{"edge-09", "EDGE-09.corp.example."}: true, {"edge-09.corp", "edge-09.corp.example"}: true,
	{"edge-09.a.example", "edge-09.b.example"}: false, {"edge-0", "edge-09.corp"}: false, {"eth0", "eth0.100"}: false, {"10.4", "10.4.2.17"}: false, {"", ""}: false,
}

var interfaces = map[[2]string]bool{
	{"Te1/0/1", "TenGigabitEthernet1/0/1"}: true, {"ten 1/0/1", "TenGigE1/0/1"}: true, {"g0/1", "GigabitEthernet0/1"}: true, {"Po10", "Port-channel10"}: true,
	{"Twe1/1", "TwentyFiveGigE1/1"}: true, {"Et1", "Ethernet1"}: true, {"Vl10", "Vlan10"}: true,
	{"Tw1/1", "TwentyFiveGigE1/1"}: false, {"Te1/0/1", "Te1/0/11"}: false, {"Gi0/1", "Gi0/1.100"}: false, {"Gi0/1", "Te0/1"}: false, {"port1", "Port-channel1"}: false,
}

func TestSpellings(t *testing.T) {
	for pair, want := range hosts {
		if naming.SameHost(pair[0], pair[1]) != want {
			t.Errorf("hosts %q: want %t", pair, want)
		}
	}
	for pair, want := range interfaces {
		if naming.SameInterface(pair[0], pair[1]) != want {
			t.Errorf("interfaces %q: want %t", pair, want)
		}
	}
}

func FuzzSpellings(f *testing.F) {
	for pair := range interfaces {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if naming.SameHost(a, b) != naming.SameHost(b, a) || naming.Interface(naming.Interface(a)) != naming.Interface(a) {
			t.Errorf("%q and %q are read in two ways", a, b)
		}
	})
}
