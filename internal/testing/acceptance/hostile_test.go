package acceptance

import (
	"bytes"
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// hostileNetwork stands before a tenant, loses requests and replies, kills the server, and notes what the tenant really did.
type hostileNetwork struct {
	url    string
	tenant *demo.Tenant

	mu     sync.Mutex
	random *rand.Rand
	victim *os.Process
	// cancel ends the call that is under way, and late counts the writes that have yet to land.
	cancel func()
	late   sync.WaitGroup
	paused bool
	// outage is how many reads are still to fail.
	outage  int
	writes  []string
	injured map[string]int
}

func newHostileNetwork(t testing.TB, tenant *demo.Tenant, seed uint64) *hostileNetwork {
	n := &hostileNetwork{tenant: tenant, random: rand.New(rand.NewPCG(seed, 2)), injured: map[string]int{}}
	server := httptest.NewServer(n)
	t.Cleanup(server.Close)
	n.url = server.URL + "/api/v1"
	return n
}

func (n *hostileNetwork) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	harm := n.draw(r.Method == http.MethodGet)
	reply := httptest.NewRecorder()
	if harm == "late" {
		n.landLater(r)
	} else if harm == "" || harm != "429" && n.random.IntN(3) > 0 {
		n.tenant.ServeHTTP(reply, r)
		n.note(r.Method, reply)
	}
	if harm != "" {
		n.injured[harm]++
	}
	switch harm {
	case "":
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	case "429":
		w.WriteHeader(http.StatusTooManyRequests)
	case "cancel":
		n.cancel()
		panic(http.ErrAbortHandler)
	case "gateway", "late":
		w.WriteHeader(http.StatusBadGateway + n.random.IntN(3))
	case "kill":
		_ = n.victim.Kill()
		fallthrough
	default:
		panic(http.ErrAbortHandler)
	}
}

// landingDelay is less than the time that the server is told to give a lost create.
const landingDelay = 100 * time.Millisecond

func (n *hostileNetwork) landLater(r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	held := r.Clone(context.Background())
	held.Body = io.NopCloser(bytes.NewReader(body))
	n.late.Go(func() {
		time.Sleep(landingDelay)
		n.mu.Lock()
		defer n.mu.Unlock()
		reply := httptest.NewRecorder()
		n.tenant.ServeHTTP(reply, held)
		n.note(held.Method, reply)
	})
}

func (n *hostileNetwork) setCancel(cancel func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cancel = cancel
}

func (n *hostileNetwork) draw(read bool) (harm string) {
	if n.paused {
		return ""
	}
	roll := n.random.IntN(100)
	if read {
		if n.outage > 0 {
			n.outage--
			return "gateway"
		}
		roll = n.random.IntN(600)
	}
	switch {
	case roll < 8:
		harm = "drop"
	case roll < 16:
		harm = "gateway"
	case roll < 22:
		return "429"
	case roll < 24:
		return "kill"
	case roll < 27:
		return "cancel"
	case roll < 33 && !read:
		return "late"
	}
	if harm != "" && !read && n.random.IntN(4) == 0 {
		n.outage = 3
	}
	return harm
}

func (n *hostileNetwork) note(method string, reply *httptest.ResponseRecorder) {
	if method == http.MethodGet || reply.Code != http.StatusOK {
		return
	}
	op, path := "update", "updated"
	switch method {
	case http.MethodPost:
		op, path = "create", "@this"
	case http.MethodDelete:
		op, path = "delete", "deleted"
	}
	for _, written := range gjson.Get(reply.Body.String(), path).Array() {
		n.writes = append(n.writes, op+" "+record.IDOf(written))
	}
}

// applied lists each record that the tenant has written, as "OP ID".
func (n *hostileNetwork) applied() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clip(n.writes)
}

func (n *hostileNetwork) faults() map[string]int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.injured)
}

func (n *hostileNetwork) setVictim(process *os.Process) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.victim = process
}

// calm stops the faults until the returned function is called.
func (n *hostileNetwork) calm() (resume func()) {
	pause := func(paused bool) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.paused = paused
	}
	pause(true)
	return func() { pause(false) }
}
