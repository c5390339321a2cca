package change_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/undo"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var (
	seeds     = flag.Int("seeds", 12, "how many seeds the model test runs")
	firstSeed = flag.Int("first-seed", 1, "the first of them")
)

const (
	labSubnet = "aaaaaaaaaaaaaaaaaaaaaa01"
	// hosts is how many names and addresses everyone competes for.
	hosts = 10
	// byHand is a device that the colleague has put in maintenance for good.
	byHand       = "by-hand"
	callsPerSide = 10
)

// TestNothingIsHarmedWhileTheNetworkMoves interleaves two servers' jobs, undos and windows with a colleague's edits, kills, lost replies and
// short lists. The seed fixes what each side tries, and not how they interleave. Lumics has no conditional write, so nothing can guard the
// moment between a check and its write: the colleague acts between turns.
func TestNothingIsHarmedWhileTheNetworkMoves(t *testing.T) {
	var mu sync.Mutex
	totals := map[string]int{}
	t.Cleanup(func() { t.Log(totals) })
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			counts := runModel(t, uint64(seed))
			mu.Lock()
			defer mu.Unlock()
			for what, count := range counts {
				totals[what] += count
			}
		})
	}
}

type model struct {
	*network
	settings  config.Config
	collector string
	changes   []string
	// began holds when each request was last planned afresh, by the oracle's clock.
	began map[string]int
}

func runModel(t *testing.T, seed uint64) map[string]int {
	m := newModel(t, seed)
	sides := []*side{m.newSide(seed, demo.Username), m.newSide(seed+1<<32, "second@example.com")}
	var servers, colleague sync.WaitGroup
	for _, s := range sides {
		servers.Go(func() {
			for range callsPerSide {
				s.act()
			}
		})
	}
	working, stop := context.WithCancel(t.Context())
	colleague.Go(func() { m.meddle(working, rand.New(rand.NewPCG(seed, 3))) })
	servers.Wait()
	stop()
	colleague.Wait()

	m.locked(func() { m.calm = true })
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		for _, s := range sides {
			s.tend()
		}
		open, err := change.OpenWindows(m.settings.ConfigDir, m.tenant.Now)
		if open == nil && err == nil {
			break
		} else if time.Now().After(deadline) {
			t.Errorf("still open: %v, %v", open, err)
			break
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.land(true)
	all := m.records()
	for _, r := range all {
		if label := labelOf(r); countLabelled(all, label) > 1 {
			t.Errorf("%s is doubled", label)
		} else if r["maintenanceMode"] == true && label != byHand {
			t.Errorf("%s is in maintenance outside a window", label)
		}
	}
	if t.Failed() {
		t.Log(strings.Join(m.story, "\n"))
	}
	return m.counts
}

func newModel(t *testing.T, seed uint64) *model {
	tenant := servertest.NewTenant(demo.Options{Devices: 3, Seed: seed, Healthy: true, Behaviour: demo.Behaviour{PatchReplacesNested: seed%2 == 0}})
	tenant.AddUser("second@example.com", "unused", demo.RoleAdmin)
	m := &model{began: map[string]int{}, network: &network{t: t, tenant: tenant, wrote: make(chan struct{}, 1), random: rand.New(rand.NewPCG(seed, 1)), lives: map[string]*life{}, oracle: oracle{
		now:   tenant.Now,
		edits: map[string]map[string]int{}, windowed: map[string]bool{}, promised: map[string][]promise{}, undone: map[string]bool{}, counts: map[string]int{},
	}}}
	server := httptest.NewServer(m.network)
	t.Cleanup(server.Close)
	m.settings = changetest.Settings(t, server.URL+"/api/v1")
	m.settings.MaxConcurrency = 1 + int(seed%2)
	m.collector = tenant.Put("collectors", stored{"name": "lab"})
	tenant.Put("ipsubnets", stored{"id": labSubnet, "network": "192.0.2.0", "netmask": "255.255.255.0", "cidr": 24})
	m.edited(m.putDevice(stored{"name": byHand, "ipAddress": "198.51.100.1", "location": "A", "maintenanceMode": true}), "maintenanceMode")
	for host := range hosts / 2 {
		m.putDevice(stored{"name": hostName(host), "ipAddress": hostAddress(host), "location": "A", "enabled": true})
		tenant.Put("ipaddresses", stored{"ipSubnet": labSubnet, "ipAddress": hostAddress(host), "state": "used"})
	}
	return m
}

func hostName(host int) string    { return fmt.Sprint("host-", host) }
func hostAddress(host int) string { return fmt.Sprint("192.0.2.", 10+host) }

func (m *model) putDevice(fields stored) string {
	maps.Copy(fields, stored{"collector": m.collector, "deviceType": "switch", "createdBy": "colleague"})
	return m.tenant.Put("devices", fields)
}

func (m *model) locked(work func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	work()
}

// meddle is the colleague, who edits after some of the servers' writes.
func (m *model) meddle(ctx context.Context, random *rand.Rand) {
	changes := journal.Of(m.settings.ConfigDir, m.settings.BaseURL, demo.CompanyID, m.tenant.Now)
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.wrote:
		}
		if random.IntN(3) > 0 {
			continue
		}
		if endTurn, err := changes.TakeTurn(ctx); err == nil {
			m.locked(func() { m.edit(random) })
			endTurn()
		}
	}
}

func (m *model) edit(random *rand.Rand) {
	m.land(true)
	m.count("colleague's edits")
	host, mark := random.IntN(hosts), fmt.Sprint("colleague-", m.clock)
	found := changetest.Named(m.tenant, "devices", hostName(host))
	if found == nil {
		m.tell("the colleague adds %s", hostName(host))
		m.edited(m.putDevice(stored{"name": hostName(host), "ipAddress": hostAddress(host), "location": "B"}), "name", "location")
		return
	}
	id, choice := found[0]["id"].(string), random.IntN(8)
	field, value := "description", any(mark)
	switch choice {
	case 0:
		m.tell("the colleague removes %s", hostName(host))
		m.tenant.Remove("devices", id)
		return
	case 1, 2:
		field, value = "ipAddress", hostAddress(random.IntN(hosts))
	case 3:
		field, value = "customProperties", []stored{{"customProperty": labSubnet, "value": mark}}
	case 4:
		field, value = "modules", stored{"ping": stored{"module": "ping"}, "snmp": stored{"module": "snmp", "credential": mark}}
	case 5:
		field = "location"
	}
	// An address that a record has had before may bring it back to how a change left it.
	if m.tenant.Put("devices", stored{"id": id, field: value}); field != "ipAddress" {
		m.edited(id, field)
	}
	m.tell("the colleague sets %s of %s to %v", field, hostName(host), value)
}

// side is one server, which is started again when it has been killed, and the person who uses it.
type side struct {
	*model
	user   string
	random *rand.Rand
	life   *life
	rig    *changetest.Rig
	// last is the latest request, which a person repeats if they heard of no end.
	last change.Intent
}

func (m *model) newSide(seed uint64, user string) *side {
	return &side{model: m, user: user, random: rand.New(rand.NewPCG(seed, 2))}
}

// alive does some work on a running server, and reports whether that survived it.
func (s *side) alive(work func()) (survived bool) {
	if s.life == nil || s.life.dead.Load() {
		s.locked(func() {
			s.life = &life{Fixed: credential.Fixed{Value: s.tenant.Mint(s.user, time.Hour+time.Duration(len(s.lives))*time.Minute)}}
			s.lives[s.life.Value] = s.life
		})
		s.rig = changetest.Join(s.t, s.tenant, s.settings, s.life)
	}
	defer func() {
		if cause := recover(); cause != nil && cause != (killed{}) {
			panic(cause)
		}
		s.locked(func() { s.life.shown = approval{} })
		survived = !s.life.dead.Load()
	}()
	work()
	return true
}

func (s *side) tend() {
	s.alive(func() {
		tended, err := s.rig.Pipeline.Tend(s.t.Context(), s.settings)
		if tended.Done != nil || err != nil {
			s.locked(func() { s.tell("%s tends: %v, %v", s.user, tended.Done, err) })
		}
	})
}

func (s *side) act() {
	s.tend()
	intent := s.last
	if intent == nil || s.random.IntN(3) == 0 {
		intent = s.choose()
	}
	if s.last = nil; !s.alive(func() { s.call(intent) }) {
		s.last = intent
	}
}

func (s *side) choose() change.Intent {
	site := []string{"location=" + []string{"A", "B"}[s.random.IntN(2)]}
	var changes []string
	s.locked(func() { changes = s.changes })
	switch choice := s.random.IntN(12); {
	case choice < 3:
		return changetest.Import(s.t, estate.Device, s.rows("name,ip", func(host int) string { return hostName(host) + "," + hostAddress(host) }), "collector=lab", site[0])
	case choice < 4:
		return changetest.Import(s.t, estate.Address, s.rows("ip,name", func(host int) string { return hostAddress(host) + "," + hostName(host) }))
	case choice < 5:
		field := []record.Field{record.Set("description", fmt.Sprint("job-", s.random.IntN(99))), record.Set("location", "B")}[s.random.IntN(2)]
		return plan.UpdateMany{Selection: plan.Selection{Kind: estate.Device, Where: site}, Fields: record.Of(field)}
	case choice < 7:
		return plan.Decommission{Scope: estate.Scope{Where: site}}
	case choice < 9 || changes == nil:
		now := s.tenant.Now()
		starts := now.Add(time.Duration(s.random.IntN(2)*s.random.IntN(200)) * time.Millisecond)
		return plan.Maintain{Scope: estate.Scope{Where: site}, Now: now, Starts: starts, Ends: starts.Add(time.Duration(50+s.random.IntN(600)) * time.Millisecond), Asked: []string{now.String()}}
	}
	return undo.Change{ID: changes[max(0, len(changes)-1-s.random.IntN(4))]}
}

func (s *side) rows(header string, row func(host int) string) string {
	lines := []string{header}
	for _, host := range s.random.Perm(hosts)[:3+s.random.IntN(5)] {
		lines = append(lines, row(host))
	}
	return strings.Join(lines, "\n")
}

func (s *side) call(intent change.Intent) {
	undoing, isUndo := intent.(undo.Change)
	window, isWindow := intent.(plan.Maintain)
	_, decommissions := intent.(plan.Decommission)
	s.locked(func() { s.undone[undoing.ID] = true })
	report, err := s.rig.Run(change.Call{Intent: intent, Approve: func(q change.Question) error {
		s.locked(func() {
			s.clock++
			shown := approval{steps: map[string]bool{}, at: s.clock, freesAddresses: decommissions}
			switch request := intent.Keys().Request; {
			case strings.Contains(q.Text, "This goes on with"):
				s.count("resumes")
				shown.at = s.began[request]
			case isUndo:
				s.count("undos")
				shown.at = 0
			default:
				s.began[request] = shown.at
			}
			for _, step := range q.Plan.Steps {
				shown.steps[step.Op+" "+step.Name], s.windowed[step.Name] = true, s.windowed[step.Name] || isWindow
			}
			s.life.shown = shown
			s.tell("%s approves %T %s: %v", s.user, intent, undoing.ID, slices.Sorted(maps.Keys(shown.steps)))
		})
		return nil
	}})
	s.locked(func() {
		if s.tell("%s hears of %T: %s %s %+v %v", s.user, intent, report.ChangeID, report.Summary, report.Job, err); report.ChangeID != "" {
			s.changes = append(s.changes, report.ChangeID)
		}
		if !isWindow || report.Job == nil || report.Job.State != journal.Finished {
			return
		}
		s.count("windows")
		for id, r := range s.records() {
			if r["maintenanceMode"] == true && s.life.shown.steps["update "+labelOf(r)] && report.Job.Exceptions == nil && !s.restoredSince(id, window.Now) {
				s.promised[id] = append(s.promised[id], promise{report.ChangeID, window.Ends})
			}
		}
	})
}

// restoredSince reports whether a device was made after a time, and so may not be the one of that name which a plan then showed.
func (m *model) restoredSince(id string, since time.Time) bool {
	created, _ := record.From(m.records()[id]).Time("createdAt")
	return created.After(since.Add(-time.Millisecond))
}
