package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// eventQuestion is answered by an event whose device or detail holds some text, at a time.
type eventQuestion struct {
	text     string
	args     servertest.Args
	kind, of string
	at       demo.Span
}

func eventQuestions(p demo.Planted) []eventQuestion {
	type args = servertest.Args
	return []eventQuestion{
		{"What happened in Dallas?", args{"where": "location=Dallas", "lookback": "2d"}, "gap", fmt.Sprint(len(p.Outage.Rebooted), " came back rebooted"), p.Outage.Span},
		{"What happened today?", nil, "loss", p.Lossy.Name, p.Lossy.Span},
		{"What happened this month?", args{"lookback": "30d"}, "spike", p.ShortSpike.Name, p.ShortSpike.Span},
		{"Is a link of lon-acc-sw-01 flapping?", args{"deviceIds": p.FlappingLink.Device.Name, "kinds": "link"}, "link", "down 9 times", p.FlappingLink.Span},
	}
}

func (q eventQuestion) answeredBy(result string) bool {
	for _, row := range gjson.Get(result, "data").Array() {
		near := func(field string, want time.Time) bool {
			return row.Get(field).Time().Sub(want).Abs() <= 10*time.Minute
		}
		if row.Get("kind").Str == q.kind && strings.Contains(row.Raw, q.of) && near("start", q.at.From) && near("end", q.at.To) {
			return true
		}
	}
	return false
}

// BenchmarkEvents prints its figures. Each question gets a new server, so nothing is cached.
func BenchmarkEvents(b *testing.B) {
	for devices, latency := range map[int]time.Duration{2000: liveLatency, 20_000: 0} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			for b.Loop() {
				tenant := demo.New(demo.Options{Devices: devices, Latency: latency, Record: true})
				for _, q := range eventQuestions(tenant.Planted()) {
					tenant.ResetRequests()
					session := connect(b, newMachine(b).signedIn(tenant).with("LUMICS_OUTPUT_FORMAT=json").command(binary), servertest.Modern)
					started := time.Now()
					result := callText(b, session, "find_events", q.args)
					fmt.Printf("| %s | right: %t, complete: %s | %s events | %d characters of JSON | %d requests | %.1f s |\n",
						q.text, q.answeredBy(result), gjson.Get(result, "complete"), gjson.Get(result, "total"), len(result), len(tenant.Requests()), time.Since(started).Seconds())
					if !q.answeredBy(result) {
						b.Error(result)
					}
					_ = session.Close()
				}
			}
		})
	}
}
