package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

var start = now().Add(-time.Hour)

func now() time.Time { return time.Date(2026, 7, 15, 14, 23, 17, 0, time.UTC) }

func newStore(t *testing.T) Store {
	folder := t.TempDir()
	t.Cleanup(func() { database.CloseUnder(folder) })
	return Store{Path: filepath.Join(folder, "copy.db"), Keep: 24 * time.Hour, Now: now}
}

// lookAt records a look that took from one minute to another.
func lookAt(t *testing.T, s Store, from, to time.Duration, doubt string, objects ...string) {
	t.Helper()
	var records []record.Record
	for _, object := range objects {
		records = append(records, record.Parse(object))
	}
	if err := s.Record("devices", records, start.Add(from*time.Minute), start.Add(to*time.Minute), doubt); err != nil {
		t.Fatal(err)
	}
}

func expectChanges(t *testing.T, s Store, want ...string) {
	t.Helper()
	changes, err := s.Changes(start, now(), "")
	var got []string
	for _, c := range changes {
		text := fmt.Append(nil, c.Op, " ", c.ID)
		for _, field := range c.Fields {
			text = fmt.Appendf(text, " %s:%s>%s", field.Path, field.Before, field.After)
		}
		got = append(got, string(text))
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		t.Errorf("changes are %q, %v, want %q", got, err, want)
	}
}

func TestOnlyRealChangesAreRecorded(t *testing.T) {
	s := newStore(t)
	lookAt(t, s, 0, 1, "", `{"id":"a","m":{"v":1,"lastDiscovery":"x"},"p":[{"k":1,"v":2},{"k":3}],"note":""}`, `{"id":"b"}`)
	lookAt(t, s, 2, 3, "", `{"_id":"a","p":[{"k":3},{"v":2,"k":1}],"m":{"lastDiscovery":"y","v":2},"updatedAt":"z"}`, `{"id":"c"}`)
	expectChanges(t, s, "added c", "changed a m.v:1>2", "removed b")
}

func TestACutListNeitherRemovesNorLaterAdds(t *testing.T) {
	s := newStore(t)
	lookAt(t, s, 0, 1, "cut", `{"id":"a"}`)
	lookAt(t, s, 2, 3, "", `{"id":"a"}`, `{"id":"b"}`)
	lookAt(t, s, 4, 5, "cut", `{"id":"b"}`)
	lookAt(t, s, 6, 7, "", `{"id":"a"}`, `{"id":"b"}`)
	expectChanges(t, s)
}

func TestASlowLookDoesNotUndoALaterOne(t *testing.T) {
	s := newStore(t)
	lookAt(t, s, 0, 1, "", `{"id":"a","v":1}`)
	lookAt(t, s, 3, 4, "", `{"id":"a","v":2}`, `{"id":"b"}`)
	lookAt(t, s, 2, 5, "", `{"id":"a","v":1}`)
	expectChanges(t, s, "added b", "changed a v:1>2")
}

func TestNoSecretIsStored(t *testing.T) {
	s := newStore(t)
	lookAt(t, s, 0, 1, "", `{"id":"a","modules":{"snmp":{"community":"hunter2-one"}}}`)
	lookAt(t, s, 2, 3, "", `{"id":"a","modules":{"snmp":{"community":"hunter2-two"}}}`)
	database.CloseUnder(filepath.Dir(s.Path))
	content, _ := os.ReadFile(s.Path)
	if info, _ := os.Stat(s.Path); strings.Contains(string(content), "hunter2") || os.PathSeparator == '/' && info.Mode().Perm() != 0o600 {
		t.Errorf("the copy holds a secret, or has mode %v", info.Mode())
	}
}

func TestADamagedCopyIsSetAside(t *testing.T) {
	s := newStore(t)
	if err := os.WriteFile(s.Path, []byte(strings.Repeat("not a database ", 500)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Lists(); !errors.Is(err, ErrDamaged) {
		t.Fatalf("got %v", err)
	}
	lookAt(t, s, 0, 1, "", `{"id":"a"}`)
	if lists, err := s.Lists(); err != nil || lists["devices"].Size != 1 {
		t.Errorf("the new copy has %v, %v", lists, err)
	}
	if _, err := os.Stat(s.Path + ".damaged"); err != nil {
		t.Error(err)
	}
}

func TestAFoldedTextFindsWordsWithAccents(t *testing.T) {
	s := newStore(t)
	lookAt(t, s, 0, 1, "", `{"id":"a","location":"São Paulo"}`, `{"id":"b","location":"Sa\u0303o Paulo"}`, `{"id":"c","location":"SAO PAULO"}`, `{"id":"d","location":"Lima"}`)
	var ids []string
	err := s.Containing("devices", []string{"sao paulo"}, func(_ string, r record.Record) { ids = append(ids, r.ID()) })
	if slices.Sort(ids); err != nil || !slices.Equal(ids, []string{"a", "b", "c"}) {
		t.Errorf("found %q, %v", ids, err)
	}
}
