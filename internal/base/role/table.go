package role

import (
	"regexp"
	"strings"
	"sync"
)

const (
	anywhere = ""
	onPing   = "^ping "
	onHTTP   = "^http "
	onVolume = "volume|storage|disk|filesystem|partition|aggr|datastore|lun"
)

var volumeType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + onVolume) })

// IsVolume reports whether an item type's name suggests a disk or a file system.
func IsVolume(itemType string) bool { return volumeType().MatchString(itemType) }

// table has the best name for a role first.
var table = sync.OnceValue(func() []entry {
	return []entry{
		row(TrafficIn, OctetsPerSecond, anywhere, "ifHCInOctets"),
		row(TrafficIn, OctetsPerSecond, anywhere, "ifInOctets|(in|rx)_?(octets|bytes)|(octets|bytes)_?in"),
		row(TrafficIn, BitsPerSecond, anywhere, "(if)?(in|rx)_?(bits|bps)|(bits|bps)_?in"),
		row(TrafficOut, OctetsPerSecond, anywhere, "ifHCOutOctets"),
		row(TrafficOut, OctetsPerSecond, anywhere, "ifOutOctets|(out|tx)_?(octets|bytes)|(octets|bytes)_?out"),
		row(TrafficOut, BitsPerSecond, anywhere, "(if)?(out|tx)_?(bits|bps)|(bits|bps)_?out"),
		row(ErrorsIn, PacketsPerSecond, anywhere, "(if)?(in|rx)_?errors|errors_?in"),
		row(ErrorsOut, PacketsPerSecond, anywhere, "(if)?(out|tx)_?errors|errors_?out"),
		row(DiscardsIn, PacketsPerSecond, anywhere, "(if)?(in|rx)_?(discards|drops)|discards_?in"),
		row(DiscardsOut, PacketsPerSecond, anywhere, "(if)?(out|tx)_?(discards|drops)|discards_?out"),
		row(State, "", anywhere, "(if)?OperStatus"),
		row(AdminState, "", anywhere, "(if)?AdminStatus"),
		row(Speed, MegabitsPerSecond, anywhere, "ifHighSpeed"),
		row(Speed, BitsPerSecond, anywhere, "ifSpeed"),
		row(Loss, Percent, onPing, "(p(ac)?ke?ts?|ping|icmp|percent)?_?(loss|lost)_?(percent(age)?|pct)?"),
		row(RoundTrip, Milliseconds, onPing, "(avg|average|ping|icmp)?_?(rtt|round_?trip(time)?|latency|response_?time)_?(avg|average)?_?(ms)?"),
		row(RoundTrip, Milliseconds, onPing, "time(ms)?|avg"),
		row(ResponseTime, Milliseconds, onHTTP, "(avg|total|http)?_?(response|load)_?time_?(ms)?|latency|time(ms)?"),
		row(StatusCode, "", onHTTP, "(http_?)?(status|response)_?code"),
		row(Used, Percent, onVolume, "(used|usage|utili[sz]ation)_?(percent(age)?|pct)|(percent(age)?|pct)[-_]?used(-capacity)?|dskPercent|utili[sz]ation"),
		row(Used, Blocks, anywhere, "hrStorageUsed"),
		row(Used, Bytes, onVolume, "size-used|used(_?bytes)?|bytes_?used"),
		row(Size, Blocks, anywhere, "hrStorageSize"),
		row(Size, Bytes, onVolume, "size-total|(size|total|capacity)(_?bytes)?"),
		row(BlockSize, Bytes, anywhere, "hrStorageAllocationUnits"),
	}
})

// Groups are those that were seen on a tenant or in the vendor's examples.
var Groups = []string{"Calculated", "Rate", "Integer", "TimeTicks", "OctetString", "aggr-space-attributes", "status"}

// Dictionary gives the names worth trying on a tenant that does not list its own, under each group that could hold them.
func Dictionary(module string, overrides Overrides) (properties []string) {
	add := func(groups, names string) {
		for name := range strings.FieldsSeq(names) {
			for group := range strings.FieldsSeq(groups) {
				properties = append(properties, group+"."+name)
			}
		}
	}
	const numeric = "Calculated Rate Integer"
	for _, given := range overrides {
		if strings.Contains(given.Name, ".") {
			properties = append(properties, given.Name)
		} else {
			add(numeric, given.Name)
		}
	}
	switch module {
	case "snmp":
		add(numeric, `cpu mem ifInOctets ifOutOctets ifHCInOctets ifHCOutOctets ifInErrors ifOutErrors ifInDiscards ifOutDiscards ifInUcastPkts ifOutUcastPkts`)
		add("Calculated Integer", `ifOperStatus ifAdminStatus ifHighSpeed ifSpeed hrStorageUsed hrStorageSize hrStorageAllocationUnits hrProcessorLoad
			usedPercent percentUsed used size dskPercent entPhySensorValue temperature`)
		add("Integer", "statusAvailState ciscoEnvMonFanState ciscoEnvMonSupplyState ciscoEnvMonTemperatureState cefcFRUPowerOperStatus cefcFanTrayOperStatus")
		add("aggr-space-attributes", "size-used size-total")
		add("TimeTicks", "sysUpTime hrSystemUptime")
	default:
		add(numeric, `packetLoss loss lossPercent percentLoss packetsLost rtt avgRtt rttAvg roundTrip roundTripTime latency responseTime time avg jitter available availability statusCode`)
	}
	return append(properties, "status")
}
