package tools_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestACancelledAllocationIsFoundByItsRepeat(t *testing.T) {
	t.Parallel()
	tenant := servertest.NewTenant(demo.Options{Devices: 5, Record: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var posts atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && posts.Load() == 3 && ctx.Err() == nil {
			cancel()
			<-r.Context().Done()
			return
		}
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		tenant.ServeHTTP(w, r)
	}))
	defer api.Close()
	f := startLab(t, servertest.Options{Tenant: tenant, Settings: config.Values{"BASE_URL": api.URL + "/api/v1"}})
	if _, err := f.Session.CallTool(ctx, &mcp.CallToolParams{Name: "lumics_allocate_ips", Arguments: allocating(3)}); err == nil {
		t.Fatal("the call was not cancelled")
	}
	again := f.JSON("allocate_ips", allocating(3))
	servertest.HasPaths(t, again, paths{"data.#.ipAddress": `["192.0.2.2","192.0.2.3","192.0.2.4"]`})
	servertest.Contains(t, again.Get("notes").Raw, "earlier call")
	expectWrites(t, f, 3)
}

func TestARepeatWaitsForALateCreate(t *testing.T) {
	t.Parallel()
	for tool, args := range map[string]object{
		"create_device": {"name": "new", "ipAddress": "192.0.2.5", "collector": labSpare, "deviceType": "switch"}, "allocate_ips": allocating(1),
	} {
		f := startLab(t, servertest.Options{Settings: config.Values{"LATE_WRITE_WAIT_MS": "1500"}})
		f.Tenant.Inject(demo.Fault{Method: "POST", Status: 504, LandsAfter: 700 * time.Millisecond, Times: 1})
		f.Fails(tool, args, fault.NotApplied)
		servertest.Contains(t, f.Text(tool, args), "already done this")
		expectWrites(t, f, 1)
	}
}

func TestATwinThatLandsLaterIsReported(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Method: "POST", Status: 504, Times: 1})
	f.Fails("create_collector", object{"name": "slow"}, fault.NotApplied)
	second := f.JSON("create_collector", object{"name": "slow"}).Get("data.id").Str
	late := f.Tenant.Put("collectors", object{"name": "slow"})
	servertest.Contains(t, f.JSON("list_changes", nil).Get("notes").Raw, "exists twice", second, "Delete the second, "+late)
	servertest.Contains(t, f.JSON("list_changes", nil).Get("data.1.summary").Str, "1 duplicate")
}

func TestOtherWritesDoNotWaitForLostOnes(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	requests := func(location string) int {
		f.Tenant.ResetRequests()
		f.Text("update_device", object{"deviceId": labDevice, "location": location})
		return len(f.Tenant.Requests())
	}
	requests("first")
	usual := requests("second")
	f.Tenant.Inject(demo.Fault{Method: "POST", Status: 502})
	for i := range 25 {
		subnet := f.Tenant.Put("ipsubnets", object{"network": fmt.Sprintf("198.18.%d.0", i), "cidr": 24})
		f.Fails("create_ipaddress", object{"ipSubnetId": subnet, "ipAddress": fmt.Sprintf("198.18.%d.5", i)}, fault.NotApplied)
	}
	if now := requests("third"); now > usual {
		t.Errorf("%d requests, and %d before", now, usual)
	}
}

func TestWritesByNameShareOneList(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Text("update_device", object{"deviceId": "lab-switch", "priority": 4})
	f.Tenant.ResetRequests()
	for priority := range 3 {
		f.Text("update_device", object{"deviceId": "lab-switch", "priority": priority + 5})
	}
	lists := slices.DeleteFunc(f.Tenant.Requests(), func(r demo.Request) bool { return r.Path != labPath+"/devices" })
	if len(lists) != 0 {
		t.Errorf("the devices were listed %d more times", len(lists))
	}
	f.Tenant.Put("devices", object{"id": labDevice, "name": "retired"})
	f.Tenant.Put("devices", object{"id": labRouter, "name": "lab-switch"})
	servertest.HasPaths(t, f.JSON("update_device", object{"deviceId": "lab-switch", "priority": 1}), paths{"data.id": labRouter})
	f.Text("update_device", object{"deviceId": "retired", "name": "lab-switch"})
	f.Fails("update_device", object{"deviceId": "lab-switch", "priority": 2}, fault.Ambiguous)
}

func TestUndoCreatesWithDocumentedFieldsOnly(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Put("collectors", object{"id": labSpare, "user": absentID, "ipAddress": "192.0.2.8", "version": "1.2"})
	servertest.Contains(t, f.Text("undo_change", undoOf(f.JSON("delete_collector", object{"collectorId": labSpare, "confirm": true}))), "Not restored", "user", "ipAddress", "version")
	f.Text("undo_change", undoOf(f.JSON("delete_device", object{"deviceId": labDevice, "confirm": true})))
	writes := expectWrites(t, f, 6)
	for at, want := range map[int]string{1: "company name", 2: "osConfig", 4: "collector company deviceType ipAddress name"} {
		if got := strings.Join(slices.Sorted(maps.Keys(gjson.ParseBytes(writes[at].Body).Map())), " "); got != want {
			t.Errorf("%s %s sent %s, want %s", writes[at].Method, writes[at].Path, got, want)
		}
	}
}

// deleteLargeSubnet returns the arguments that undo it.
func deleteLargeSubnet(f *servertest.Fixture, addresses int) object {
	subnet := f.Tenant.Put("ipsubnets", object{"network": "198.18.0.0", "netmask": "255.255.0.0", "cidr": 16, "usedCount": addresses})
	for i := range addresses {
		f.Tenant.Put("ipaddresses", object{"ipSubnet": subnet, "ipAddress": fmt.Sprintf("198.18.%d.%d", i/250, i%250+1), "state": "used", "name": fmt.Sprint("host-", i)})
	}
	return undoOf(f.JSON("delete_ipsubnet", object{"ipSubnetId": subnet, "confirm": true}))
}

func TestARepeatedUndoIsOneEntryAndALongEchoIsCounted(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	undo := deleteLargeSubnet(f, 250)
	for _, status := range []int{400, 504} {
		f.Tenant.Inject(demo.Fault{Method: "POST", Path: "ipaddresses", Status: status, Skip: 20, Times: 1})
		servertest.HasPaths(t, f.JSON("undo_change", undo), paths{"complete": "false", "data.#": "1"})
	}
	last := f.JSON("undo_change", undo)
	servertest.HasPaths(t, last, paths{"complete": "true", "data.#": "0"})
	servertest.Contains(t, last.Get("notes").Raw, "204 applied", "0 failed")
	servertest.HasPaths(t, f.JSON("list_changes", nil), paths{"data.#.outcome": `["applied","applied"]`, "data.1.undoneBy": last.Get("changeId").Str})
	servertest.HasPaths(t, stored(f, "ipaddresses", `#(ipAddress%"198.18.*")#`), paths{"#": "250"})
	servertest.HasPaths(t, f.JSON("list_changes", object{"offset": 1, "limit": 1}), paths{"total": "2", "data.#.tool": `["lumics_delete_ipsubnet"]`})
	servertest.HasPaths(t, f.JSON("list_changes", object{"where": []string{"steps.op=create"}}), paths{"data.#.tool": `["lumics_undo_change"]`})
}

func TestAnAddressRecordedAnywhereIsNotFree(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	elsewhere := f.Tenant.Put("ipsubnets", object{"network": "198.51.100.0", "cidr": 24})
	f.Tenant.Put("ipaddresses", object{"ipSubnet": elsewhere, "ipAddress": "192.0.2.2"})
	servertest.HasPaths(t, f.JSON("find_free_ips", allocating(1)), paths{"data.addresses.0.ipAddress": "192.0.2.3", "complete": "true"})
	putAddress(f, "192.0.2.3")
	servertest.HasPaths(t, f.JSON("find_free_ips", allocating(1)), paths{"data.addresses.0.ipAddress": "192.0.2.4"})
}

func TestAnUnreadSubnetElsewhereIsSaid(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	elsewhere := f.Tenant.Put("ipsubnets", object{"network": "198.51.100.0", "cidr": 24})
	f.Tenant.Inject(demo.Fault{Method: "GET", Path: elsewhere, Status: 500})
	for tool, complete := range map[string]string{"find_free_ips": "false", "allocate_ips": "true"} {
		result := f.JSON(tool, allocating(1))
		servertest.HasPaths(t, result, paths{"complete": complete})
		servertest.Contains(t, result.Get("notes").Raw, "other subnets were not read")
	}
}

func TestAResultSaysWhatItsFieldsDoNot(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	servertest.Contains(t, f.Text("create_ipaddress", object{"ipSubnetId": labCIDR, "ipAddress": "192.0.2.255"}), "broadcast address")
	servertest.Contains(t, f.Text("update_ipaddress", object{"ipSubnetId": labCIDR, "ipAddressId": labAddress, "ipAddress": "192.0.2.0"}), "network address")
	servertest.Contains(t, f.Text("update_ipsubnet", object{"ipSubnetId": labCIDR, "parent": ""}), "moves the subnet", "top level")
	servertest.Contains(t, f.Text("update_device", object{"deviceId": labDevice, "maintenanceMode": true}), "Polling stops")
}

// BenchmarkLargeUndo gives the cost of undoing the delete of a subnet, asking again until it is done.
func BenchmarkLargeUndo(b *testing.B) {
	for _, addresses := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(addresses), func(b *testing.B) {
			calls := 0
			for b.Loop() {
				b.StopTimer()
				f := servertest.Start(b, servertest.Options{Tenant: servertest.NewTenant(demo.Options{Devices: 5}), Settings: config.Values{"LOG_LEVEL": "error"}})
				undo := deleteLargeSubnet(f, addresses)
				b.StartTimer()
				for calls = 1; !f.JSON("undo_change", undo).Get("complete").Bool(); calls++ {
				}
				b.StopTimer()
				servertest.HasPaths(b, stored(f, "ipaddresses", `#(ipAddress%"198.18.*")#`), paths{"#": fmt.Sprint(addresses)})
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*addresses), "µs/address")
			b.ReportMetric(float64(calls), "calls")
		})
	}
}

// BenchmarkFullJournal gives the median time of a call on a journal of 50 changes and on one of 5,000.
// The two take turns, so that other work on the machine slows both alike.
func BenchmarkFullJournal(b *testing.B) {
	sizes, written := []int{50, 5000}, 0
	write := func(f *servertest.Fixture) {
		written++
		f.Text("update_device", object{"deviceId": f.Tenant.Records("devices")[0]["id"], "location": fmt.Sprint(written)})
	}
	servers := map[int]*servertest.Fixture{}
	for _, size := range sizes {
		servers[size] = servertest.Start(b, servertest.Options{Tenant: servertest.NewTenant(demo.Options{Devices: 5}), Settings: config.Values{"LOG_LEVEL": "error"}})
		for range size {
			write(servers[size])
		}
	}
	compare := func(name string, call func(*servertest.Fixture)) {
		b.Run(name, func(b *testing.B) {
			took := map[int][]time.Duration{}
			for b.Loop() {
				for _, size := range sizes {
					started := time.Now()
					call(servers[size])
					took[size] = append(took[size], time.Since(started))
				}
			}
			for size, times := range took {
				slices.Sort(times)
				b.ReportMetric(times[len(times)/2].Seconds()*1000, fmt.Sprint("ms-at-", size))
			}
		})
	}
	compare("page", func(f *servertest.Fixture) { f.Text("list_changes", object{"limit": 50}) })
	compare("where", func(f *servertest.Fixture) {
		f.Text("list_changes", object{"limit": 50, "where": []string{"outcome=applied"}})
	})
	compare("open", func(f *servertest.Fixture) { f.Text("list_changes", object{"where": []string{"open=true"}}) })
	compare("write", write)
}
