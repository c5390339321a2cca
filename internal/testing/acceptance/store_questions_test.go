package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// storeQuestion is a question about now, and the same about a window that has closed.
type storeQuestion struct {
	tool string
	args servertest.Args
	// check gives the mistakes of a result that has just arrived.
	check  func(result string) []string
	closed question
}

// storeQuestions want links judged at any size.
func storeQuestions(tenant *demo.Tenant) []storeQuestion {
	const day = 24 * time.Hour
	type args = servertest.Args
	p, devices := tenant.Planted(), len(tenant.Records("devices"))
	yesterday := tenant.Start().UTC().Truncate(day).Add(-day)
	from, to := yesterday.Add(2*time.Hour), yesterday.Add(14*time.Hour)
	closed := func(from time.Time, want answer) question {
		return question{args: args{"from": from.Format(time.RFC3339), "to": to.Format(time.RFC3339)}, want: want}
	}
	// The reboot was half an hour before the tenant's start, so it leaves the last hour during a long run.
	troubles := func() []trouble {
		return slices.DeleteFunc(plantedTroubles(p), func(t trouble) bool { return t.issue == "rebooted" && time.Since(tenant.Start()) > 30*time.Minute })
	}
	overview := func(result string) []string {
		want := answer{"devices": devices}
		for _, t := range troubles() {
			path := fmt.Sprintf("attention.#(issue==%q)#.name", t.issue)
			names, _ := want[path].([]string)
			want[path] = append(names, strings.TrimSpace(t.device.Name+" "+t.item.Name))
		}
		return question{want: want}.mistakes(result)
	}
	health := func(result string) []string { return question{want: listing(troubles())}.mistakes(result) }
	events := func(result string) (wrong []string) {
		for kind, device := range map[string]demo.Ref{"loss": p.Lossy.Ref, "spike": p.CPUSpike, "gap": p.Gap, "reboot": p.Rebooted} {
			if !strings.Contains(gjson.Get(result, fmt.Sprintf("data.#(kind==%q)#", kind)).Raw, device.Name) {
				wrong = append(wrong, "no "+kind+" of "+device.Name)
			}
		}
		return wrong
	}
	capacity := capacityQuestions(tenant, true)
	forecast, comparison, report := capacity[0], capacity[3], question{want: answer{"devices": devices}}
	named := func(table, field, name string) string { return fmt.Sprintf("%s#(%s==%q).%[2]s", table, field, name) }
	hot, full, leaking := p.HighCPU.Name, p.FullVolume.Device.Name, p.MemoryLeak.Name

	return []storeQuestion{
		{"get_overview", nil, overview, closed(from, answer{`attention.#(issue=="highCpu").name`: hot, `attention.#(issue=="volumeFull").name`: full + " " + p.FullVolume.Name})},
		{"check_health", nil, health, closed(from, answer{`#(issue=="highCpu").device`: hot, `#(issue=="volumeFull").device`: full})},
		// What lies in yesterday's window depends on the hour of the run, but for the device that is silent throughout.
		{"find_events", args{"lookback": "24h"}, events, closed(from, answer{named("", "device", p.Silent.Name): p.Silent.Name})},
		{forecast.tool, forecast.args, forecast.mistakes, closed(to.Add(-14*day), answer{named("heading.", "device", leaking): leaking})},
		{comparison.tool, comparison.args, comparison.mistakes, closed(from, answer{named("movers.", "device", p.LevelShift.Name): ""})},
		{"create_report", nil, report.mistakes, closed(from, report.want)},
	}
}

func TestStoreQuestionsTakeOneCall(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{})
	session := connect(t, newMachine(t).signedIn(tenant).with("LUMICS_OUTPUT_FORMAT=json", "LUMICS_FILES_DIR="+t.TempDir()).command(binary), "")
	for _, q := range storeQuestions(tenant) {
		result := callText(t, session, q.tool, q.args)
		if wrong := q.check(result); wrong != nil {
			t.Errorf("%s %q\n%s", q.tool, wrong, result)
		}
		result = callText(t, session, q.tool, q.closed.args)
		if wrong := q.closed.mistakes(result); wrong != nil || !gjson.Get(result, "complete").Exists() {
			t.Errorf("%s, of a closed window: %q\n%s", q.tool, wrong, result)
		}
	}
}
