package history

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

func countOn(t *testing.T, s Store, days time.Duration, used string) {
	t.Helper()
	at := start.Add(days * day)
	must(t, s.Record(SubnetKind, []record.Record{record.Parse(`{"id":"a","usedCount":` + used + `}`), record.Parse(`{"id":"unscanned"}`)}, at, at, ""))
}

func expectCounts(t *testing.T, s Store, from, to time.Duration, want string) {
	t.Helper()
	all, err := s.Counts(start.Add(from*day), start.Add(to*day))
	var got []byte
	for _, c := range all["a"] {
		got = fmt.Appendf(got, "%d-%d:%d ", dayOf(c.First)-dayOf(start), dayOf(c.Last)-dayOf(start), c.Used)
	}
	if err != nil || string(got) != want || len(all) > 1 {
		t.Errorf("counts are %q of %d subnets, %v, want %q", got, len(all), err, want)
	}
}

func TestCountsAreKeptAsRunsOfDays(t *testing.T) {
	s := newStore(t)
	for _, look := range []struct {
		day  time.Duration
		used string
	}{{0, "5"}, {0, "9"}, {1, "5"}, {8, "5"}, {9, "0"}, {10, "5"}, {11, "null"}, {30, "5"}, {20, "7"}} {
		countOn(t, s, look.day, look.used)
	}
	expectCounts(t, s, 0, 40, "0-8:5 9-9:0 10-10:5 20-20:7 30-30:5 ")
	expectCounts(t, s, 3, 6, "3-6:5 ")
	countOn(t, s, countedDays+25, "1")
	expectCounts(t, s, 0, 40, "30-30:5 ")
}

func TestDamagedCountsStartAgain(t *testing.T) {
	s := newStore(t)
	damage := func() {
		must(t, os.Remove(s.countsPath()))
		must(t, os.WriteFile(s.countsPath(), []byte("not a database, and long enough to be read as one"), 0o600))
	}
	countOn(t, s, 0, "5")
	damage()
	if _, err := s.Counts(start, start); !errors.Is(err, ErrCountsDamaged) {
		t.Errorf("got %v", err)
	}
	countOn(t, s, 1, "6")
	damage()
	countOn(t, s, 2, "7")
	expectCounts(t, s, 0, 9, "2-2:7 ")
}
