package wording

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

var roleNames = map[role.Role]string{
	role.TrafficIn: "traffic in", role.TrafficOut: "traffic out", role.ErrorsIn: "errors", role.DiscardsIn: "discards", role.State: "whether links are down",
	role.Loss: "loss and availability", role.RoundTrip: "round trips", role.CPU: "CPU", role.Memory: "memory", role.Uptime: "reboots",
	role.Used: "how full volumes are", role.ResponseTime: "response times", role.Status: "status",
}

var moduleNames = map[string]string{"snmp": "components", "ping": string(role.Pings), "http": string(role.Web)}

// kindName is a kind as the subject of a sentence about what was read.
func kindName(kind role.Kind) string {
	if kind == role.Devices {
		return "CPU, memory, reboots and silence"
	}
	return string(kind)
}

func (r Reader) telemetryNote(n note.Note) string {
	switch n := n.(type) {
	case note.Served:
		return fmt.Sprintf("Lumics keeps averages and peaks by the hour or day, so they are of %s.", r.window(n.Span))
	case note.Unread:
		if n.Read == 0 && n.Cause == "" {
			return fmt.Sprintf("Not judged: %s, of which %s have too many to read at once.", kindName(n.Kind), words.Count(n.Of, "device"))
		} else if n.Read == 0 {
			return fmt.Sprintf("Not judged: %s, which could not be read (%s).", kindName(n.Kind), r.reason(n.Cause))
		}
		again := ""
		if n.Kept && n.Cause == fault.Timeout {
			again = " Asking again covers more."
		}
		return fmt.Sprintf("Judged on only %d of %s, routers, firewalls and switches first: %s, since Lumics did not give them all at once, and each device had to be read by itself.%s", n.Read, words.Count(n.Of, "device"), kindName(n.Kind), again)
	case note.ReadEarlier:
		return fmt.Sprintf("As read up to %s ago: %s of %s. A trouble that began there since may be missing.", words.Span(max(n.Age.Round(time.Minute), time.Minute)), kindName(n.Kind), words.Count(n.Devices, "device"))
	case note.SpansUnread:
		return fmt.Sprintf("Missing: %s in a part of the time.", kindName(n.Kind))
	case note.ReadingOn:
		return fmt.Sprintf("The rest is being read in the background. %s again in about %s for a fuller answer.", r.either("Ask", "Look"), words.Span(n.Wait))
	case note.MetricNamesUnread:
		return fmt.Sprintf("Not judged: %s, since the metric names could not be read (%s).", cmp.Or(moduleNames[n.Module], n.Module), r.reason(n.Cause))
	case note.ModelsUnread:
		return fmt.Sprintf("Not judged: any type of component that only %s, whose models were silent or not yet read, may have.%s", words.Count(n.Devices, "device"), r.either(" Asking again reads more.", ""))
	case note.RecordsUnread:
		return fmt.Sprintf("Missing: the records of %s, with their names, aliases and speeds (%s).", n.Kind, r.reason(n.Cause))
	case note.Unplaced:
		return fmt.Sprintf("Not judged: %d of the %s, which could not be matched to a device.", n.Items, n.Kind)
	case note.NoMetric:
		var missing []string
		for _, lacked := range n.Roles {
			missing = append(missing, roleNames[lacked])
		}
		return fmt.Sprintf("Not judged: %s, for lack of a metric.", cmp.Or(strings.Join(missing, ", "), kindName(n.Kind)))
	case note.UnitInferred:
		if n.Unit.Counter() {
			return "Traffic only grows, so it is read as a counter. Rates over a long time hide bursts."
		}
		return "Read as octets, many links would carry more than their speed, so traffic is read as bits a second."
	case note.UnitUnclear:
		return fmt.Sprintf("Not judged: links' %s, whose values fit more than one unit.", map[bool]string{true: "traffic", false: "errors or discards"}[n.Traffic])
	case note.IrregularPolls:
		return fmt.Sprintf("Polls are irregular here, so a gap of under %s can be missed. A shorter %s sees shorter ones.", words.Span(n.LeastGap), r.either("window", "period"))
	}
	return ""
}
