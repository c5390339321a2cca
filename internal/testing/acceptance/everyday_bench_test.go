package acceptance

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var everydayQuestions = []struct {
	name, tool string
	args       servertest.Args
}{
	{"How is the network?", "get_overview", nil},
	{"What happened in a day?", "find_events", nil},
	{"What is wrong with a device?", "inspect_device", servertest.Args{"deviceId": "fra-fw-01"}},
	{"Who has this MAC?", "search", servertest.Args{"query": "02:4c:18:00:01:08"}},
	{"How many of each type at a site?", "list_devices", servertest.Args{"where": []string{"location=Dallas"}, "groupBy": "deviceType"}},
	{"The busiest ports, in SQL", "query", servertest.Args{"sql": "SELECT device, name, utilisation FROM interfaces ORDER BY 3 DESC LIMIT 10"}},
	{"What runs out first?", "forecast_capacity", nil},
	{"Last month's availability", "get_availability", servertest.Args{"lookback": "last month"}},
	{"The week's report", "create_report", nil},
}

// BenchmarkEveryday prints the table of docs/performance.md. Each question gets a new server, just after a sync.
func BenchmarkEveryday(b *testing.B) {
	for _, devices := range []int{120, 2000, 20_000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			m, synced := newMeter(b, demo.New(demo.Options{Devices: devices})), b.TempDir()
			m.sync(b, synced)
			m.tenant.SetPace(liveLatency, liveBytesPerSecond)
			for b.Loop() {
				for _, q := range everydayQuestions {
					withCopyOf(b, synced, func(folder string) {
						c := m.ask(b, folder, q.tool, q.args)
						fmt.Printf("| %s | %d; %.0f s; %.0f MB | complete: %s\n", q.name, c.requests, c.seconds, c.peak, gjson.Get(c.result, "complete").Raw)
					})
				}
			}
		})
	}
}
