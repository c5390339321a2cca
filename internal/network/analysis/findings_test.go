package analysis

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

func TestARowCountsItsRepeatsAndDatesTheLast(t *testing.T) {
	repeats := []when.Window{{From: time.Unix(3600, 0)}, {From: time.Unix(7200, 0)}}
	device := Device{Result: stats.Result{Unusual: []stats.Stretch{{Peak: 1}, {Peak: 9, Repeats: repeats}}}}
	rows := device.LargestUnusual(t.Context())
	if len(rows) != 2 || rows[0].Repeats != 2 || !rows[0].LastRepeatAt.Equal(time.Unix(7200, 0)) || rows[1].Kind != "excursion" || !rows[1].LastRepeatAt.IsZero() {
		t.Errorf("got %+v", rows)
	}
}
