package history

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// alter runs SQL on a file as another program would.
func alter(t *testing.T, path, statements string, args ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(statements, args...)
	must(t, err)
}

// rewrite changes the bytes of a file that no process has open.
func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	database.CloseUnder(filepath.Dir(path))
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(content), 0o600))
}

// released is a copy that version 1 wrote in two syncs, with its changes moved to some time ago and its looks to a minute ago.
func released(t *testing.T, ago time.Duration) Store {
	s := newStore(t)
	s.Keep = 90 * day
	content, err := os.ReadFile(filepath.Join("testdata", "version1.db"))
	must(t, err)
	must(t, os.WriteFile(s.Path, content, 0o600))
	alter(t, s.Path, `UPDATE changes SET since = ?1 - 1, seen = ?1; UPDATE records SET written = ?2;
		UPDATE lists SET first_look = ?1 - 1, whole_since = ?2, began = ?2, ended = ?2`, now().Add(-ago).UnixMilli(), now().Add(-time.Minute).UnixMilli())
	return s
}

func fixtureID(n int) string { return fmt.Sprintf("%024x", n) }

var releasedChanges = []string{"added " + fixtureID(5), "added " + fixtureID(6), "changed " + fixtureID(1) + ` version:"1">"2"`, "removed " + fixtureID(2)}

func expectCount(t *testing.T, s Store, least, most int) {
	t.Helper()
	if changes, err := s.Changes(time.Time{}, now(), ""); err != nil || len(changes) < least || len(changes) > most {
		t.Errorf("there are %d changes (%v), want %d to %d", len(changes), err, least, most)
	}
}

func expectCoverage(t *testing.T, s Store, keep time.Duration, damaged bool) {
	t.Helper()
	if coverage, err := s.Coverage(); err != nil || coverage.Keep != keep || coverage.Damaged.IsZero() == damaged {
		t.Errorf("the coverage is %+v (%v), want %v and damaged: %t", coverage, err, keep, damaged)
	}
}

func TestVersion1MovesItsChangesAndKeepsItsRecords(t *testing.T) {
	s := released(t, time.Minute)
	expectChanges(t, s, releasedChanges...)
	expectCoverage(t, s, 90*day, false)
	if lists, err := s.Lists(); err != nil || len(lists) != 5 || lists["devices"].Size != 2 {
		t.Errorf("the copy has %v, %v", lists, err)
	}
	database.CloseUnder(filepath.Dir(s.Path))
	must(t, os.Remove(s.Path))
	expectChanges(t, s, releasedChanges...)
}

func TestVersion1KeepsChangesThatALongerSettingKept(t *testing.T) {
	s := released(t, 200*day)
	must(t, s.Record("collectors", []record.Record{record.Of(record.Set("id", fixtureID(3)), record.Set("name", "c"))}, now(), now(), ""))
	expectCount(t, s, 4, 4)
}

func TestAMoveThatStoppedBetweenTheFilesDoublesNothing(t *testing.T) {
	s := released(t, time.Minute)
	before, err := os.ReadFile(s.Path)
	must(t, err)
	must(t, s.catchUp())
	rewrite(t, s.Path, func([]byte) []byte { return before })
	expectChanges(t, s, releasedChanges...)
}

func TestTheMoveOutlastsKillsAndOtherProcesses(t *testing.T) {
	const variable = "MOVE_THE_HISTORY_OF"
	if path := os.Getenv(variable); path != "" {
		fmt.Println()
		must(t, Store{Path: path, Keep: 90 * day, Now: now}.catchUp())
		return
	}
	s := released(t, time.Minute)
	alter(t, s.Path, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
		INSERT INTO changes SELECT 'devices', i, 'added', 1, ?, '{}', 'null' FROM n`, now().UnixMilli())
	begin := func() *exec.Cmd {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+s.Path)
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, _ = out.Read(make([]byte, 1))
		return cmd
	}
	for round := range 6 {
		doomed := begin()
		time.Sleep(time.Duration(round) * 5 * time.Millisecond)
		_ = doomed.Process.Kill() // It may have ended.
		_ = doomed.Wait()
	}
	for _, cmd := range []*exec.Cmd{begin(), begin()} {
		must(t, cmd.Wait())
	}
	expectCount(t, s, 5004, 5004)
	expectCoverage(t, s, 90*day, false)
}

func TestRetentionIsStoredAndShortenedOnlyOnPurpose(t *testing.T) {
	usual := newStore(t)
	usual.Keep = 90 * day
	long, short := Store{usual.Path, 365 * day, true, now}, Store{usual.Path, 30 * day, true, now}
	lookAt(t, usual, 0, 1, "", `{"id":"a"}`)
	lookAt(t, long, 2, 3, "", `{"id":"a"}`, `{"id":"b"}`)
	alter(t, usual.archivePath(), "UPDATE changes SET since = 1, seen = ?", now().Add(-200*day).UnixMilli())
	for _, s := range []Store{usual, short} {
		lookAt(t, s, 4, 4, "", `{"id":"a"}`, `{"id":"b"}`)
		expectCount(t, s, 1, 1)
	}
	for i, s := range []Store{usual, long, short} {
		if shortened, err := s.Shorten(); err != nil || shortened != (i == 2) {
			t.Errorf("%+v shortened it: %t, %v", s, shortened, err)
		}
	}
	expectCount(t, usual, 0, 0)
	expectCoverage(t, usual, 30*day, false)
}

// withChanges has 300 additions, of which every tenth is longer than a page, under a retention of a year.
func withChanges(t *testing.T) Store {
	s := newStore(t)
	chosen := Store{s.Path, 365 * day, true, now}
	var objects []string
	for i := range 300 {
		length := 100
		if i%10 == 0 {
			length = 9000
		}
		objects = append(objects, fmt.Sprintf(`{"id":"%d","note":"%s"}`, i, strings.Repeat("n", length)))
	}
	lookAt(t, chosen, 0, 1, "")
	lookAt(t, chosen, 2, 3, "", objects...)
	return s
}

func overwrite(from, to int) func([]byte) []byte {
	return func(content []byte) []byte {
		copy(content[from:to], bytes.Repeat([]byte{0xff}, to-from))
		return content
	}
}

func TestADamagedHistoryIsSalvaged(t *testing.T) {
	for name, tc := range map[string]struct {
		damage      func([]byte) []byte
		least, most int
	}{
		"its header":       {overwrite(0, 4096), 300, 300},
		"its table's root": {overwrite(4096, 8192), 300, 300},
		"five pages":       {overwrite(10*4096, 15*4096), 250, 299},
		"its later half":   {func(content []byte) []byte { return content[:len(content)/2] }, 120, 180},
		"one row": {func(content []byte) []byte {
			return bytes.ReplaceAll(content, []byte(`{"id":"77"`), []byte(`}"id":"77"`))
		}, 299, 299},
	} {
		t.Run(name, func(t *testing.T) {
			s := withChanges(t)
			rewrite(t, s.archivePath(), tc.damage)
			expectCount(t, s, tc.least, tc.most)
			expectCoverage(t, s, 365*day, true)
			if _, err := os.Stat(s.archivePath() + ".damaged"); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnEmptiedHistoryIsCalledDamaged(t *testing.T) {
	s := withChanges(t)
	rewrite(t, s.archivePath(), func([]byte) []byte { return nil })
	expectCoverage(t, s, s.Keep, true)
}

func TestASalvageThatWasCutShortIsDoneAgain(t *testing.T) {
	s := withChanges(t)
	database.CloseUnder(filepath.Dir(s.Path))
	must(t, os.Rename(s.archivePath(), s.archivePath()+unsalvaged))
	expectCount(t, s, 300, 300)
}

func TestADamagedCopyCostsNoChange(t *testing.T) {
	current, old := withChanges(t), released(t, time.Minute)
	for want, s := range map[int]Store{300: current, 4: old} {
		rewrite(t, s.Path, overwrite(0, 4096))
		if changes, err := s.Changes(start, now(), ""); !errors.Is(err, ErrDamaged) || len(changes) != want {
			t.Errorf("there are %d changes (%v), want %d", len(changes), err, want)
		}
	}
	expectCoverage(t, current, 365*day, false)
	expectCoverage(t, old, 90*day, true)
}

func TestLooksFromBeforeTheClockWasSetBackAreStale(t *testing.T) {
	s := newStore(t)
	const weeksAhead = 30_000
	lookAt(t, s, weeksAhead, weeksAhead+1, "", `{"id":"a","v":1}`, `{"id":"b"}`)
	must(t, s.Outdate("devices", start.Add(weeksAhead*time.Minute)))
	must(t, s.SetSync(Sync{Began: start.Add(weeksAhead * time.Minute)}))
	lists, _ := s.Lists()
	if sync, _ := s.LastSync(); !lists["devices"].Outdated || sync != (Sync{}) {
		t.Errorf("got %+v and %+v", lists, sync)
	}
	lookAt(t, s, 0, 1, "", `{"id":"a","v":2}`)
	expectChanges(t, s, "changed a v:1>2", "removed b")
	if lists, _ := s.Lists(); lists["devices"].Outdated || lists["devices"].First.IsZero() {
		t.Errorf("after a look, got %+v", lists)
	}
}

func TestWhatAFirstGlimpseLackedIsNotAdded(t *testing.T) {
	s := newStore(t)
	var records []record.Record
	for i, id := range []string{"a", "b", "c"} {
		at := start.Add(time.Duration(i) * time.Minute)
		records = append(records, record.Of(record.Set("id", id)))
		must(t, s.Glimpse("devices", records, at, at, ""))
	}
	expectChanges(t, s, "added c")
}
