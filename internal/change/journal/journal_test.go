package journal

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

func scratch(t *testing.T) Journal {
	folder := filepath.Join(t.TempDir(), "a 100% odd #name")
	t.Cleanup(func() { database.CloseUnder(folder) })
	return Of(config.Folder(folder), "https://lumics.example", "c", time.Now)
}

// idsIn gives a journal's changes, oldest first.
func idsIn(t *testing.T, v View) (ids []string) {
	t.Helper()
	page, total, err := v.Page(0, -1, true)
	if err != nil || total != len(page) {
		t.Fatalf("%d of %d changes, %v", len(page), total, err)
	}
	for _, entry := range page {
		ids = append(ids, entry.ID)
	}
	return ids
}

func store(t *testing.T, j Journal, entry Entry, outcomes ...Outcome) string {
	t.Helper()
	for _, outcome := range outcomes {
		entry.Steps = append(entry.Steps, &Step{Op: Update, Place: Place{Kind: "devices"}, Outcome: outcome})
	}
	claim, err := j.Begin(&entry)
	if err != nil {
		t.Fatal(err)
	}
	if err := claim.Save(); err != nil {
		t.Fatal(err)
	}
	claim.Release(entry.InDoubt() == 0)
	return claim.ID
}

func begin(t *testing.T, j Journal, note string) *Claim {
	claim, err := j.Begin(&Entry{Steps: []*Step{{Op: Update, Place: Place{Kind: "devices"}, After: record.Of(record.Set("note", note)), Outcome: Pending}}})
	if err == nil {
		err = claim.Save()
	}
	if err != nil {
		t.Error(err)
	}
	return claim
}

func TestManyWritersLoseNothing(t *testing.T) {
	j := scratch(t)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 10 {
				begin(t, j, "x").Release(true)
			}
		})
	}
	writers.Wait()
	entries := idsIn(t, View{Journal: j})
	if open, err := j.Unsettled(); len(entries) != 80 || err != nil || open != nil {
		t.Fatalf("%d entries, %v unsettled, %v", len(entries), open, err)
	}
	for _, path := range []string{j.dir, j.dir + ".db", j.dir + ".db-journal"} {
		if info, _ := os.Stat(path); info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestAChangeHasOneOwner(t *testing.T) {
	j := scratch(t)
	first := begin(t, j, "x")
	if j.Claim(first.ID) != nil {
		t.Fatal("a change under way was claimed")
	}
	first.Release(false)
	second := j.Claim(first.ID)
	if open, _ := j.Unsettled(); second == nil || second.Outcome() != Pending || len(open) != 1 || open[0].ID != first.ID {
		t.Fatalf("claimed %v of %v", second, open)
	}
	second.Release(true)
}

func TestTheOldestGoFirst(t *testing.T) {
	for note, want := range map[string]int{"x": 5, strings.Repeat("x", 3000): 3} {
		j := scratch(t)
		j.maxEntries, j.maxBytes = 5, 10_000
		var ids []string
		for range 12 {
			claim := begin(t, j, note)
			claim.Release(true)
			ids = append(ids, claim.ID)
		}
		if kept := idsIn(t, View{Journal: j}); !slices.Equal(kept, ids[12-want:]) {
			t.Errorf("kept %v of %v", kept, ids)
		}
	}
}

func TestABadFileIsNamedAndHidesNoOther(t *testing.T) {
	for content, phrase := range map[string]string{`{"version":1,"id":"00`: "cannot be read", `{"version":2}`: "newer", "": "cannot be read", `{"id":"000000001-aaaa","steps":[null]}`: "cannot be read"} {
		j := scratch(t)
		begin(t, j, "x").Release(true)
		for _, name := range []string{"000000001-aaaa.json", "000000002-aaaa.json4242", "notes.txt"} {
			if err := os.WriteFile(j.path(name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		err := j.Import()
		if entries := idsIn(t, View{Journal: j}); len(entries) != 1 || err == nil || !strings.Contains(err.Error(), phrase) || !strings.Contains(err.Error(), "000000001-aaaa.json") {
			t.Errorf("%q: %d entries, %v", content, len(entries), err)
		}
	}
}

// The files in testdata/format1 must never change.
func TestFormat1Opens(t *testing.T) {
	j := scratch(t)
	if err := errors.Join(os.CopyFS(j.dir, os.DirFS(filepath.Join("testdata", "format1"))), j.Import()); err != nil {
		t.Fatal(err)
	}
	ids := idsIn(t, View{Journal: j})
	if len(ids) != 3 {
		t.Fatalf("opened %v", ids)
	}
	for _, id := range ids {
		entry, err := j.Read(id)
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := os.ReadFile(filepath.Join("testdata", "format1", entry.ID+entrySuffix)); record.JSON(entry) != strings.TrimSpace(string(text)) {
			t.Errorf("%s was read as %s", text, record.JSON(entry))
		}
	}
}

func TestWithoutSecrets(t *testing.T) {
	kept, dropped := credential.WithoutSecrets(record.Parse(`{"id":"1","snmp":{"credential":"2","authPassword":"a","users":[{"privKey":"b","name":"n"}]},"ntp":["x"],"big":12345678901234567890}`))
	if kept.String() != `{"id":"1","snmp":{"credential":"2","users":[{"name":"n"}]},"ntp":["x"],"big":12345678901234567890}` || !slices.Equal(dropped, []string{"snmp.authPassword", "snmp.users.privKey"}) {
		t.Errorf("kept %s, dropped %v", kept, dropped)
	}
}

func TestSecretsAreFoundInAnyShape(t *testing.T) {
	kept, dropped := credential.WithoutSecrets(record.Parse(`{"v3":["x",{"authPass":"a"},[{"pwd":"b","psk":"c"}]],"bypass":true,"note":"use eyJhbGciOi.eyJpZCI.sig"}`))
	if kept.String() != `{"v3":["x",{},[{}]],"bypass":true,"note":"use [redacted]"}` || !slices.Equal(dropped, []string{"v3.authPass", "v3.pwd", "v3.psk", "note"}) {
		t.Errorf("kept %s, dropped %v", kept, dropped)
	}
}

func TestFormat1FilesAreBroughtInOnce(t *testing.T) {
	j := scratch(t)
	if err := errors.Join(os.CopyFS(j.dir, os.DirFS(filepath.Join("testdata", "format1"))), os.WriteFile(j.path("0my429k6g-jwhn"+openSuffix), nil, 0o600), j.Import()); err != nil {
		t.Fatal(err)
	}
	if open, _ := j.Unsettled(); len(open) != 1 || open[0].ID != "0my429k6g-jwhn" {
		t.Errorf("unsettled: %v", open)
	}
	mine := store(t, j, Entry{Author: Author{UserID: "mine"}}, Applied)
	if err := errors.Join(os.WriteFile(j.path("0my429kcn-dgb2"+entrySuffix), []byte("spoiled"), 0o600), j.Import()); err != nil || len(idsIn(t, View{Journal: j})) != 4 {
		t.Errorf("a file was read again: %v", err)
	}
	if own := idsIn(t, View{Journal: j, Private: true, Author: Author{UserID: "mine"}}); !slices.Equal(own, []string{mine}) {
		t.Errorf("one author sees %v", own)
	}
}

func TestDamageIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		spoil  func(path string) error
		phrase string
	}{
		"emptied":     {func(path string) error { return os.Truncate(path, 0) }, "is damaged"},
		"cut short":   {func(path string) error { return os.Truncate(path, 9000) }, "is damaged"},
		"overwritten": {func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("text ", 999)), 0o600) }, "is damaged"},
		"read-only":   {func(path string) error { return os.Chmod(path, 0o400) }, "is read-only"},
	} {
		folder := config.Folder(t.TempDir())
		t.Cleanup(func() { database.CloseUnder(string(folder)) })
		j := Of(folder, "https://lumics.example", strings.Repeat("c", 24), time.Now)
		store(t, j, Entry{}, Applied)
		if failures := CheckAll(folder); failures != nil {
			t.Fatalf("a sound journal: %v", failures)
		}
		database.CloseUnder(string(folder))
		if err := c.spoil(j.file()); err != nil {
			t.Fatal(err)
		}
		claim, err := j.Begin(&Entry{Steps: []*Step{{Op: Revoke}}})
		if err == nil {
			err = claim.Save()
			claim.Release(true)
		}
		for _, err := range append(CheckAll(folder), err) {
			if err == nil || !strings.Contains(err.Error(), j.file()+" "+c.phrase) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if len(CheckAll(folder)) != 1 {
			t.Errorf("%s: the check passed", name)
		}
	}
}

func TestWhatAnUnfinishedChangeNeedsIsKept(t *testing.T) {
	j := scratch(t)
	j.maxEntries = 4
	deleted := store(t, j, Entry{}, Applied)
	want := []string{deleted, store(t, j, Entry{Undoes: deleted}, Applied, NotSent), store(t, j, Entry{}, Unknown), ""}
	for range 10 {
		want[3] = store(t, j, Entry{}, Applied)
	}
	if kept := idsIn(t, View{Journal: j}); !slices.Equal(kept, want) {
		t.Errorf("kept %v, want %v", kept, want)
	}
	store(t, j, Entry{Undoes: deleted}, Applied)
	store(t, j, Entry{}, Applied)
	if _, err := j.Read(deleted); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a change that was wholly undone is still kept: %v", err)
	}
}

func TestANewerDatabaseIsLeftAlone(t *testing.T) {
	j := scratch(t)
	if _, err := database.OpenShared(j.dir+".db", schema, marksMaintenance, "CREATE TABLE later (x)"); err != nil {
		t.Fatal(err)
	}
	database.CloseUnder(filepath.Dir(j.dir))
	if _, err := j.Begin(&Entry{}); err == nil || !strings.Contains(err.Error(), "format 3, from a newer") {
		t.Errorf("got %v", err)
	}
}

func TestReadTakesOnlyAnID(t *testing.T) {
	j := scratch(t)
	claim := begin(t, j, "x")
	claim.Release(true)
	if _, err := j.Read(claim.ID); err != nil {
		t.Fatal(err)
	}
	if _, err := j.Read("../" + filepath.Base(j.dir) + "/" + claim.ID); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a path was followed: %v", err)
	}
}
