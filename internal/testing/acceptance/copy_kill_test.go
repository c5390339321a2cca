package acceptance

import (
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAKilledSyncLeavesATrueCopy(t *testing.T) {
	t.Parallel()
	killSyncs(t, 60, 6)
}

// More than a thousand devices are written in several transactions.
func BenchmarkKilledSyncs(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(killSyncs(b, 2100, 100)), "true-changes")
	}
}

// killSyncs kills syncs at random moments while two servers use the same copy, and returns how many changes were made meanwhile.
// The first fifth of the kills fall on a copy that no sync has filled.
func killSyncs(t testing.TB, devices, kills int) int {
	m, d := atDistance(t, demo.Options{Devices: devices})
	m = m.with("LUMICS_MAX_OUTPUT_CHARS=1000000")
	d.reset(2 * time.Millisecond)
	random := rand.New(rand.NewPCG(1, 1))
	servers := []*mcp.ClientSession{connect(t, m.command(binary), ""), connect(t, m.command(binary), "")}
	drift := drifter{tenant: d.tenant, devices: d.tenant.Records("devices"), addresses: d.tenant.Records("ipaddresses"), made: map[string]bool{}}

	start := time.Now()
	m.with("LUMICS_CONFIG_DIR="+t.TempDir()).lumics(0, "sync")
	span, filled := time.Since(start), false
	for killed := 0; killed < kills && !t.Failed(); {
		if !filled && killed >= kills/5 {
			m.lumics(0, "sync")
			filled = true
		}
		if filled && len(drift.made) < kills {
			drift.next()
		}
		sync := m.command(binary, "sync")
		if err := sync.Start(); err != nil {
			t.Fatal(err)
		}
		fired := make(chan struct{})
		time.AfterFunc(time.Duration(random.Int64N(int64(span))), func() {
			defer close(fired)
			_ = sync.Process.Kill() // It may have ended.
		})
		turn := random.IntN(2)
		if found := callText(t, servers[turn], "search", servertest.Args{"query": "dal-core-sw-01"}); gjson.Get(found, "data.0.name").Str != "dal-core-sw-01" || troubled(found) {
			t.Errorf("a search gave %.1500s", found)
		}
		// Now and then the sync is left to be the one that finds the changes.
		if random.IntN(3) == 0 {
			drift.check(t, servers[1-turn])
		}
		<-fired
		if err := sync.Wait(); err == nil {
			span = span * 4 / 5
		} else if killed++; sync.ProcessState.ExitCode() > 0 && runtime.GOOS != "windows" {
			t.Errorf("a sync failed by itself: %v", err)
		}
		checkCopyOpens(t, m)
	}
	m.lumics(0, "sync")
	for _, server := range servers {
		if seen := drift.check(t, server); !maps.Equal(seen, drift.made) {
			t.Errorf("the changes seen are %v, and those made %v", slices.Sorted(maps.Keys(seen)), slices.Sorted(maps.Keys(drift.made)))
		}
	}
	return len(drift.made)
}

func troubled(result string) bool {
	return strings.Contains(result, "damaged") || strings.Contains(result, "cannot be used")
}

func checkCopyOpens(t testing.TB, m *machine) {
	if aside := m.copyFiles("*.damaged"); aside != nil {
		t.Errorf("a copy was set aside: %v", aside)
	}
	for _, file := range m.copyFiles("*.db") {
		db, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(10000)")
		if err != nil {
			t.Fatal(err)
		}
		var verdict string
		if err := db.QueryRow("PRAGMA integrity_check").Scan(&verdict); err != nil || verdict != "ok" {
			t.Errorf("the copy is not sound: %s, %v", verdict, err)
		}
		_ = db.Close()
	}
}

// drifter changes a tenant, each record once, and knows what it did.
type drifter struct {
	tenant             *demo.Tenant
	devices, addresses []map[string]any
	// made holds each change as its sort, the record's id, and any field and new value.
	made map[string]bool
}

func (d *drifter) next() {
	n := len(d.made)
	device, address := d.devices[n]["id"].(string), d.addresses[n]["id"].(string)
	value := fmt.Sprint("drift-", n)
	switch n % 5 {
	case 0:
		d.made["changed "+d.tenant.Put("devices", map[string]any{"id": device, "version": value})+" version "+value] = true
	case 1:
		d.tenant.Remove("ipaddresses", address)
		d.made["removed "+address] = true
	case 2:
		d.made["added "+d.tenant.Put("devices", map[string]any{"name": value})] = true
	case 3:
		d.made["changed "+d.tenant.Put("ipaddresses", map[string]any{"id": address, "note": value})+" note "+value] = true
	default:
		d.tenant.Remove("devices", device)
		d.made["removed "+device] = true
	}
}

// check gives the changes that a server reports, each of which must have been made, and be reported once.
func (d *drifter) check(t testing.TB, server *mcp.ClientSession) map[string]bool {
	result := callText(t, server, "diff_inventory", servertest.Args{"limit": 200})
	if !gjson.Valid(result) || troubled(result) {
		t.Errorf("the diff gave %.1500s", result)
	}
	seen := map[string]bool{}
	for _, row := range gjson.Get(result, "data").Array() {
		change := row.Get("change").Str + " " + row.Get("id").Str
		if row.Get("change").Str == "changed" {
			change += " " + row.Get("field").Str + " " + row.Get("after").Str
		}
		if !d.made[change] || seen[change] {
			t.Errorf("a false or repeated change: %s", row.Raw)
		}
		seen[change] = true
	}
	return seen
}
