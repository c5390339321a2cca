package tools_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

// askBriefly asks a new server, which Lumics answers only so many requests of devices' own routes before its deadline.
// It gives those that were answered.
func (k *keeping) askBriefly(most int, tool string, args object) (result gjson.Result, answered []string) {
	var mu sync.Mutex
	k.onMetrics.Store(new(func(r *http.Request) {
		mu.Lock()
		own := strings.Contains(r.URL.Path, deviceRoutes)
		stall := own && len(answered) == most
		if own && !stall {
			answered = append(answered, r.URL.String())
		}
		if mu.Unlock(); stall {
			<-r.Context().Done()
		}
	}))
	defer k.onMetrics.Store(nil)
	result = k.server(0, config.Values{"CALL_TIMEOUT_MS": "5000", "MAX_RETRIES": "0"}).JSON(tool, args)
	mu.Lock()
	defer mu.Unlock()
	return result, answered
}

var askedDevices = flag.Int("asked-devices", 60, "the size of the estate that the tests of asking again cover")

func startWithoutEstateRoutes(t *testing.T, devices int) *keeping {
	k := startKeeping(t, demo.Options{Devices: devices, Healthy: true})
	k.tenant.Inject(demo.Fault{Path: "summar|" + companyRoutes, Status: 500})
	// Names are learned once, and are no part of the store.
	k.server(0, config.Values{"STORE_MB": "0"}).JSON("get_overview", nil)
	return k
}

func TestAskingAgainReachesAWholeAnswerAndReadsNothingTwice(t *testing.T) {
	t.Parallel()
	k := startWithoutEstateRoutes(t, *askedDevices)
	sabotage(k.tenant, 5*time.Minute, 3)
	args := fromTo(k.tenant.Start().Add(-2*day), k.tenant.Start().Add(-7*time.Hour))
	want, read := k.server(0, config.Values{"STORE_MB": "0"}).JSON("get_overview", args), map[string]int{}
	for asked := 1; ; asked++ {
		result, answered := k.askBriefly(120, "get_overview", args)
		for _, request := range answered {
			read[request]++
		}
		if result.Get("complete").Bool() {
			if asked == 1 || result.Get("data").Raw != want.Get("data").Raw {
				t.Errorf("at try %d:\n%s\nwant\n%s", asked, result.Raw, want.Raw)
			}
			t.Logf("whole at try %d", asked)
			break
		} else if asked == *askedDevices/5 {
			t.Fatalf("still not whole: %s", result.Raw)
		}
	}
	// On a busy machine, the deadline may fall on replies that are under way.
	twice := 0
	for _, times := range read {
		twice += times - 1
	}
	t.Logf("%d of %d requests were made again", twice, len(read))
	if twice > len(read)/10 {
		t.Fail()
	}
}

func TestAskingAgainAboutNowCoversEveryKindAndLosesNone(t *testing.T) {
	t.Parallel()
	k := startWithoutEstateRoutes(t, *askedDevices)
	unread := func() string {
		k.wait(time.Minute)
		result, _ := k.askBriefly(90, "get_overview", nil)
		if notes := result.Get("notes").Raw; strings.Contains(notes, "Judged on only") || strings.Contains(notes, "could not be read") {
			return notes
		}
		return ""
	}
	servertest.Contains(t, unread(), "Asking again covers more.")
	for asked := 2; unread() != ""; asked++ {
		if asked == *askedDevices/5 {
			t.Fatalf("still not covered: %s", unread())
		}
	}
	if notes := unread(); notes != "" {
		t.Errorf("it was covered, and now: %s", notes)
	}
}

func TestAnEarlierPassSaysItsAgeAndItsProblemsAreBroughtUpToDate(t *testing.T) {
	t.Parallel()
	k := startWithoutEstateRoutes(t, 60)
	start, args := k.tenant.Start(), object{"area": "reachability", "limit": 2}
	var routers []demo.Ref
	for _, device := range k.tenant.Records("devices") {
		if device["deviceType"] == "router" {
			routers = append(routers, deviceRef(device))
		}
	}
	k.tenant.Script(routers[0].ID, demo.NoReply(demo.Span{From: start.Add(-time.Hour)}))
	k.tenant.Script(routers[1].ID, demo.NoReply(demo.Span{From: start.Add(-time.Hour), To: start.Add(40 * time.Minute)}))
	for asked := 1; ; asked++ {
		result, _ := k.askBriefly(80, "check_health", args)
		if notes := result.Get("notes").Raw; !strings.Contains(notes, "Judged on only") {
			if asked == 1 || !strings.Contains(notes, "As read up to") {
				t.Errorf("at try %d: %s", asked, notes)
			}
			break
		} else if k.wait(time.Minute); asked == 12 {
			t.Fatalf("still not covered: %s", notes)
		}
	}

	// Only the devices that were in trouble answer now, and not to a request for the window.
	k.wait(80 * time.Minute)
	k.onMetrics.Store(new(func(r *http.Request) {
		inTrouble := strings.Contains(r.URL.Path, routers[0].ID) || strings.Contains(r.URL.Path, routers[1].ID)
		if strings.Contains(r.URL.Path, deviceRoutes) && (!inTrouble || r.URL.Query().Get("interval") == "minute") {
			<-r.Context().Done()
		}
	}))
	result := k.server(0, config.Values{"CALL_TIMEOUT_MS": "10000", "MAX_RETRIES": "0"}).JSON("check_health", args)
	servertest.HasPaths(t, result, paths{
		"complete": "false", "data.0.device": routers[0].Name, "data.0.issue": "unreachable", "data.1.device": routers[1].Name, "data.1.issue": "wasUnreachable",
	})
	servertest.Contains(t, result.Get("notes").Raw, "As read up to 1 h 2")
}

// BenchmarkAMonthOnDisk makes a schedule's two passes a day, on a clock that jumps. It needs -benchtime 1x -timeout 0.
func BenchmarkAMonthOnDisk(b *testing.B) {
	for b.Loop() {
		k, most := startKeeping(b, demo.Options{Devices: 2000}), int64(0)
		cfg, err := config.Parse(config.Values{"BASE_URL": k.url, "TOKEN": k.tenant.Token(), "CONFIG_DIR": k.folder})
		for pass := 0; pass < 60 && err == nil; pass++ {
			app, _ := cli.Open(cfg, io.Discard, k.tenant.Now)
			companies, _ := app.Env().Estate.Companies(b.Context())
			_, err = watch.Pass{Full: true, Overview: app.Env().KeepOverview, Progress: func(watch.Passed) {}}.Run(b.Context(), cfg, app.Env().Estate, companies)
			app.Close()
			size := store.Size(cfg.ConfigDir.Path(estate.SamplesFolder))
			fmt.Printf("day %.1f: %.0f MB\n", float64(pass)/2, float64(size)/1e6)
			most = max(most, size)
			k.wait(12 * time.Hour)
		}
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(most)/1e6, "MB")
	}
}
