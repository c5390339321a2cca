package verify

import (
	"math"
	"regexp"

	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

var (
	// polling matches the fields that decide what is polled, and pausing those that maintenance sets.
	polling = regexp.MustCompile(`^(ipAddress|collector|enabled|modules\.[^.]+(\.enabled)?)$`)
	pausing = regexp.MustCompile(`^maintenance(Mode|Type)$`)
)

// records judges the changes to devices' records. One that was made elsewhere and changes what is polled is harm, since
// samples no longer tell of the same thing.
func (p periods) records(changes []drift.Difference, devices []*model.Device) (found []Difference) {
	byID := map[string]*model.Device{}
	for _, d := range devices {
		byID[d.ID] = d
	}
	for _, change := range changes {
		d := byID[change.ID]
		if d == nil {
			d = &model.Device{ID: change.ID, Name: change.Record.Text("name"), Address: change.Record.Text("ipAddress"), Rank: math.MaxInt32}
		}
		// A change is known only to lie between two looks, and the first may be long before the work.
		edited, dated := change.Record.Time("updatedAt")
		if pausing.MatchString(change.Field) || change.Change != history.Removed && dated && edited.Before(p.work.From) && change.Since.Before(p.work.From) {
			continue
		}
		result := Noted
		if change.Through == drift.Elsewhere && (change.Change == history.Removed || polling.MatchString(change.Field)) {
			result = Harm
		}
		found = append(found, Difference{Result: result, Issue: RecordChanged, Item: &model.Item{ID: d.ID, Device: d}, Record: &change})
	}
	return found
}
