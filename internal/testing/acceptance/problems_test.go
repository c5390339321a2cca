package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var noteRounds = flag.Int("note-rounds", 12, "how many notes and rules each process of TestNoNoteOrRuleIsLost sets")

func TestNoNoteOrRuleIsLost(t *testing.T) {
	t.Parallel()
	const workers = 2
	tenant := demo.New(demo.Options{Devices: workers * *noteRounds, Healthy: true})
	devices := tenant.Records("devices")
	for _, d := range devices {
		tenant.Script(d["id"].(string), demo.Story{Spikes: []demo.Spike{{Metric: demo.PacketLoss, From: tenant.Start().Add(-time.Hour), Value: 50}}})
		// Apart, so that each is a problem of its own.
		tenant.Put("devices", map[string]any{"id": d["id"], "location": d["id"], "collector": d["id"]})
	}
	m := newMachine(t).signedIn(tenant).with("LUMICS_OUTPUT_FORMAT=json", "LUMICS_READ_ONLY=on")
	ids := gjson.Get(m.lumics(0, "call", "check_health", "--all", "--format", "json"), "..0.data.#.id").Array()
	if len(ids) != len(devices) {
		t.Fatalf("%d problems for %d devices", len(ids), len(devices))
	}
	var mu sync.Mutex
	var kept []string
	var killed int
	var working sync.WaitGroup
	for worker := range workers {
		working.Go(func() {
			random, usual := rand.New(rand.NewPCG(25, uint64(worker))), time.Second
			for i := worker; i < len(devices); i += workers {
				for kind, args := range map[string][]string{
					"note": {"acknowledge", "problemIds=" + ids[i].Str, fmt.Sprintf("note=note-%d.", i)},
					"rule": {"set_rule", "issue=slow", "threshold=300", "deviceIds=" + devices[i]["id"].(string), fmt.Sprintf("reason=rule-%d.", i)},
				} {
					cmd, began := m.command(binary, append([]string{"call"}, args...)...), time.Now()
					if err := cmd.Start(); err != nil {
						t.Error(err)
						return
					}
					doomed := random.IntN(3) == 0
					if doomed {
						time.AfterFunc(time.Duration(random.Int64N(int64(usual))), func() { _ = cmd.Process.Kill() })
					}
					err := cmd.Wait()
					mu.Lock()
					if err == nil {
						kept, usual = append(kept, fmt.Sprintf("%s-%d.", kind, i)), time.Since(began)
					} else if killed++; !doomed {
						t.Errorf("%v: %v", args, err)
					}
					mu.Unlock()
				}
			}
		})
	}
	working.Wait()
	t.Logf("%d were kept, and %d killed", len(kept), killed)
	all := m.lumics(0, "call", "check_health", "show=all", "--all", "--format", "json") + m.lumics(0, "call", "list_rules", "--all", "--format", "json")
	if servertest.Contains(t, all, kept...); strings.Contains(all, "Left out of") {
		t.Errorf("a rule was torn: %s", all)
	}
}

func TestCheckTellsAScriptOfProblemsAndGaps(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{Devices: 10, Healthy: true})
	m := newMachine(t).signedIn(tenant).with("LUMICS_MAX_RETRIES=0")
	digest := []string{"call", "get_overview", "newSince=24h", "--check"}
	m.lumics(0, digest...)
	tenant.Script(tenant.Records("devices")[0]["id"].(string), demo.NoReply(demo.Span{From: tenant.Start().Add(-time.Hour)}))
	id := regexp.MustCompile(`(?m)^(p\w{6})\b`).FindString(m.lumics(3, digest...))
	m.lumics(0, digest[:3]...)
	m.lumics(0, "call", "acknowledge", "problemIds="+id)
	m.lumics(0, digest...)
	tenant.Inject(demo.Fault{Path: "/metrics/", Status: 403})
	m.lumics(4, digest...)
}

func TestWithoutAConfigFolderNothingIsWrittenWhereItRuns(t *testing.T) {
	t.Parallel()
	m := newMachine(t).signedIn(demo.New(demo.Options{Devices: 40})).with("HOME=", "USERPROFILE=")
	servertest.Contains(t, m.lumics(0, "call", "get_overview"), "linkDown", "LUMICS_CONFIG_DIR")
	if files, _ := os.ReadDir(m.home); len(files) > 0 {
		t.Errorf("it wrote %v", files)
	}
}
