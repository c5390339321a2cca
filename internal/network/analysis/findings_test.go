package analysis

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

func TestARowCountsItsRepeatsAndDatesTheLast(t *testing.T) {
	repeats := []stats.Span{{Start: epoch(3600)}, {Start: epoch(7200)}}
	device := Device{Result: stats.Result{Unusual: []stats.Stretch{{Peak: 1, Kind: stats.Record}, {Peak: 9, Kind: stats.Excursion, Repeats: repeats}}}}
	rows := device.LargestUnusual(t.Context())
	if len(rows) != 2 || rows[0].Repeats != 2 || !rows[0].LastRepeatAt.Equal(time.Unix(7200, 0)) || rows[1].Kind != stats.Record || !rows[1].LastRepeatAt.IsZero() {
		t.Errorf("got %+v", rows)
	}
}
