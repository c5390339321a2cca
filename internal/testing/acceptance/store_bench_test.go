package acceptance

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const liveBytesPerSecond = 10e6

var (
	// The tenant and the binary both follow the system's clock, so the time has to pass.
	afterSync  = flag.Duration("after", 15*time.Minute, "how long BenchmarkStore waits between its sync and its first question")
	coldAtOnce = flag.Int("cold-at-once", 3, "how many questions BenchmarkStore asks side by side with nothing stored")
)

// BenchmarkStore prints its figures. It needs -timeout 0.
func BenchmarkStore(b *testing.B) {
	for _, devices := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			b.Run("Cold", func(b *testing.B) {
				for b.Loop() {
					timeUnstored(b, demo.New(demo.Options{Devices: devices, Latency: liveLatency, BytesPerSecond: liveBytesPerSecond}))
				}
			})
			b.Run("Synced", func(b *testing.B) {
				for b.Loop() {
					timeStored(b, demo.New(demo.Options{Devices: devices}))
				}
			})
		})
	}
}

func timeUnstored(b *testing.B, tenant *demo.Tenant) {
	questions := storeQuestions(tenant)
	rows, slots := make([]string, len(questions)), make(chan struct{}, max(*coldAtOnce, 1))
	var asking sync.WaitGroup
	for i, q := range questions {
		slots <- struct{}{}
		asking.Go(func() {
			defer func() { <-slots }()
			cost := newMeter(b, tenant).ask(b, b.TempDir(), q.tool, q.args)
			rows[i] = cost.row(q.tool, q.check(cost.result))
		})
	}
	asking.Wait()
	fmt.Print(costHeading("With nothing stored"), strings.Join(rows, ""))
}

func timeStored(b *testing.B, tenant *demo.Tenant) {
	// What is kept is filed under the tenant's address, so one meter serves every process.
	m, synced := newMeter(b, tenant), b.TempDir()
	m.sync(b, synced)
	ended := time.Now()
	time.Sleep(*afterSync)

	questions := storeQuestions(tenant)
	tenant.SetPace(liveLatency, liveBytesPerSecond)
	fmt.Print(costHeading("After the sync"))
	for _, q := range questions {
		withCopyOf(b, synced, func(folder string) {
			name := fmt.Sprintf("%s, %.1f minutes after", q.tool, time.Since(ended).Minutes())
			cost := m.ask(b, folder, q.tool, q.args)
			fmt.Print(cost.row(name, q.check(cost.result)))
		})
	}

	fmt.Print(costHeading("A closed window"))
	for _, q := range questions {
		withCopyOf(b, synced, func(folder string) {
			tenant.SetPace(liveLatency, liveBytesPerSecond)
			first := m.ask(b, folder, q.tool, q.closed.args)
			fmt.Print(first.row(q.tool, q.closed.mistakes(first.result)))
			tenant.SetPace(0, 0)
			again := m.ask(b, folder, q.tool, q.closed.args)
			fmt.Print(again.row(q.tool+" again, with no latency", q.closed.mistakes(again.result)))
		})
	}
}

// meter stands before a tenant, and counts what passes.
type meter struct {
	tenant *demo.Tenant
	url    string
	// settings are those of each process, besides the usual.
	settings []string
	// counts is replaced for each measurement, so that an earlier one's stragglers do not count.
	counts atomic.Pointer[traffic]
}

type traffic struct{ requests, metricRequests, bytes atomic.Int64 }

func newMeter(b *testing.B, tenant *demo.Tenant) *meter {
	m := &meter{tenant: tenant}
	m.restart()
	server := httptest.NewServer(m)
	b.Cleanup(server.Close)
	m.url = server.URL + "/api/v1"
	return m
}

func (m *meter) restart() *traffic {
	counts := new(traffic)
	m.counts.Store(counts)
	return counts
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	counts := m.counts.Load()
	counts.requests.Add(1)
	if strings.Contains(r.URL.Path, "/metrics/") {
		counts.metricRequests.Add(1)
	}
	m.tenant.ServeHTTP(meteredReply{w, counts}, r)
}

type meteredReply struct {
	http.ResponseWriter
	counts *traffic
}

func (w meteredReply) Write(body []byte) (int, error) {
	w.counts.bytes.Add(int64(len(body)))
	return w.ResponseWriter.Write(body)
}

func (m *meter) machine(b *testing.B, folder string) *machine {
	return newMachine(b).with(m.settings...).with("LUMICS_BASE_URL="+m.url, "LUMICS_TOKEN="+m.tenant.Token(), "LUMICS_OUTPUT_FORMAT=json", "LUMICS_CONFIG_DIR="+folder, "LUMICS_FILES_DIR="+b.TempDir())
}

func (m *meter) sync(b *testing.B, folder string) {
	cmd := m.machine(b, folder).command(binary, "sync", "--full")
	counts, started := m.restart(), time.Now()
	peak := runForPeakMB(b, cmd)
	fmt.Printf("\nsync --full: %d requests (%d for metrics), %.1f MB, %.1f s (%.1f s of CPU), %.0f MB at its peak; samples takes %.1f MB on disk\n",
		counts.requests.Load(), counts.metricRequests.Load(), float64(counts.bytes.Load())/1e6, time.Since(started).Seconds(), cpuSeconds(cmd.ProcessState), peak, folderMB(filepath.Join(folder, "samples")))
}

// answerCost is counted until the answer arrives, but for cpu, which is the whole process's.
type answerCost struct {
	result                   string
	requests, metricRequests int64
	mb, seconds, cpu, peak   float64
}

// ask asks a new server, which has ended when it returns.
func (m *meter) ask(b *testing.B, folder, tool string, args servertest.Args) answerCost {
	cmd := m.machine(b, folder).command(binary)
	counts := m.restart()
	session := connect(b, cmd, servertest.Modern)
	started := time.Now()
	cost := answerCost{result: callText(b, session, tool, args)}
	cost.seconds, cost.peak = time.Since(started).Seconds(), memoryMB(b, cmd.Process.Pid, "VmHWM")
	cost.requests, cost.metricRequests, cost.mb = counts.requests.Load(), counts.metricRequests.Load(), float64(counts.bytes.Load())/1e6
	_ = session.Close()
	cost.cpu = cpuSeconds(cmd.ProcessState)
	if !gjson.Get(cost.result, "complete").Exists() {
		b.Errorf("%s failed: %.1000s", tool, cost.result)
	}
	return cost
}

func costHeading(title string) string {
	return "\n| " + title + " | Requests | For metrics | MB | Seconds | CPU seconds | Peak MB | Complete | Right |\n" + strings.Repeat("|---", 9) + "|\n"
}

// row is followed by the mistakes, and by the notes of an answer that is wrong or incomplete.
func (c answerCost) row(name string, wrong []string) string {
	complete := gjson.Get(c.result, "complete").Bool()
	row := fmt.Sprintf("| %s | %d | %d | %.1f | %.1f | %.1f | %.0f | %t | %t |\n", name, c.requests, c.metricRequests, c.mb, c.seconds, c.cpu, c.peak, complete, wrong == nil)
	if wrong != nil {
		row += fmt.Sprintf("\twrong: %.800s\n", strings.Join(wrong, "; "))
	}
	if wrong != nil || !complete {
		row += fmt.Sprintf("\tnotes: %.1500s\n", gjson.Get(c.result, "notes").Raw)
	}
	return row
}

func folderMB(folder string) (size float64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += float64(info.Size()) / 1e6
		}
		return nil
	})
	return size
}

// withCopyOf lends a copy of a folder, with its modes and its files' times, and removes it at once, since it may be large.
func withCopyOf(b *testing.B, folder string, use func(copied string)) {
	copied := b.TempDir()
	defer os.RemoveAll(copied)
	err := os.CopyFS(copied, os.DirFS(folder))
	if err == nil {
		err = filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			path = copied + strings.TrimPrefix(path, folder)
			return errors.Join(os.Chmod(path, info.Mode()), os.Chtimes(path, time.Time{}, info.ModTime()))
		})
	}
	if err != nil {
		b.Fatal(err)
	}
	use(copied)
}
