package problems_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

var start = time.Date(2026, 7, 15, 0, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// desk is a ledger whose clock is that of the last look.
type desk struct {
	problems.Ledger
	t   *testing.T
	now time.Time
}

func newDesk(t *testing.T) *desk {
	d, folder := &desk{t: t}, t.TempDir()
	t.Cleanup(func() { database.CloseUnder(folder) })
	d.Ledger = problems.Ledger{Path: func() (string, error) { return filepath.Join(folder, "p.db"), nil }, Now: func() time.Time { return d.now }}
	return d
}

const still = -1

// on is an incident of some devices, a letter each.
func on(devices string, from, to int, edits ...func(*problems.Sighting)) (all []problems.Sighting) {
	for device := range strings.SplitSeq(devices, "") {
		s := problems.Sighting{Key: rules.Key{Device: device, Item: device, Rule: "silent"}, Window: when.Window{From: minute(from), To: minute(to)}, Open: to == still}
		for _, edit := range edits {
			edit(&s)
		}
		all = append(all, s)
	}
	return all
}

// look sees some devices at a minute.
func (d *desk) look(at int, devices string, incidents ...[]problems.Sighting) []rules.Known {
	d.t.Helper()
	d.now = when.Later(d.now, minute(at))
	for _, in := range incidents {
		for i := range in {
			if in[i].Seen = minute(at); in[i].Open {
				in[i].To = minute(at)
			}
		}
	}
	known, err := d.Record(problems.Look{At: minute(at), Incidents: incidents, Sees: func(s problems.Sighting) bool { return strings.Contains(devices, s.Device) }})
	if err != nil {
		d.t.Fatal(err)
	}
	return known
}

func (d *desk) expect(known []rules.Known, want ...string) {
	d.t.Helper()
	for i, k := range known {
		if k.ID != want[i] {
			d.t.Errorf("incident %d is %s, want %s", i, k.ID, want[i])
		}
	}
}

func TestAnIDOutlastsCloserTimingAndItsEnd(t *testing.T) {
	d := newDesk(t)
	id := d.look(120, "a", on("a", 60, still))[0].ID
	d.expect(d.look(125, "a", on("a", 95, still)), id)
	d.expect(d.look(5000, "a", on("a", 4900, still, func(s *problems.Sighting) { s.Earlier = true })), id)
	d.expect(d.look(6000, "a", on("a", 95, 5500)), id)
	d.expect(d.look(100, "a", on("a", 95, still)), id)
	again := d.look(6100, "a", on("a", 6050, still), on("a", 95, 5500))
	if again[0].ID == id || again[1].ID != id {
		t.Errorf("a return has the ids %v, after %s", again, id)
	}
}

func TestTwoSpellsOfOneDayDifferUntilTheyFlap(t *testing.T) {
	d := newDesk(t)
	first := d.look(20, "a", on("a", 10, 15))[0].ID
	second := d.look(40, "a", on("a", 30, 35))[0].ID
	d.expect(d.look(60, "a", on("a", 10, 55)), first)
	d.expect(d.look(40, "a", on("a", 30, 35), on("a", 10, 15)), first, first)
	if episodes, _ := d.Problem(strings.ToUpper(second)); second == first || episodes == nil || episodes[0].Problem != first {
		t.Errorf("%s, which joined %s, finds %v", second, first, episodes)
	}
}

func TestAnOutageKeepsItsIDAsItGrowsAndAStragglerLeavesIt(t *testing.T) {
	d := newDesk(t)
	id := d.look(20, "a", on("a", 0, still))[0].ID
	alone := d.look(21, "b", on("b", 0, still))[0].ID
	d.expect(d.look(25, "abcd", on("dcba", 0, still)), id)
	d.expect(d.look(26, "b", on("b", 0, still)), id)
	if episodes, _ := d.Problem(alone); len(episodes) != 4 {
		t.Errorf("%s finds %d episodes", alone, len(episodes))
	}
	// Seen with only a part, it is not split.
	d.expect(d.look(60, "ab", on("a", 0, still), on("b", 0, 45)), id, id)
	straggler := d.look(60, "abcd", on("a", 0, still), on("bcd", 0, 45))[0].ID
	d.expect(d.look(30, "abcd", on("abcd", 0, still)), id)
	d.expect(d.look(70, "a", on("a", 0, still)), straggler)
	if d.expect(d.look(80, "abcd", on("a", 0, still), on("bcd", 0, 45)), straggler, id); straggler == id {
		t.Error("the straggler took the outage's id")
	}
}

func TestOnlyALookThatWouldHaveSeenItClearsAProblem(t *testing.T) {
	d := newDesk(t)
	d.look(20, "ab", on("a", 0, still), on("b", 10, still))
	d.look(5, "ab")
	d.look(500, "b")
	if open, _ := d.Open(); len(open) != 1 || open[0].Device != "a" {
		t.Errorf("open: %v", open)
	}
}

func TestAnAcknowledgementHoldsUntil(t *testing.T) {
	peak := func(value float64, percent bool) func(*problems.Sighting) {
		return func(s *problems.Sighting) { s.Peak, s.Percent = value, percent }
	}
	flaps := func(s *problems.Sighting) { s.Repeats = 3 }
	for name, c := range map[string]struct {
		then, now []problems.Sighting
		until     int
		want      rules.AckStanding
	}{
		"nothing changes":          {on("ab", 0, still), on("ab", 0, still), 300, rules.Holds},
		"its time passes":          {on("a", 0, still), on("a", 0, still), 150, rules.Expired},
		"it clears":                {on("a", 0, still), on("a", 0, 150), 0, rules.Cleared},
		"it was over already":      {on("a", 0, 50), on("a", 0, 50), 0, rules.Holds},
		"it takes a further one":   {on("a", 0, still), on("ab", 0, still), 0, rules.Worsened},
		"a disk creeps":            {on("a", 0, still, peak(91, true)), on("a", 0, still, peak(94, true)), 0, rules.Holds},
		"a disk fills":             {on("a", 0, still, peak(91, true)), on("a", 0, still, peak(96, true)), 0, rules.Worsened},
		"errors double":            {on("a", 0, still, peak(12, false)), on("a", 0, still, peak(25, false)), 0, rules.Worsened},
		"it begins to flap":        {on("a", 0, still), on("a", 0, 190, flaps), 0, rules.Worsened},
		"it flaps on":              {on("a", 0, 90, flaps), on("a", 0, 190, flaps), 0, rules.Holds},
		"it is calm for an hour":   {on("a", 0, 90, flaps), on("a", 0, 130, flaps), 0, rules.Cleared},
		"bursts become saturation": {on("a", 0, still, func(s *problems.Sighting) { s.Brief = true }), on("a", 0, still), 0, rules.Worsened},
	} {
		d := newDesk(t)
		ack := rules.Ack{By: "ann", Note: "known", At: minute(100)}
		if c.until > 0 {
			ack.Until = minute(c.until)
		}
		if _, err := d.Acknowledge([]string{d.look(100, "ab", c.then)[0].ID}, &ack, false); err != nil {
			t.Fatal(err)
		}
		if ack.Standing = c.want; *d.look(200, "ab", c.now)[0].Ack != ack {
			t.Errorf("%s: got %v, want %v", name, *d.look(200, "ab", c.now)[0].Ack, ack)
		}
	}
}

func TestAnUnknownIDAcknowledgesNothing(t *testing.T) {
	d := newDesk(t)
	id := d.look(20, "a", on("a", 0, still))[0].ID
	if _, err := d.Acknowledge([]string{id, "nope"}, &rules.Ack{}, false); err == nil || d.look(30, "a", on("a", 0, still))[0].Ack != nil {
		t.Errorf("got %v", err)
	}
}

func TestOldProblemsAreForgottenUnlessTheyHaveANote(t *testing.T) {
	d := newDesk(t)
	known := d.look(20, "ab", on("a", 0, 5), on("b", 0, 5))
	_, _ = d.Acknowledge([]string{known[0].ID}, &rules.Ack{Note: "fibre cut"}, false)
	d.now = start.AddDate(2, 0, 0)
	for range 2 {
		if _, err := d.Sweep(); err != nil {
			t.Fatal(err)
		}
	}
	noted, _ := d.Problem(known[0].ID)
	if other, _ := d.Problem(known[1].ID); noted == nil || other != nil {
		t.Errorf("kept: %v and %v", noted, other)
	}
}
