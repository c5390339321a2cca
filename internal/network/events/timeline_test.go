package events

import (
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

func TestATimelineHasTheChangesThatMayLieInItsWindowAndScope(t *testing.T) {
	noon := time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)
	judged := &health.Assessment{Window: when.Window{From: noon, To: noon.Add(time.Hour)}, Devices: []*model.Device{{ID: "ours"}}}
	changes := []Change{
		{Text: "before", At: noon.Add(-time.Minute), Devices: []string{"ours"}},
		{Text: "perhaps", At: noon.Add(-time.Hour), Precision: 2 * time.Hour, Devices: []string{"ours"}},
		{Text: "elsewhere", At: noon.Add(time.Minute), Devices: []string{"other"}},
		{Text: "both", At: noon.Add(time.Hour), Devices: []string{"other", "ours"}},
		{Text: "after", At: noon.Add(61 * time.Minute), Devices: []string{"ours"}},
	}
	for whole, want := range map[bool][]string{false: {"both", "perhaps"}, true: {"both", "elsewhere", "perhaps"}} {
		var got []string
		for _, e := range Of(judged, changes, whole).Events {
			got = append(got, e.Change.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("of the whole company %t: got %q, want %q", whole, got, want)
		}
	}
}
