package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// sideBySide is how many questions the benchmark asks at once, since most of their time is waiting.
const sideBySide = 5

var healthSettings = []struct {
	name      string
	behaviour demo.Behaviour
	variables []string
}{
	{"AsSeen", demo.Behaviour{}, nil},
	{"Otherwise", demo.Otherwise(), nil},
	{"NoComponentSummaries", demo.Behaviour{SummariesOmitComponents: true}, nil},
	{"NoCompanyRoute", demo.Behaviour{CompanyMetricsDown: true}, nil},
	{"Counters", demo.Behaviour{Octets: demo.OctetCounter}, nil},
	{"Barest", demo.Barest(), nil},
	{"BarestAt8", demo.Barest(), []string{"LUMICS_MAX_CONCURRENCY=8"}},
}

// faults are a JSON result's mistakes, with a wrong claim to be complete or not.
func (q healthQuestion) faults(result string) []string {
	wrong := q.mistakes(result)
	if complete := gjson.Get(result, "complete"); !complete.Exists() || complete.Bool() == q.partial {
		wrong = append(wrong, "complete is "+complete.Raw)
	}
	return wrong
}

func TestHealthQuestionsTakeOneCall(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]demo.Behaviour{"AsSeen": {}, "Barest": demo.Barest()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, q := range healthQuestions(smallSiteDevices+5, behaviour) {
				m := newMachine(t).signedIn(q.tenant)
				result := callText(t, connect(t, m.with("LUMICS_OUTPUT_FORMAT=json").command(binary), ""), q.tool, q.args)
				if wrong := q.faults(result); wrong != nil {
					t.Errorf("%s %q\n%s", q.text, wrong, result)
				}
				if size := q.size(t, m); size >= maxMedianChars {
					t.Errorf("%s takes %d characters", q.text, size)
				}
			}
		})
	}
}

// size is the length of the result in the default format.
func (q healthQuestion) size(t testing.TB, m *machine) int {
	session := connect(t, m.command(binary), "")
	defer session.Close()
	return len(callText(t, session, q.tool, q.args))
}

type healthCost struct {
	result      string
	requests    int64
	seconds, mb float64
}

// askCold asks a new server, which knows no metric names yet.
func (q healthQuestion) askCold(b *testing.B, m *machine) healthCost {
	var requests atomic.Int64
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		time.Sleep(liveLatency)
		q.tenant.ServeHTTP(w, r)
	}))
	defer slow.Close()
	cmd := m.with("LUMICS_BASE_URL="+slow.URL+"/api/v1", "LUMICS_TOKEN="+q.tenant.Token(), "LUMICS_OUTPUT_FORMAT=json").command(binary)
	session := connect(b, cmd, "")
	defer session.Close()
	started := time.Now()
	result := callText(b, session, q.tool, q.args)
	return healthCost{result, requests.Load(), time.Since(started).Seconds(), memoryMB(b, cmd.Process.Pid, "VmHWM")}
}

// BenchmarkHealth prints a line for each question, and reports each setting's worst figures.
func BenchmarkHealth(b *testing.B) {
	for _, setting := range healthSettings {
		b.Run(setting.name, func(b *testing.B) {
			for b.Loop() {
				timeHealth(b, healthQuestions(2000, setting.behaviour), setting.variables)
			}
		})
	}
}

func timeHealth(b *testing.B, questions []healthQuestion, variables []string) {
	costs, machines := make([]healthCost, len(questions)), make([]*machine, len(questions))
	var asking sync.WaitGroup
	slots := make(chan struct{}, sideBySide)
	for i, q := range questions {
		machines[i] = newMachine(b).with(variables...)
		slots <- struct{}{}
		asking.Go(func() {
			defer func() { <-slots }()
			costs[i] = q.askCold(b, machines[i])
		})
	}
	asking.Wait()
	figures := map[string]float64{"right": 0}
	for i, q := range questions {
		cost, size, wrong := costs[i], q.size(b, machines[i].signedIn(q.tenant)), q.faults(costs[i].result)
		fmt.Printf("%-42s %5d characters %4d requests %5.1f s %4.0f MB\n", q.text, size, cost.requests, cost.seconds, cost.mb)
		if wrong == nil {
			figures["right"]++
		} else {
			fmt.Printf("\twrong: %.400q\n\tnotes: %s\n", fmt.Sprint(wrong), gjson.Get(cost.result, "notes").Raw)
		}
		for unit, value := range map[string]float64{"most-chars": float64(size), "most-requests": float64(cost.requests), "most-seconds": cost.seconds, "peak-MB": cost.mb} {
			figures[unit] = max(figures[unit], value)
		}
	}
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}
