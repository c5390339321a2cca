package pace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

// onFakeClock runs a test from a midnight, on a clock that moves only while everything waits.
func onFakeClock(t *testing.T, test func(*testing.T, Limits)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, Limits{Folder: t.TempDir(), Rate: 2, Width: 2, DayBytes: 1000, Busy: func() bool { return false }, Now: time.Now})
	})
}

type spell struct {
	*Pacer
	ctx context.Context
}

func begin(t *testing.T, limits Limits) spell {
	t.Helper()
	ctx, p, err := Begin(t.Context(), limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.End)
	return spell{p, ctx}
}

// send gives how long a request waited, or why it was not sent.
func (s spell) send(bytes int64, tooMany bool) (time.Duration, error) {
	began := time.Now()
	done, err := s.Turn(s.ctx)
	if err != nil {
		return 0, context.Cause(s.ctx)
	}
	done(bytes, tooMany)
	return time.Since(began), nil
}

// sent counts the requests of 400 bytes that a new spell allows, up to ten.
func sent(t *testing.T, limits Limits) (count int) {
	t.Helper()
	s := begin(t, limits)
	defer s.End()
	for ; count < 10; count++ {
		if _, err := s.send(400, false); errors.Is(err, ErrSpent) {
			break
		}
	}
	return count
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: %v, want %v", what, got, want)
	}
}

func TestRequestsKeepToTheRateHoweverManyWait(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		s, began := begin(t, limits), time.Now()
		task.Each(21, 8, func(int) { _, _ = s.send(1, false) })
		expect(t, "21 requests took", time.Since(began), 10*time.Second)
	})
}

func TestRequestsYieldToACall(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		var ended atomic.Bool
		limits.Busy = func() bool { return !ended.Load() }
		time.AfterFunc(time.Minute-time.Millisecond, func() { ended.Store(true) })
		waited, _ := begin(t, limits).send(1, false)
		expect(t, "waited", waited, time.Minute)
	})
}

func TestA429SlowsRequestsAndTheyRecoverGradually(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		s := begin(t, limits)
		_, _ = s.send(0, true)
		for i, want := range []time.Duration{1000, 2000, 1800, 1620} {
			waited, _ := s.send(0, i == 0)
			expect(t, "waited", waited, want*time.Millisecond)
		}
		var waited time.Duration
		for range 20 {
			waited, _ = s.send(0, false)
		}
		expect(t, "in the end waited", waited, 500*time.Millisecond)
	})
}

func TestADaysBytesAreSharedByProcesses(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		first := begin(t, limits)
		_, _ = first.send(400, false)
		first.End()
		expect(t, "the second process sent", sent(t, limits), 2)
		expect(t, "spent", limits.Spent(), true)
		expect(t, "the third sent", sent(t, limits), 0)

		lifted := limits
		lifted.Lifted = true
		expect(t, "lifted, it sent", sent(t, lifted), 10)

		limits.Now = func() time.Time { return time.Now().AddDate(-1, 0, 0) }
		expect(t, "with the clock set back it sent", sent(t, limits), 0)
		time.Sleep(day)
		expect(t, "a day later it sent", sent(t, limits), 3)
	})
}

func TestADamagedLedgerStartsAfresh(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		for _, text := range []string{"", "null", `{"version":1,"by`, `{"version":1,"day":"2000-01-01T00:00:00Z","bytes":-9000}`, `{"version":9}`} {
			if err := os.WriteFile(filepath.Join(limits.Folder, ledgerFile), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			expect(t, text, sent(t, limits), 3)
			expect(t, text+" again", sent(t, limits), 0)
		}
	})
}

func TestOneProcessReadsAtATime(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		first := begin(t, limits)
		_, _, err := Begin(t.Context(), limits)
		expect(t, "the second", err, ErrElsewhere)
		lifted := limits
		lifted.Lifted = true
		expect(t, "lifted, it sent", sent(t, lifted), 10)
		first.End()
		expect(t, "afterwards it sent", sent(t, limits), 3)
	})
}

func TestReadingEndsWhenItsTimeIsUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		limits.Longest, limits.Busy = time.Minute, func() bool { return true }
		_, err := begin(t, limits).send(1, false)
		expect(t, "the cause", err, ErrTimeUp)
	})
}

func TestPassesAreSpacedByTheirSize(t *testing.T) {
	onFakeClock(t, func(t *testing.T, limits Limits) {
		pass := func(bytes int64, finished bool) time.Duration {
			s := begin(t, limits)
			defer s.End()
			_, _ = s.send(bytes, false)
			s.NotePass("ours", finished)
			expect(t, "another tenant's is due", s.NextPass("theirs").IsZero(), true)
			return max(0, time.Until(s.NextPass("ours")))
		}
		expect(t, "after a small pass", pass(10, true), time.Hour)
		expect(t, "after a part of one", pass(100, false), 0)
		expect(t, "after its rest", pass(50, true), 6*time.Hour)
		expect(t, "after a huge one", pass(900, true), day)
		limits.Now = func() time.Time { return time.Now().AddDate(-1, 0, 0) }
		expect(t, "with the clock set back", begin(t, limits).NextPass("ours").Sub(limits.Now()), day)
	})
}
