package estate

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// site is a tenant, and the settings of the processes that read it.
type site struct {
	*demo.Tenant
	t   *testing.T
	cfg config.Config
}

func newSite(t *testing.T, options demo.Options) *site {
	options.Record = true
	tenant := demo.New(options)
	server := httptest.NewServer(tenant)
	t.Cleanup(server.Close)
	return &site{tenant, t, config.Config{BaseURL: server.URL + "/api/v1", Timeout: time.Minute, MaxConcurrency: 4}}
}

func (s *site) keepingCopies() *site {
	folder := s.t.TempDir()
	s.t.Cleanup(func() { database.CloseUnder(folder) })
	s.cfg.ConfigDir, s.cfg.HistoryDays = config.Folder(folder), 90
	return s
}

// process is a reader that remembers nothing.
func (s *site) process() (*Company, Writer) {
	endpoint, err := lumics.NewEndpoint(s.cfg, "1", slog.New(slog.DiscardHandler))
	if err != nil {
		s.t.Fatal(err)
	}
	e, writer := NewWritable(s.cfg, endpoint, credential.Fixed{Value: s.Token()}, NewCache(CacheBytes), s.Now)
	keeper := NewKeeper()
	s.t.Cleanup(keeper.Close)
	e.KeepCopies(keeper)
	return e.open(demo.CompanyID), writer
}

// expect reads a list, and returns how many requests that took.
func (s *site) expect(c *Company, set Set, length int, doubt string) (requests int) {
	s.t.Helper()
	s.ResetRequests()
	list, err := c.ListWithDoubt(s.t.Context(), set)
	if err != nil || len(list.Records) != length || !strings.Contains(list.Doubt, doubt) || doubt == "" && list.Doubt != "" {
		s.t.Errorf("got %d %s, the doubt %q and %v; want %d and %q", len(list.Records), set, list.Doubt, err, length, doubt)
	}
	for _, request := range s.Requests() {
		if request.Path != "/me" {
			requests++
		}
	}
	return requests
}

func (s *site) shorten(set Set, to, times int) {
	s.Inject(demo.Fault{Method: "GET", Path: "/" + set.Kind.Route + "$", Times: times, Shorten: func(int) int { return to }})
}

// unscanned adds a subnet that has no usedCount.
func (s *site) unscanned(addresses int) Set {
	id := s.Put("ipsubnets", map[string]any{"network": "198.18.0.0", "cidr": 16})
	for i := range addresses {
		s.Put("ipaddresses", map[string]any{"ipSubnet": id, "ipAddress": fmt.Sprintf("198.18.%d.%d", i/250, i%250+1)})
	}
	return AddressesOf(record.Of(record.Set("id", id)))
}

// everySet gives a set of each kind, with its ids.
func (s *site) everySet() map[Set][]string {
	addresses := s.unscanned(12)
	sets := map[Set][]string{}
	for _, set := range append([]Set{addresses}, TopSets...) {
		for _, r := range s.Records(set.Kind.Route) {
			if set.Kind != Address || r["ipSubnet"] == set.Subnet.ID() {
				sets[set] = append(sets[set], r["id"].(string))
			}
		}
	}
	return sets
}

func TestAShortReplyIsReadAgainOrDoubted(t *testing.T) {
	s := newSite(t, demo.Options{})
	for set, ids := range s.everySet() {
		for _, short := range []int{0, 1, len(ids) - 1} {
			c, _ := s.process()
			s.shorten(set, short, 1)
			s.expect(c.Fresh(), set, len(ids), "")
			for _, reader := range []*Company{c.Live(), c.Fresh()} {
				s.shorten(set, short, 1)
				s.expect(reader, set, len(ids), "")
				s.shorten(set, short, 0)
				s.expect(reader, set, short, "which exists")
				s.ClearFaults()
				s.expect(reader, set, len(ids), "")
			}
		}
	}
}

func TestAnEmptyListIsDoubtedWhileOthersNameItsRecords(t *testing.T) {
	s := newSite(t, demo.Options{})
	for _, set := range []Set{Devices, Collectors, Groups} {
		c, _ := s.process()
		s.shorten(set, 0, 0)
		s.expect(c, set, 0, "which exists")
		s.ClearFaults()
	}
}

func TestANewProcessHoldsAListAgainstTheCopy(t *testing.T) {
	s := newSite(t, demo.Options{}).keepingCopies()
	sets := s.everySet()
	first, _ := s.process()
	if _, err := first.Sync(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	for set := range sets {
		c, _ := s.process()
		s.shorten(set, 1, 0)
		s.expect(c, set, 1, "which exists")
	}
}

func TestRealDeletionsAreAcceptedAtOnce(t *testing.T) {
	for _, share := range []int{2, 1} {
		s := newSite(t, demo.Options{})
		c, _ := s.process()
		for set, ids := range s.everySet() {
			s.expect(c.Fresh(), set, len(ids), "")
			for _, id := range ids[:len(ids)/share] {
				s.Remove(set.Kind.Route, id)
			}
			left := len(ids) - len(ids)/share
			if sent := s.expect(c.Fresh(), set, left, ""); sent > 3*(1+probes) {
				t.Errorf("accepting %d of %d %s took %d requests", left, len(ids), set, sent)
			}
			if sent := s.expect(c.Live(), set, left, ""); sent != 1 {
				t.Errorf("the next read of the %s took %d requests", set, sent)
			}
		}
	}
}

func TestWhenAMissingRecordCannotBeSought(t *testing.T) {
	s := newSite(t, demo.Options{})
	c, _ := s.process()
	s.expect(c, Devices, 120, "")
	gone := s.Records("devices")[0]["id"].(string)
	s.Remove("devices", gone)
	s.Inject(demo.Fault{Path: "/devices/", Status: 500})
	s.expect(c.Live(), Devices, 119, "could not say")
	s.ClearFaults()
	s.Inject(demo.Fault{Path: "/devices/" + gone, Status: 500})
	s.expect(c.Live(), Devices, 119, "")
}

func TestAnyCeilingIsFoundBeforeAChange(t *testing.T) {
	for _, ceiling := range []int{20, 37, 50, 64, 99, 100} {
		s := newSite(t, demo.Options{Behaviour: demo.Behaviour{LimitCeiling: ceiling}})
		c, _ := s.process()
		s.expect(c.Fresh(), Devices, ceiling, "which exists")
		s.expect(c.Live(), Devices, ceiling, "which exists")
	}
}

func TestARoundCountOfDevicesNeedsWitnesses(t *testing.T) {
	for name, tc := range map[string]struct {
		polled, ceiling int
		failing, doubt  string
	}{
		"summaries agree":        {polled: 100},
		"components agree":       {polled: 100, failing: "summaries"},
		"components know more":   {polled: 150, ceiling: 100, failing: "summaries", doubt: "which exists"},
		"nothing answers":        {polled: 100, failing: "summaries|component", doubt: "usual ceiling"},
		"too few are polled":     {polled: 3, doubt: "usual ceiling"},
		"too few, and it is cut": {polled: 3, ceiling: 100, doubt: "cut"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, demo.Options{Devices: tc.polled, Behaviour: demo.Behaviour{LimitCeiling: tc.ceiling}})
			for i := tc.polled; i < 100+tc.ceiling/2; i++ {
				s.Put("devices", map[string]any{"name": fmt.Sprint("pinged-", i)})
			}
			for _, subnet := range s.Records("ipsubnets") {
				s.Remove("ipsubnets", subnet["id"].(string))
			}
			if tc.failing != "" {
				s.Inject(demo.Fault{Path: tc.failing, Status: 404})
			}
			c, _ := s.process()
			s.expect(c.Fresh(), Devices, 100, tc.doubt)
			if sent := s.expect(c.Fresh(), Devices, 100, tc.doubt); sent != 1 && tc.doubt == "" {
				t.Errorf("the evidence was not kept: %d requests", sent)
			}
		})
	}
}

func TestARoundCountIsSettledByALongerList(t *testing.T) {
	for ceiling, doubt := range map[int]string{0: "", 50: "usual ceiling"} {
		s := newSite(t, demo.Options{Behaviour: demo.Behaviour{LimitCeiling: ceiling}})
		c, _ := s.process()
		s.expect(c.Fresh(), s.unscanned(50), 50, doubt)
	}
}

func TestAJobPaysOneRequestForEachRead(t *testing.T) {
	s := newSite(t, demo.Options{Devices: 6})
	set, colleagues := s.unscanned(fewRecords), 0
	c, writer := s.process()
	s.expect(c.Fresh(), set, fewRecords, "")
	var made []string
	write := func(request lumics.Request) string {
		written, err := writer.Write(t.Context(), c, set, request)
		if err != nil {
			t.Fatal(err)
		}
		return written[0].ID()
	}
	check := func() {
		if length := fewRecords + colleagues + len(made); s.expect(c.Fresh(), set, length, "") != 1 {
			t.Errorf("%d addresses took %v", length, s.Requests())
		}
	}
	for i := range 60 {
		made = append(made, write(c.Route(set).Create(record.From(map[string]any{"company": demo.CompanyID, "ipSubnet": set.Subnet.ID(), "ipAddress": fmt.Sprint("198.18.7.", i+1)}))))
		s.Put("ipaddresses", map[string]any{"ipSubnet": set.Subnet.ID(), "ipAddress": fmt.Sprint("198.18.8.", i+1)})
		colleagues++
		check()
	}
	for len(made) > 0 {
		write(c.Route(set).Delete(made[0], record.Record{}))
		made = made[1:]
		check()
	}
}

func TestAListThatGrowsBetweenAnyTwoRepliesIsNotDoubted(t *testing.T) {
	s := newSite(t, demo.Options{})
	s.Inject(demo.Fault{Path: "/devices$", Shorten: func(length int) int {
		s.Put("devices", map[string]any{"name": fmt.Sprint("new-", length)})
		return length
	}})
	c, _ := s.process()
	s.expect(c.Fresh(), Devices, 123, "")
}

func TestOurOwnCreateShowsACeiling(t *testing.T) {
	s := newSite(t, demo.Options{})
	set := s.unscanned(13)
	s.shorten(set, 13, 0)
	c, writer := s.process()
	s.expect(c.Fresh(), set, 13, "")
	if _, err := writer.Write(t.Context(), c, set, c.Route(set).Create(record.From(map[string]any{"company": demo.CompanyID, "ipSubnet": set.Subnet.ID(), "ipAddress": "198.18.7.1"}))); err != nil {
		t.Fatal(err)
	}
	s.expect(c.Fresh(), set, 13, "which exists")
}

func TestAUsedCountFromBeforeDeletionsIsAllowedFor(t *testing.T) {
	s := newSite(t, demo.Options{})
	id := s.unscanned(30).Subnet.ID()
	subnet := map[string]any{"id": id, "usedCount": 30}
	set := AddressesOf(record.From(subnet))
	c, _ := s.process()
	list, _ := c.List(t.Context(), set)
	for _, address := range list.Records[:18] {
		s.Remove("ipaddresses", address.ID())
	}
	s.Put("ipsubnets", subnet)
	s.expect(c.Fresh(), set, 12, "")
}

func TestAListOfSomethingElseIsAnError(t *testing.T) {
	s := newSite(t, demo.Options{})
	for _, body := range []string{`[{"error":"no database"}]`, `[{"message":"no database"}]`, `[{"id":"a"},{}]`} {
		s.Inject(demo.Fault{Path: "/devices$", Body: body, Times: 1})
		c, _ := s.process()
		if _, err := c.List(t.Context(), Devices); !fault.Is(err, fault.InvalidResponse) {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestAFreshListWithoutDoubtIsWhole(t *testing.T) {
	for seed := range uint64(4) {
		s := newSite(t, demo.Options{Devices: 12, Seed: seed})
		sets := s.everySet()
		random, faults := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
		var mu sync.Mutex
		s.Inject(demo.Fault{Method: "GET", Shorten: func(length int) int {
			mu.Lock()
			defer mu.Unlock()
			if faults.IntN(10) > 0 {
				return length
			}
			return faults.IntN(length + 1)
		}})
		order := append([]Set{}, TopSets...)
		for set := range sets {
			if set.Kind == Address {
				order = append(order, set)
			}
		}
		var c *Company
		for step := range 200 {
			if step%40 == 0 {
				c, _ = s.process()
			}
			set := order[random.IntN(len(order))]
			if ids := sets[set]; len(ids) > 0 && random.IntN(2) == 0 {
				s.Remove(set.Kind.Route, ids[0])
				sets[set] = ids[1:]
			} else {
				sets[set] = append(ids, s.Put(set.Kind.Route, map[string]any{"ipSubnet": set.Subnet.ID()}))
			}
			if list, err := c.Fresh().ListWithDoubt(t.Context(), set); err != nil || list.Doubt == "" && len(list.Records) != len(sets[set]) {
				t.Errorf("seed %d, step %d: got %d of %d %s, and %v", seed, step, len(list.Records), len(sets[set]), set, err)
			}
		}
	}
}

func TestACeilingThatOneProcessFoundIsKnownToTheNext(t *testing.T) {
	s := newSite(t, demo.Options{}).keepingCopies()
	set := s.unscanned(13)
	first, _ := s.process()
	first.rollOf(set).learn(idsOf([]record.Record{record.Of(record.Set("id", s.Put("ipaddresses", map[string]any{"ipSubnet": set.Subnet.ID()})))}))
	s.shorten(set, 0, 0)
	s.expect(first.Fresh(), set, 0, "which exists")
	next, _ := s.process()
	s.expect(next.Fresh(), set, 0, "which exists")
}
