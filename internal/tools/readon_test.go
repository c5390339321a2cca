package tools_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const (
	readingOn   = "being read in the background"
	readingDone = "background reading is done"
)

// startCutShort starts a tenant with no estate-wide route, whose last device answers only once stalling is cleared.
func startCutShort(t *testing.T, reading bool, settings config.Values) (_ *servertest.Fixture, stalling *atomic.Bool) {
	t.Helper()
	stalling = new(atomic.Bool)
	var slow atomic.Value
	f := servertest.Start(t, servertest.Options{
		Demo: demo.Options{Devices: 8, Healthy: true}, Reading: reading,
		Settings: config.Values{"CALL_TIMEOUT_MS": "5000", "MAX_RETRIES": "0", "BACKGROUND_RATE": "1000"}.With(settings),
		Before: func(r *http.Request) {
			for stalling.Load() && strings.Contains(r.URL.Path, deviceRoutes+slow.Load().(string)) && r.Context().Err() == nil {
				time.Sleep(5 * time.Millisecond)
			}
		},
	})
	slow.Store(f.Tenant.Records("devices")[7]["id"])
	f.Tenant.Inject(demo.Fault{Path: "summar|" + companyRoutes, Status: 500})
	stalling.Store(true)
	t.Cleanup(func() { stalling.Store(false) })
	return f, stalling
}

func TestWhatADeadlineCutsShortIsReadOnOnce(t *testing.T) {
	t.Parallel()
	f, stalling := startCutShort(t, true, nil)
	args := object{"area": "reachability"}
	for range 2 {
		servertest.Contains(t, f.Text("check_health", args), readingOn, "Ask again in about 1 min")
	}
	stalling.Store(false)
	for patience := time.Now().Add(time.Minute); !strings.Contains(f.Log.String(), readingDone); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(patience) {
			t.Fatalf("the reading did not end: %s", f.Log)
		}
	}
	if whole := f.Text("check_health", args); strings.Contains(whole, readingOn) || strings.Contains(whole, "Judged on only") {
		t.Errorf("asked again: %s", whole)
	}
	if times := strings.Count(f.Log.String(), readingDone); times != 1 || f.Writes() != nil {
		t.Errorf("it was read %d times, with the writes %v", times, f.Writes())
	}
}

func TestNoCallWaitsBehindAPacedRead(t *testing.T) {
	t.Parallel()
	f, stalling := startCutShort(t, true, config.Values{"BACKGROUND_RATE": "0.001", "MAX_CONCURRENCY": "2"})
	args := object{"area": "reachability", "to": f.Now().UnixMilli()}
	servertest.Contains(t, f.Text("check_health", args), readingOn)
	stalling.Store(false)
	time.Sleep(300 * time.Millisecond) // Lets the background reach its second request, which waits for minutes.
	if whole := f.Text("check_health", args); strings.Contains(whole, "Judged") {
		t.Errorf("asked again: %s", whole)
	}
}

func TestNothingIsReadOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		oneOff, refused bool
		settings        config.Values
		tool            string
	}{
		"by a one-off call":  {oneOff: true, tool: "check_health"},
		"after a refusal":    {refused: true, tool: "check_health"},
		"without a store":    {settings: config.Values{"STORE_MB": "0"}, tool: "check_health"},
		"without a budget":   {settings: config.Values{"BACKGROUND_MB": "0"}, tool: "check_health"},
		"that writes a file": {tool: "create_report"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, stalling := startCutShort(t, !c.oneOff, c.settings)
			if c.refused {
				stalling.Store(false)
				f.Tenant.Inject(demo.Fault{Path: deviceRoutes, Status: 403})
			}
			if answer, _ := f.Call(c.tool, nil); strings.Contains(answer, readingOn) {
				t.Error(answer)
			}
		})
	}
}
