package events

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// Change is something that was done to the records.
type Change struct {
	// At is when it was done, or with a Precision the earliest that it can have been.
	At        time.Time
	Precision time.Duration
	Text      string
	// Devices are the ids of those that it changed.
	Devices []string
	// Maintenance has, by device, whether it turned maintenance on or off.
	Maintenance map[string]bool
}

// Switches gives, by device and in order, when some changes switched maintenance.
func Switches(changes []Change) map[string][]rules.Switch {
	switches := map[string][]rules.Switch{}
	for _, change := range slices.SortedStableFunc(slices.Values(changes), func(a, b Change) int { return a.At.Compare(b.At) }) {
		for device, on := range change.Maintenance {
			switches[device] = append(switches[device], rules.Switch{At: change.At, Precision: change.Precision, On: on})
		}
	}
	return switches
}
