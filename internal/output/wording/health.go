package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

func (r Reader) healthNote(n note.Note) string {
	switch n := n.(type) {
	case note.Unsettled:
		return fmt.Sprintf("Not fully judged: %s, whose own series failed, came back empty or did not fit in the time. Troubles there may be missing or roughly timed.", words.Some(n.Names, 5))
	case note.NoUptime:
		return fmt.Sprintf("Not judged: reboots of %s, for lack of an uptime reading.", words.Some(n.Names, 5))
	case note.WrongSpeeds:
		return fmt.Sprintf("Not judged: the utilisation of %s, whose traffic is far past the speed. Correct the speed on the device.", words.Some(n.Names, 3))
	case note.NoSpeeds:
		return fmt.Sprintf("Not judged: whether links are saturated, since the speed of %d of %d is unknown.", n.Links, n.Of)
	case note.NoSizes:
		return fmt.Sprintf("Not judged: %s whose size is unknown, or less than what is used.", words.Count(n.Volumes, "volume"))
	case note.ShutUnknown:
		return "No metric says which ports are shut, so one that was shut lately may count as down."
	case note.RecordsAsNow:
		return "Sites, collectors and subnets are as they are now, since Lumics keeps no history of them."
	case note.UptimeWrapped:
		return "Its uptime counter wrapped lately, as it does every 497 days. That is not a reboot."
	case note.NoSubnet:
		return "No IPAM subnet holds its address."
	case note.SeveralVRFs:
		return "Several VRFs hold its address, and a device has no VRF, so each IPAM record is only possibly its own."
	case note.NothingOfKind:
		if n.Item != "" {
			return fmt.Sprintf("Nothing was judged, since no component has the name or alias %q. %s", words.Clip(n.Item, 60), map[bool]string{true: "Check its spelling.", false: "Write * for any text, as in *WAN*."}[strings.Contains(n.Item, "*")])
		}
		return fmt.Sprintf("Not judged: %s, since no device in %s has samples of any.", kindName(n.Kind), r.either("scope", "this choice"))
	case note.Limits:
		var limits []string
		for _, check := range rules.All {
			if slices.Contains(n.Rules, string(check.Issue)) && check.Level > 0 {
				limits = append(limits, check.Measure+" "+amount(check.Level, check)+lasting(check.For))
			}
		}
		return "Limits: " + strings.Join(limits, "; ") + "."
	case note.ShortWindow:
		if n.Used > 0 {
			return fmt.Sprintf("This is of the %s up to the window's end, since less holds too few polls.", words.Span(n.Used))
		}
		return fmt.Sprintf("Not judged: what had no poll in the window, since polls are %s apart. Ask about a longer one.", words.Span(n.Cadence))
	case note.BadReadings:
		return fmt.Sprintf("Left out: %s that cannot be true.", words.Count(n.Count, "reading"))
	}
	return ""
}
