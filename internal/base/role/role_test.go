package role

import (
	"strings"
	"testing"
)

func TestMeanings(t *testing.T) {
	overrides, err := ParseOverrides(" Calculated.rx = TrafficIn : Mbps;\r\nlostShare=loss:fraction, Rate.ifInErrors=none,")
	if err != nil {
		t.Fatal(err)
	}
	for asked, want := range map[string]string{
		"snmp x Calculated.ifInOctets": "trafficIn octets/s", "snmp x Counter64.ifHCOutOctets": "trafficOut octets", "snmp x status.ifOperStatus": "state ",
		"ping device Calculated.packetLoss": "loss percent", "http device Calculated.responseTime": "responseTime ms", "snmp snmp_cisco_memorypool Integer.used": " ",
		"snmp snmp_netapp_aggr aggr-space-attributes.size-used": "used bytes", "snmp x Calculated.RX": "trafficIn Mbit/s",
		"ping device Rate.lostShare": "loss fraction", "snmp x Rate.ifInErrors": "none ",
	} {
		parts := strings.Fields(asked)
		if m := Of(parts[0], parts[1], parts[2], overrides); string(m.Role)+" "+string(m.Unit) != want {
			t.Errorf("%s means %v, want %s", asked, m, want)
		}
	}
}

func FuzzParseOverrides(f *testing.F) {
	for _, seed := range []string{"a=loss", "a=loss:ms", "=used", "a", "a=speed:bps,b=state"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		overrides, _ := ParseOverrides(text)
		for _, given := range overrides {
			again, err := ParseOverrides(given.Name + "=" + string(given.Role) + ":" + string(given.Unit))
			if err != nil || again[strings.ToLower(given.Name)] != given {
				t.Errorf("%v reads back as %v, %v", given, again, err)
			}
		}
	})
}
