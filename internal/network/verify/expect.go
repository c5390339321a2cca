package verify

import (
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const reboot = "reboot"

// expectation is something that the work was meant to do.
type expectation struct {
	text   string
	covers func(Difference) bool
}

type expectations []expectation

// expectationsOf reads reboot, DEVICE, DEVICE:reboot and DEVICE:PORT. The word reboot covers none that came well after the work's end.
func expectationsOf(texts []string, end time.Time) (all expectations) {
	rebooted := func(d Difference) bool {
		return d.Issue == rules.Rebooted.Issue && d.Trouble.From.Before(end.Add(leastAfter))
	}
	for _, text := range texts {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		// A port's name may have a colon, and so may a device's name or address.
		device, part, _ := strings.Cut(text, ":")
		isWhole, isDevice, isPart := deviceMatcher(text), deviceMatcher(device), naming.ItemMatcher(part)
		covers := func(d Difference) bool {
			return isWhole(d.Device) || d.Name != "" && strings.TrimSpace(part) != "" && isDevice(d.Device) && isPart(d.Name, d.Alias)
		}
		switch {
		case naming.Same(text, reboot):
			covers = rebooted
		case naming.Same(strings.TrimSpace(part), reboot):
			covers = func(d Difference) bool { return isDevice(d.Device) && rebooted(d) }
		}
		all = append(all, expectation{text, covers})
	}
	return all
}

func deviceMatcher(text string) func(*model.Device) bool {
	text = strings.TrimSpace(text)
	named := naming.ItemMatcher(text)
	return func(d *model.Device) bool { return text != "" && (d.ID == text || named(d.Name, d.Address)) }
}

// excuse marks what was meant. What could not be seen stays unknown, unless its device was disabled for good.
func (all expectations) excuse(differences []Difference) {
	for i, d := range differences {
		open := d.Result == Harm || d.Result == Noted || d.Result == Cleared || d.Result == Unsure && d.Device.Disabled
		if open && slices.ContainsFunc(all, func(e expectation) bool { return e.covers(d) }) {
			differences[i].Result = Expected
		}
	}
}

// unmet gives those that cover no difference: a slip of the name, or work that did not take effect.
func (all expectations) unmet(differences []Difference) (texts []string) {
	for _, e := range all {
		if !slices.ContainsFunc(differences, e.covers) {
			texts = append(texts, e.text)
		}
	}
	return texts
}
