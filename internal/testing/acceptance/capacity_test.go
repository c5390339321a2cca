package acceptance

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const maxCapacityRequests = 100

// capacityQuestions name whole tables, so that a healthy item in one is a mistake. An estate too large for links has none in them.
func capacityQuestions(tenant *demo.Tenant, withLinks bool) []question {
	const day = 24 * time.Hour
	type args = servertest.Args
	p, now := tenant.Planted(), tenant.Start()
	mean := func(id, property string, ago, length time.Duration) float64 {
		return truth{Tenant: tenant, from: now.Add(-ago - length), to: now.Add(-ago)}.mean(stored{"id": id}, property)
	}
	// crossing extends the line through the means of the last day and the one before.
	crossing := func(id, property string, threshold float64) time.Time {
		last := mean(id, property, 0, day)
		return now.Add(time.Duration(math.Round(((threshold-last)/(last-mean(id, property, day, day))-0.5)*24)) * time.Hour)
	}
	heading, over := []string{p.NewLeak.Name, p.FillingVolume.Device.Name, p.MemoryLeak.Name}, 2
	if withLinks {
		heading, over = append(heading, p.GrowingLink.Device.Name), 3
	}
	return []question{
		{"What runs out first?", "forecast_capacity", nil, answer{
			"heading.#.device": heading, "heading.0.crossesOn": crossing(p.NewLeak.ID, demo.Memory, 90), "over.#": over,
		}},
		{"Which disks fill up next?", "forecast_capacity", args{"property": "volumes", "threshold": 95}, answer{
			"heading.#.item": []string{p.FillingVolume.Name}, "heading.0.crossesOn": crossing(p.FillingVolume.ID, demo.UsedPercent, 95), "over.#.device": []string{p.FullVolume.Device.Name},
		}},
		{"When does chi-edge-rtr-01 need a bigger link?", "forecast_capacity", args{"property": "links", "deviceIds": p.GrowingLink.Device.Name, "lookback": "30d"}, answer{
			"heading.#.item": []string{p.GrowingLink.Name}, "heading.0.now": mean(p.GrowingLink.ID, demo.InOctets, 0, 6*time.Hour) * 8 / 1e7,
		}},
		{"What is worse than last week?", "compare_periods", args{"lookback": "7d"}, answer{
			fmt.Sprintf("movers.#(device==%q).mean", p.LevelShift.Name): mean(p.LevelShift.ID, demo.CPU, 0, 7*day), "reporting.#.device": []string{p.Silent.Name},
		}},
		{"Whose CPU is up on this day last week?", "compare_periods", args{"property": "cpu", "against": "7d"}, answer{
			"movers.#.device": []string{p.HighCPU.Name, p.LevelShift.Name}, "movers.0.before": mean(p.HighCPU.ID, demo.CPU, 7*day, day),
		}},
		{"Whose memory moved since yesterday?", "compare_periods", args{"property": "memory"}, answer{
			"movers.#.device": []string{p.NewLeak.Name}, "movers.0.change": mean(p.NewLeak.ID, demo.Memory, 0, day) - mean(p.NewLeak.ID, demo.Memory, day, day),
		}},
	}
}

func TestCapacityQuestionsTakeOneCall(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{})
	session := connect(t, newMachine(t).signedIn(tenant).with("LUMICS_OUTPUT_FORMAT=json").command(binary), "")
	for _, q := range capacityQuestions(tenant, true) {
		result := callText(t, session, q.tool, q.args)
		if wrong := q.mistakes(result); wrong != nil || !gjson.Get(result, "complete").Bool() {
			t.Errorf("%s %q\n%s", q.text, wrong, result)
		}
	}
}

// BenchmarkCapacity prints its figures. Each question gets a new server that knows no metric names.
func BenchmarkCapacity(b *testing.B) {
	for _, devices := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			tenant := demo.New(demo.Options{Devices: devices, Latency: liveLatency, Record: true})
			for i, q := range capacityQuestions(tenant, devices == 2000) {
				b.Run(fmt.Sprint(i+1), func(b *testing.B) {
					for b.Loop() {
						timeCapacityQuestion(b, tenant, q)
					}
				})
			}
		})
	}
}

func timeCapacityQuestion(b *testing.B, tenant *demo.Tenant, q question) {
	cmd := newMachine(b).signedIn(tenant).with("LUMICS_OUTPUT_FORMAT=json").command(binary)
	session := connect(b, cmd, servertest.Modern)
	defer session.Close()
	tenant.ResetRequests()
	started := time.Now()
	result := callText(b, session, q.tool, q.args)
	took, requests := time.Since(started), len(tenant.Requests())
	fmt.Printf("| %s | `%s` | %d | %d | %.1f | %.0f MB | complete: %s |\n", q.text, q.tool, len(result), requests, took.Seconds(), memoryMB(b, cmd.Process.Pid, "VmHWM"), gjson.Get(result, "complete"))
	if wrong := q.mistakes(result); wrong != nil || requests > maxCapacityRequests {
		b.Errorf("%s %q\n%s", q.text, wrong, result)
	}
}
