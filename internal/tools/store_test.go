package tools_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var storeSeeds = flag.Int("store-seeds", 4, "how many seeds TestStoredAnswersEqualLiveOnes runs")

// keeping is a tenant whose clock moves only when told, and a config folder that outlasts its servers.
type keeping struct {
	t           testing.TB
	tenant      *demo.Tenant
	url, folder string
	passed      atomic.Int64
	// onMetrics, if set, is called before each metric request is served.
	onMetrics atomic.Pointer[func(*http.Request)]
}

func startKeeping(t testing.TB, options demo.Options) *keeping {
	k := &keeping{t: t, folder: t.TempDir()}
	options.Now = func() time.Time { return servertest.UsualStart().Add(time.Duration(k.passed.Load())) }
	k.tenant = demo.New(options)
	k.url = servertest.ListenWith(t, k.tenant, func(r *http.Request) {
		if seen := k.onMetrics.Load(); seen != nil && strings.Contains(r.URL.Path, "/metrics/") {
			(*seen)(r)
		}
	})
	return k
}

func (k *keeping) wait(length time.Duration) { k.passed.Add(int64(length)) }

// server is a new one, whose clock is ahead by some time.
func (k *keeping) server(ahead time.Duration, settings config.Values) *servertest.Fixture {
	return servertest.Start(k.t, servertest.Options{
		Tenant: k.tenant, Now: func() time.Time { return k.tenant.Now().Add(ahead) },
		Settings: config.Values{"BASE_URL": k.url, "CONFIG_DIR": k.folder, "BACKGROUND_MB": "0"}.With(settings),
	})
}

// metricRequests gives those that some work makes.
func (k *keeping) metricRequests(work func()) (requests []string) {
	var mu sync.Mutex
	k.onMetrics.Store(new(func(r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, r.URL.String())
	}))
	work()
	k.onMetrics.Store(nil)
	mu.Lock()
	defer mu.Unlock()
	return requests
}

func (k *keeping) chunks() (paths []string) {
	_ = filepath.WalkDir(filepath.Join(k.folder, "samples"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".chunk") {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func fromTo(from, to time.Time) object { return between(demo.Span{From: from, To: to}, "") }

func TestStoredAnswersEqualLiveOnes(t *testing.T) {
	t.Parallel()
	for seed := range *storeSeeds {
		route := agreementRoutes[seed%len(agreementRoutes)]
		t.Run(fmt.Sprintf("%s/seed%d", route.name, seed), func(t *testing.T) {
			t.Parallel()
			route.behaviour.PollEvery, route.behaviour.SamplesLateBy = 5*time.Minute, time.Duration(seed%3)*4*time.Minute
			expectStoredAsLive(t, route.behaviour, uint64(seed))
		})
	}
}

func expectStoredAsLive(t *testing.T, behaviour demo.Behaviour, seed uint64) {
	k := startKeeping(t, demo.Options{Devices: 40, Healthy: true, Seed: seed, Behaviour: behaviour})
	random, start := rand.New(rand.NewPCG(seed, 24)), k.tenant.Start()
	minutes := func(most int) time.Duration { return time.Duration(random.IntN(most)) * time.Minute }
	planted := sabotage(k.tenant, behaviour.PollEvery, seed)
	// Cut off for up to five hours, with a trouble meanwhile that shows only afterwards.
	cutOff := deviceRef(planted.untouched[0])
	gap := demo.Span{From: start.Add(-20*time.Minute - minutes(120)), To: start.Add(minutes(150))}
	k.tenant.Script(cutOff.ID, demo.Story{Gaps: []demo.Span{gap}, Backfilled: gap.To})
	k.tenant.Script(cutOff.ID, demo.NoReply(demo.Span{From: gap.From, To: gap.From.Add(15 * time.Minute)}))
	windows := []object{{"lookback": "1h"}, {"lookback": "24h"}, {"lookback": "7d"}, fromTo(start.Add(-3*time.Hour), start), fromTo(start.Add(-2*day), start.Add(-day))}
	settings := config.Values{"STORE_MB": []string{"1024", "1"}[min(seed/3, 1)]}
	live := k.server(0, config.Values{"STORE_MB": "0"})
	// What a first question learns of names and units is no part of the store.
	live.JSON("get_overview", nil)

	for range 8 {
		tool, args := []string{"get_overview", "check_health", "find_events", "compare_periods", "forecast_capacity"}[random.IntN(5)], windows[random.IntN(len(windows))]
		if tool == "forecast_capacity" {
			args = nil
		}
		mishap := []string{"none", "kill", "damage", "clock ahead", "another server"}[random.IntN(5)]
		params := &mcp.CallToolParams{Name: "lumics_" + tool, Arguments: args}
		var others sync.WaitGroup
		switch mishap {
		case "kill":
			ctx, kill := context.WithCancel(t.Context())
			var left atomic.Int64
			left.Store(random.Int64N(20))
			k.onMetrics.Store(new(func(*http.Request) {
				if left.Add(-1) < 0 {
					kill()
				}
			}))
			_, _ = k.server(0, settings).Session.CallTool(ctx, params)
			kill()
		case "damage":
			for _, path := range k.chunks() {
				if random.IntN(3) == 0 {
					_ = os.Truncate(path, random.Int64N(200))
				}
			}
		case "clock ahead":
			k.server(8*time.Hour, settings).JSON(tool, args)
		case "another server":
			other := k.server(0, settings)
			others.Go(func() { _, _ = other.Session.CallTool(t.Context(), params) })
		}
		for _, later := range []time.Duration{0, minutes([]int{20, 120, 600}[random.IntN(3)])} {
			others.Wait()
			k.wait(later)
			stored, want := k.server(0, settings).JSON(tool, args), live.JSON(tool, args)
			if stored.Get("data").Raw != want.Get("data").Raw || stored.Get("complete").Raw != want.Get("complete").Raw {
				asked, _ := json.Marshal(args)
				t.Fatalf("%s %s at %s, after %s:\nstored %s\nlive   %s", tool, asked, k.tenant.Now(), mishap, stored.Raw, want.Raw)
			}
		}
	}
	if k.chunks() == nil {
		t.Error("nothing was kept")
	}
}

func TestAClosedWindowIsReadOnce(t *testing.T) {
	t.Parallel()
	for _, route := range agreementRoutes {
		t.Run(route.name, func(t *testing.T) {
			t.Parallel()
			k := startKeeping(t, demo.Options{Devices: 40, Behaviour: route.behaviour})
			end := k.tenant.Start().Add(-11 * time.Hour)
			for tool, length := range map[string]time.Duration{"get_overview": day, "find_events": day, "compare_periods": day, "forecast_capacity": 14 * day} {
				args := fromTo(end.Add(-length), end)
				first := k.server(0, nil).JSON(tool, args)
				k.wait(5 * time.Minute)
				for _, request := range k.metricRequests(func() {
					if again := k.server(0, nil).JSON(tool, args); again.Get("data").Raw != first.Get("data").Raw {
						t.Errorf("%s changed from\n%s\nto\n%s", tool, first.Raw, again.Raw)
					}
				}) {
					// A route that failed is tried again.
					if !route.behaviour.CompanyMetricsDown || !strings.Contains(request, "/companies/") {
						t.Errorf("%s asked again for %s", tool, request)
					}
				}
			}
		})
	}
}

func TestAReplyWithNoSamplesIsSoonAskedForAgain(t *testing.T) {
	t.Parallel()
	k := startKeeping(t, demo.Options{Devices: 8, Healthy: true})
	start := k.tenant.Start()
	for _, device := range k.tenant.Records("devices") {
		k.tenant.Script(deviceRef(device).ID, demo.Story{Gaps: []demo.Span{{To: start}}, Backfilled: start.Add(time.Minute)})
	}
	args := fromTo(start.Add(-4*day), start.Add(-3*day))
	servertest.HasPaths(t, k.server(0, nil).JSON("get_overview", args), paths{"data.attention.0.issue": "silent"})
	k.wait(time.Hour)
	servertest.HasPaths(t, k.server(0, nil).JSON("get_overview", args), paths{"data.attention.#": "0"})
}
