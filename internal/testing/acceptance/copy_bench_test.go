package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// distance puts latency before a tenant, and counts round trips: the longest chain of requests of which each began after the last one's reply.
type distance struct {
	tenant *demo.Tenant

	mu              sync.Mutex
	latency         time.Duration
	requests, trips int
}

func (d *distance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	d.requests++
	trip, latency := d.trips+1, d.latency
	d.mu.Unlock()
	time.Sleep(latency)
	d.mu.Lock()
	d.trips = max(d.trips, trip)
	d.mu.Unlock()
	d.tenant.ServeHTTP(w, r)
}

// reset sets the latency, and gives the counts since the last reset.
func (d *distance) reset(latency time.Duration) (requests, trips int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	requests, trips = d.requests, d.trips
	d.latency, d.requests, d.trips = latency, 0, 0
	return requests, trips
}

func atDistance(t testing.TB, options demo.Options) (*machine, *distance) {
	d := &distance{tenant: demo.New(options)}
	server := httptest.NewServer(d)
	t.Cleanup(server.Close)
	return newMachine(t).with("LUMICS_BASE_URL="+server.URL+"/api/v1", "LUMICS_TOKEN="+d.tenant.Token(), "LUMICS_OUTPUT_FORMAT=json", "LUMICS_CONFIG_DIR="+t.TempDir()), d
}

// copyFiles gives the files in the folder of local copies that match a pattern.
func (m *machine) copyFiles(pattern string) (files []string) {
	for _, variable := range m.env {
		if folder, found := strings.CutPrefix(variable, "LUMICS_CONFIG_DIR="); found {
			files, _ = filepath.Glob(filepath.Join(folder, "history", pattern))
		}
	}
	return files
}

// copyMB counts the write-ahead log too.
func (m *machine) copyMB() (size float64) {
	for _, file := range m.copyFiles("*") {
		if info, err := os.Stat(file); err == nil {
			size += float64(info.Size()) / 1e6
		}
	}
	return size
}

// runForPeakMB runs a command to its end. It samples the peak, since the system's own account of a child starts from its parent's memory.
func runForPeakMB(b *testing.B, cmd *exec.Cmd) float64 {
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	var kilobytes float64
	for peak := regexp.MustCompile(`VmHWM:\s*(\d+)`); ; time.Sleep(10 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		found := peak.FindSubmatch(status)
		if found == nil {
			break
		}
		kilobytes, _ = strconv.ParseFloat(string(found[1]), 64)
	}
	if err := cmd.Wait(); err != nil {
		b.Fatal(err, output.String())
	}
	return kilobytes * 1024 / 1e6
}

// measureSync prints what a sync takes.
func measureSync(b *testing.B, m *machine, d *distance, name string) {
	cmd := m.command(binary, "sync")
	d.reset(0)
	start := time.Now()
	peak := runForPeakMB(b, cmd)
	requests, _ := d.reset(0)
	fmt.Printf("%s: %d requests, %.1f s (%.1f s of CPU), %.0f MB; the copy takes %.2f MB\n",
		name, requests, time.Since(start).Seconds(), cpuSeconds(cmd.ProcessState), peak, m.copyMB())
}

func cpuSeconds(ended *os.ProcessState) float64 {
	return (ended.UserTime() + ended.SystemTime()).Seconds()
}

// measured is a call, and the values that its result must have, by path.
type measured struct {
	name, tool string
	args       servertest.Args
	want       map[string]any
}

// measureCall prints what a call takes on a new server, at 1.5 s a request.
func measureCall(b *testing.B, m *machine, d *distance, call measured) {
	cmd := m.command(binary)
	session := connect(b, cmd, "")
	d.reset(1500 * time.Millisecond)
	start := time.Now()
	text := callText(b, session, call.tool, call.args)
	took, peak := time.Since(start), memoryMB(b, cmd.Process.Pid, "VmHWM")
	requests, trips := d.reset(0)
	_ = session.Close()
	fmt.Printf("%s: %d requests, %d round trips, %.1f s (%.1f s of CPU), %.0f MB\n", call.name, requests, trips, took.Seconds(), cpuSeconds(cmd.ProcessState), peak)
	for path, want := range call.want {
		if got := gjson.Get(text, path).String(); got != fmt.Sprint(want) {
			b.Errorf("%s: %s is %q, want %v, in %.1500s", call.name, path, got, want, text)
		}
	}
}

// searches adds records that only the copy can know of in time, and seeks those and a generated device.
func searches(tenant *demo.Tenant) []measured {
	p := tenant.Planted()
	device := tenant.Put("devices", map[string]any{"name": "annex-sw-07", "ipAddress": "10.2.112.62", "deviceType": "switch"})
	address := tenant.Put("ipaddresses", map[string]any{"ipSubnet": p.NearlyFull.ID, "ipAddress": "10.2.112.61", "macAddress": "0a:1b:2c:3d:4e:5f", "state": "used"})
	search := func(name, query, id string) measured {
		return measured{"search by " + name, "search", servertest.Args{"query": query}, map[string]any{"data.0.id": id, "complete": true}}
	}
	return []measured{
		search("name", p.HighCPU.Name, p.HighCPU.ID), search("a name's part", "ANNEX", device),
		search("MAC", "0A1B.2C3D.4E5F", address), search("address", "10.2.112.61", address), search("nothing", "no-such-host", ""),
	}
}

func BenchmarkCopyOf20000Devices(b *testing.B) {
	for b.Loop() {
		m, d := atDistance(b, demo.Options{Devices: 20_000, Addresses: 200_000})
		calls := searches(d.tenant)
		measureSync(b, m, d, "first sync")
		before := m.copyMB()
		measureSync(b, m, d, "sync with no change")
		b.ReportMetric(100*(m.copyMB()/before-1), "%-growth")
		for _, call := range append(calls,
			measured{"search that matches most records", "search", servertest.Args{"query": "client"}, map[string]any{"data.#": 25}},
			measured{"audit_ipam", "audit_ipam", nil, map[string]any{"complete": true, `data.#(kind=="duplicate_mac")#|#`: 1, `data.#(kind=="duplicate_address")#|#`: 1}},
			measured{"audit_inventory", "audit_inventory", servertest.Args{}, map[string]any{"complete": true}},
			measured{"audit_inventory for sites", "audit_inventory", servertest.Args{"kinds": "no_site"}, map[string]any{"total": 1}},
		) {
			measureCall(b, m, d, call)
		}
	}
}

func BenchmarkCopyOf200000Devices(b *testing.B) {
	for b.Loop() {
		m, d := atDistance(b, demo.Options{Devices: demo.MaxDevices})
		calls := searches(d.tenant)
		measureSync(b, m, d, "first sync")
		for _, call := range append(calls[:4],
			measured{"list_devices", "list_devices", nil, map[string]any{"total": demo.MaxDevices + 1, "data.0.name": "ams-acc-sw-01"}},
			measured{"list_devices by a dropped field", "list_devices", servertest.Args{"where": "serialNumber="}, map[string]any{"total": 1, "data.0.name": "annex-sw-07", "complete": true}},
		) {
			measureCall(b, m, d, call)
		}
	}
}
