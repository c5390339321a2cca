package wording

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// titles are for a reader who does not run the network.
var titles = map[rules.Issue]string{
	rules.Silent.Issue: "Stopped reporting", rules.Unreachable.Issue: "Not answering", rules.ComponentFault.Issue: "Faulty part or service",
	rules.Saturated.Issue: "Link at capacity", rules.Saturated.Brief: "Link full at times", rules.VolumeFull.Issue: "Disk nearly full",
	rules.HighCPU.Issue: "High processor load", rules.HighMemory.Issue: "High memory use", rules.PacketLoss.Issue: "Losing traffic",
	rules.LinkErrors.Issue: "Errors on a link", rules.LinkDiscards.Issue: "Link dropping traffic", rules.Slow.Issue: "Slow to answer",
	rules.WebDown.Issue: "Web check failing", rules.WebSlow.Issue: "Web check slow",
	health.CollectorNeedsRestart: "Collector needs a restart", health.CollectorOutdated: "Collector out of date", health.SubnetNearlyFull: "Few addresses left",
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// Spaced makes words of a name: linkWasDown is "Link was down".
func Spaced(name string) string {
	split := []rune(strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(name, "$1 $2"), "_", " ")))
	return strings.ToUpper(string(split[:min(1, len(split))])) + string(split[min(1, len(split)):])
}

// Title names an issue for a reader who does not run the network.
func Title(issue rules.Issue) string { return cmp.Or(titles[issue], Spaced(string(issue))) }
