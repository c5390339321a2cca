package console

import (
	"html/template"
	"math"
	"regexp"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

// labels has the names in results that do not read well by being split into words.
var labels = map[string]string{
	"ok": "OK", "highCpu": "High CPU", "componentNotOk": "Component fault", "componentWasNotOk": "Earlier fault",
	"collectorNeedsRestart": "Needs restart", "collectorOutdated": "Outdated", "subnetNearlyFull": "Nearly full",
	"ipAddress": "IP address", "macAddress": "MAC address", "dnsName": "DNS name", "vlan": "VLAN", "vrf": "VRF", "ipam": "IPAM", "id": "ID",
	"deviceType": "Type", "subnetDescription": "Description", "lastScanStatus": "Last scan", "uptimeSince": "Up since", "local": "Local time",
	"bitsPerSecond": "Traffic", "roundTripMs": "Round trip", "usedPercent": "Used", "avg": "Average", "max": "Peak", "op": "Action",
	"peersOfItsType": "Peers of its type", "abovePercentOfPeers": "Peers below it", "itemType": "Component type",
	"components": "Components with samples", "item": "Component", "httpDown": "Web check down", "httpSlow": "Web check slow", "http": "Web check", "responseMs": "Response, ms", "maintenanceMode": "In maintenance",
	"parentName": "Group", "collectorName": "Collector", "scanHistory.lastStatus": "Last scan", "loss": "Packet loss",
	"outcome_unknown": "Outcome unknown", "freeGB": "Free", "location": "Site", "usedCount": "In use", "addressCount": "Size", "parent": "Group", "polled": "Devices",
	"inBitsPerSecond": "In", "outBitsPerSecond": "Out", "sumBitsPerSecond": "In and out", "bytesIn": "Moved in", "bytesOut": "Moved out", "alias": "Description",
	"errors": "Errors/s", "discards": "Discards/s", "outageList": "Outages", "rows": "", "counts": "By device", "age": "Age of data", "result": "State", "attention": "To look at",
	"allowanceLeftMinutes": "Minutes of allowance left", "underOwnLimit": "Under your own limit", "reporting": "Polled enough since", "wrongBefore": "Already wrong before",
}

// label words a field's name or a fixed value: linkWasDown is "Link was down".
func label(name string) string {
	if known, found := labels[name]; found || name == "" {
		return known
	}
	return wording.Spaced(name)
}

var tones = map[string]string{
	"good": "ok applied finished pass met up cleared",
	"bad":  "maintenanceOverdue failed refused not_applied gap link fail harm missed down",
	"info": "undoing running stopping scheduled pending change",
	"":     "not_sent abandoned undone unchanged shut inMaintenance ended endedEarly",
}

// tone is the class that colours an issue, outcome or state.
func tone(value string) string {
	if rules.Grave(rules.Issue(value)) {
		return "bad"
	}
	for class, values := range tones {
		if strings.Contains(" "+values+" ", " "+value+" ") {
			return class
		}
	}
	return "warn"
}

// visible shows what is hidden in a text, and a line's end as a mark.
func visible(text string) string {
	return strings.NewReplacer(`\u000d\u000a`, " ↵ ", `\u000a`, " ↵ ", `\u0009`, " ").Replace(words.Visible(text))
}

var commandWord = regexp.MustCompile(`\B--?[a-z][\w-]*|\blumics-(mcp|console)\b`)

// unbroken keeps a line from breaking within a flag or a program's name.
func unbroken(text string) template.HTML {
	return template.HTML(commandWord.ReplaceAllString(template.HTMLEscapeString(text), `<span class="whole">$0</span>`))
}

func figure(value float64) string {
	if value != 0 && math.Abs(value) < 1 {
		return message.NewPrinter(language.English).Sprintf("%.2g", value)
	}
	return message.NewPrinter(language.English).Sprint(number.Decimal(value, number.MaxFractionDigits(1)))
}
