package relocate_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/relocate"
)

type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderOf(t *testing.T, content files) config.Folder {
	folder := config.Folder(filepath.Join(t.TempDir(), "lumics-mcp"))
	t.Cleanup(func() { database.CloseUnder(string(folder)) })
	for name, text := range content {
		must(t, os.MkdirAll(filepath.Dir(folder.Path(name)), 0o700))
		must(t, os.WriteFile(folder.Path(name), []byte(text), 0o600))
	}
	return folder
}

// expect compares all that a folder holds but its locks.
func expect(t *testing.T, folder config.Folder, want files) {
	t.Helper()
	got := files{}
	_ = fs.WalkDir(os.DirFS(string(folder)), ".", func(name string, _ fs.DirEntry, _ error) error {
		if text, err := os.ReadFile(folder.Path(name)); err == nil && !strings.HasSuffix(name, ".lock") {
			got[name] = string(text)
		}
		return nil
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func gather(t *testing.T, present config.Folder, former ...config.Folder) {
	t.Helper()
	if err := relocate.Gather(t.Context(), present, former); err != nil {
		t.Error(err)
	}
	for _, folder := range former {
		if left, err := os.ReadDir(string(folder)); err == nil {
			t.Errorf("%s is left, with %v", folder, left)
		}
	}
}

func TestSeveralAtOnceMoveEachFileOnceAndReplaceNone(t *testing.T) {
	present := folderOf(t, files{"console.json": "present", "history/b.db-wal": "stray"})
	first := folderOf(t, files{"console.json": "former", "credentials/a.json": "token", "history/a.db": "a", "history/a.db-wal": "a's log", "profiles.lock": ""})
	second := folderOf(t, files{"history/a.db": "other", "history/a.db-wal": "other's log", "history/b.db": "b", "history/c.db-wal": "stray", "profiles.lock": ""})
	written := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	must(t, os.Chtimes(first.Path("credentials/a.json"), written, written))
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() { gather(t, present, first, second) })
	}
	starts.Wait()
	expect(t, present, files{
		"console.json": "present", "console.json.former": "former", "credentials/a.json": "token", "history/b.db": "b",
		"history/a.db": "a", "history/a.db-wal": "a's log", "history/a.db.former": "other", "history/a.db.former-wal": "other's log",
	})
	if info, _ := os.Stat(present.Path("credentials/a.json")); !info.ModTime().Equal(written) || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file has the time %s and the mode %s", info.ModTime(), info.Mode())
	}
}

func TestNothingIsMadeWithoutAFormerFolder(t *testing.T) {
	present := folderOf(t, nil)
	gather(t, present, folderOf(t, nil))
	if _, err := os.Stat(string(present)); err == nil {
		t.Error("the folder was made")
	}
}

func TestAFolderIsNotMovedIntoItself(t *testing.T) {
	present := folderOf(t, files{"console.json": "kept"})
	must(t, relocate.Gather(t.Context(), present, []config.Folder{present}))
	expect(t, present, files{"console.json": "kept"})
}

func TestAFormerProfileIsAddedButLoosensNone(t *testing.T) {
	present := folderOf(t, files{"profiles.json": `{"profiles":{"default":{"settings":{"READ_ONLY":"on"}}}}`})
	gather(t, present, folderOf(t, files{"profiles.json": `{"profiles":{"default":{"settings":{"READ_ONLY":"off"}},"lab":{"settings":{"NO_DELETE":"on"}}}}`}))
	profiles, err := present.Profiles()
	if err != nil || len(profiles) != 2 || profiles["default"].Settings["READ_ONLY"] != "on" || profiles["lab"].Settings["NO_DELETE"] != "on" {
		t.Errorf("%v, %v", profiles, err)
	}
}

func journalIn(folder config.Folder) journal.Journal {
	return journal.Of(folder, "https://lumics.example", "c", time.Now)
}

// openWindow records a change of one step with its window, and returns its id.
func openWindow(t *testing.T, folder config.Folder) string {
	claim, err := journalIn(folder).Begin(&journal.Entry{Steps: []*journal.Step{{Op: journal.Update, Place: journal.Place{Kind: "devices"}, Outcome: journal.Applied}}})
	must(t, err)
	must(t, claim.Save())
	claim.Release(true)
	must(t, journalIn(folder).SetWindow(journal.Window{ID: claim.ID, Ends: time.Now()}))
	database.CloseUnder(string(folder))
	return claim.ID
}

func TestJournalsOfOneCompanyAreMergedOnce(t *testing.T) {
	present, former, again := folderOf(t, nil), folderOf(t, nil), folderOf(t, nil)
	ours, theirs := openWindow(t, present), openWindow(t, former)
	must(t, os.CopyFS(string(again), os.DirFS(string(former))))
	check := func(want map[string]bool) {
		t.Helper()
		entries, total, err := journal.View{Journal: journalIn(present)}.Page(0, -1, true)
		must(t, err)
		windows, err := journalIn(present).Windows()
		must(t, err)
		open := map[string]bool{}
		for _, entry := range entries {
			open[entry.ID] = false
		}
		for _, window := range windows {
			open[window.ID] = true
		}
		if total != 2 || !cmp.Equal(open, want) {
			t.Errorf("%d changes, with the windows %v; want %v", total, open, want)
		}
	}
	gather(t, present, former)
	check(map[string]bool{ours: true, theirs: true})

	// This is what a kill between the merge and the removal leaves.
	must(t, journalIn(present).CloseWindow(theirs))
	gather(t, present, again)
	check(map[string]bool{ours: true, theirs: false})
}

func TestWhatCannotBeMergedStaysAndIsNamed(t *testing.T) {
	damaged := files{"profiles.json": "{", "journal/a-c.db": strings.Repeat("damaged ", 200)}
	present, former := folderOf(t, files{"profiles.json": "{}", "journal/a-c.db": ""}), folderOf(t, damaged)
	err := relocate.Gather(t.Context(), present, []config.Folder{former})
	for name := range damaged {
		if err == nil || !strings.Contains(err.Error(), former.Path(name)) {
			t.Errorf("%s is not named in %v", name, err)
		}
	}
	expect(t, former, damaged)
}

func TestADatabaseInUseWaitsForTheNextStart(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("only Windows tells that a file is open")
	}
	held := files{"history/a.db": "a", "history/a.db-wal": "log"}
	present, former := folderOf(t, nil), folderOf(t, held)
	file, err := os.Open(former.Path("history/a.db"))
	must(t, err)
	if err := relocate.Gather(t.Context(), present, []config.Folder{former}); err == nil {
		t.Error("it was not reported")
	}
	expect(t, present, files{})
	must(t, file.Close())
	gather(t, present, former)
	expect(t, present, held)
}
