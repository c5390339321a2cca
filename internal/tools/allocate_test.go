package tools_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const demoTokenLife = time.Hour

func allocating(count int) object { return object{"ipSubnetId": labCIDR, "count": count} }

func TestAllocate(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Text("list_ipaddresses", object{"ipSubnetId": labCIDR})
	f.Tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": "192.0.2.3"})
	servertest.HasPaths(t, f.JSON("allocate_ips", withArgs(allocating(2), object{"dryRun": true})), paths{"data.#.ipAddress": `["192.0.2.2","192.0.2.4"]`})
	f.Fails("allocate_ips", allocating(256), fault.Conflict, "only 251 free")
	f.Tenant.Inject(demo.Fault{Path: "/devices$", Status: 500, Times: 1})
	f.Fails("allocate_ips", allocating(1), fault.ServerError, "nothing can be called free")
	expectWrites(t, f, 0)

	servertest.HasPaths(t, f.JSON("allocate_ips", withArgs(allocating(2), object{"contiguous": true, "name": "web"})), paths{"data.#.ipAddress": `["192.0.2.4","192.0.2.5"]`, "complete": "true"})
	servertest.HasPaths(t, stored(f, "ipaddresses", `#(ipAddress=="192.0.2.5")`), paths{"name": "web", "state": "reserved"})
	servertest.HasPaths(t, f.JSON("allocate_ips", object{"ipSubnetId": labCIDR}), paths{"data.#.ipAddress": `["192.0.2.2"]`})
}

func TestServersOnOneMachineNeverShareAnAddress(t *testing.T) {
	t.Parallel()
	f, join := sharedLab(t, servertest.Options{Demo: demo.Options{Latency: time.Millisecond}})
	results := make([][]string, 6)
	var servers sync.WaitGroup
	for i := range results {
		server := join(nil)
		servers.Go(func() {
			for _, addr := range server.JSON("allocate_ips", allocating(3)).Get("data.#.ipAddress").Array() {
				results[i] = append(results[i], addr.Str)
			}
		})
	}
	servers.Wait()
	if distinct := slices.Compact(slices.Sorted(slices.Values(slices.Concat(results...)))); len(distinct) != 18 {
		t.Errorf("handed out %v", results)
	}
	expectWrites(t, f, 18)
}

func TestAnAddressTakenElsewhereIsGivenUp(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]demo.Behaviour{"duplicates accepted": {}, "refused": {RefuseDuplicateAddress: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tenant := servertest.NewTenant(demo.Options{Devices: 5, Behaviour: behaviour})
			rival := sync.OnceValue(func() string {
				return tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": "192.0.2.2", "state": "reserved"})
			})
			racing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					rival()
				}
				tenant.ServeHTTP(w, r)
			}))
			defer racing.Close()
			f := startLab(t, servertest.Options{Tenant: tenant, Settings: config.Values{"BASE_URL": racing.URL + "/api/v1"}})
			result := f.JSON("allocate_ips", allocating(2))
			servertest.HasPaths(t, result, paths{"data.#.ipAddress": `["192.0.2.3","192.0.2.4"]`, "complete": "true"})
			f.Text("undo_change", undoOf(result))
			left := stored(f, "ipaddresses", `#(ipSubnet=="`+labSubnet+`")#`)
			servertest.HasPaths(t, left, paths{"#": "2", `#(ipAddress=="192.0.2.2").id`: rival()})
		})
	}
}

func TestAPartialAllocationSaysWhatIsReserved(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{Settings: config.Values{"MAX_CONCURRENCY": "1"}})
	f.Tenant.Inject(demo.Fault{Method: "POST", Status: 504, Skip: 2, Times: 1})
	result := f.JSON("allocate_ips", allocating(6))
	servertest.HasPaths(t, result, paths{"data.#.ipAddress": `["192.0.2.2","192.0.2.3","192.0.2.5"]`, "complete": "false"})
	servertest.Contains(t, result.Get("notes").Raw, "Only 3 of the 6", "does not show it for 192.0.2.4", "Not applied: 192.0.2.6, 192.0.2.7")
	// The lost write of .4 may still land.
	servertest.HasPaths(t, f.JSON("allocate_ips", allocating(1)), paths{"data.0.ipAddress": "192.0.2.6"})
}

func TestARepeatedAllocationFindsTheFirst(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Method: "POST", Drop: true, AfterApply: true, Times: 2})
	failReadsAfterAWrite(f, "ipaddresses$")
	f.Fails("allocate_ips", allocating(2), fault.OutcomeUnknown, "192.0.2.2, 192.0.2.3")
	f.Tenant.ClearFaults()
	servertest.HasPaths(t, f.JSON("allocate_ips", allocating(2)), paths{"data.#.ipAddress": `["192.0.2.2","192.0.2.3"]`})
	expectWrites(t, f, 2)
	servertest.HasPaths(t, f.JSON("allocate_ips", allocating(2)), paths{"data.#.ipAddress": `["192.0.2.4","192.0.2.5"]`})
}

// partlyAllocated reserves 192.0.2.2 and loses the write of 192.0.2.3.
func partlyAllocated(t *testing.T) (*servertest.Fixture, object) {
	t.Helper()
	f := startLab(t, servertest.Options{Settings: config.Values{"MAX_CONCURRENCY": "1"}})
	f.Tenant.Inject(demo.Fault{Method: "POST", Status: 504, Skip: 1, Times: 1})
	return f, undoOf(f.JSON("allocate_ips", allocating(2)))
}

func putAddress(f *servertest.Fixture, ip string) string {
	return f.Tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": ip, "state": "reserved"})
}

func TestAnAddressThatWasHandedOutIsNotHandedOutAgain(t *testing.T) {
	t.Parallel()
	f, _ := partlyAllocated(t)
	putAddress(f, "192.0.2.3")
	servertest.HasPaths(t, f.JSON("allocate_ips", allocating(2)), paths{"data.#.ipAddress": `["192.0.2.4","192.0.2.5"]`})
	f.Fails("create_ipaddress", object{"ipSubnetId": labCIDR, "ipAddress": "192.0.2.4"}, fault.Conflict, "already exists")
}

func TestARepeatedAllocationChecksTheFirstInLumics(t *testing.T) {
	t.Parallel()
	untold := func() *servertest.Fixture {
		f := startLab(t, servertest.Options{})
		f.Tenant.Inject(demo.Fault{Method: "POST", Drop: true, AfterApply: true, Times: 1})
		failReadsAfterAWrite(f, "ipaddresses$")
		f.Fails("allocate_ips", allocating(1), fault.OutcomeUnknown)
		f.Tenant.ClearFaults()
		f.Text("list_changes", nil)
		return f
	}
	f := untold()
	f.Tenant.Put("ipaddresses", object{"id": stored(f, "ipaddresses", `#(ipAddress=="192.0.2.2").id`).Str, "ipAddress": "192.0.2.99"})
	f.Text("allocate_ips", allocating(1))
	expectWrites(t, f, 2)

	f = untold()
	putAddress(f, "192.0.2.2")
	contested := f.JSON("allocate_ips", allocating(1))
	servertest.HasPaths(t, contested, paths{"complete": "false"})
	servertest.Contains(t, contested.Get("notes").Raw, "Do not use 192.0.2.2")
}

func TestWhatLandsAfterAnUndoCanBeUndone(t *testing.T) {
	t.Parallel()
	f, undo := partlyAllocated(t)
	f.Text("undo_change", undo)
	servertest.Contains(t, f.Text("undo_change", undo), "already undone")
	late := putAddress(f, "192.0.2.3")
	servertest.HasPaths(t, f.JSON("undo_change", undo), paths{"data.#.id": `["` + late + `"]`})
	servertest.Contains(t, f.Text("undo_change", undo), "already undone")
}

func TestAnAllocationWaitsForAChangeThatTakesAnAddress(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"POST", "PATCH"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			tenant := servertest.NewTenant(demo.Options{Devices: 5})
			var slow atomic.Bool
			sending := make(chan struct{})
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == method && slow.CompareAndSwap(true, false) {
					close(sending)
					time.Sleep(300 * time.Millisecond)
				}
				tenant.ServeHTTP(w, r)
			}))
			defer api.Close()
			options := servertest.Options{Tenant: tenant, Settings: config.Values{"BASE_URL": api.URL + "/api/v1", "CONFIG_DIR": t.TempDir()}}
			f := startLab(t, options)
			other := servertest.Start(t, options)
			tool := "update_ipaddress"
			args := object{"ipSubnetId": labCIDR, "ipAddressId": labAddress, "ipAddress": "192.0.2.2"}
			if method == "POST" {
				tool = "undo_change"
				args = undoOf(f.JSON("delete_ipaddress", object{"ipSubnetId": labCIDR, "ipAddressId": putAddress(f, "192.0.2.2"), "confirm": true}))
			}
			slow.Store(true)
			var first sync.WaitGroup
			first.Go(func() { f.Text(tool, args) })
			<-sending
			servertest.HasPaths(t, other.JSON("allocate_ips", allocating(1)), paths{"data.0.ipAddress": "192.0.2.3"})
			first.Wait()
		})
	}
}
