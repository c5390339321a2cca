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

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

func scratch(t *testing.T) Journal {
	return Of(config.Folder(t.TempDir()), "https://lumics.example", "c")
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
	entries, err := j.Since("")
	if open, _ := j.Unsettled(); len(entries) != 80 || err != nil || open != nil {
		t.Fatalf("%d entries, %v unsettled, %v", len(entries), open, err)
	}
	for _, path := range []string{j.dir, j.path(entries[0].ID + entrySuffix)} {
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
	if open, _ := j.Unsettled(); second == nil || second.Outcome() != Pending || !slices.Equal(open, []string{first.ID}) {
		t.Fatalf("claimed %v of %v", second, open)
	}
	second.Release(true)
}

func TestTheOldestGoFirst(t *testing.T) {
	for note, want := range map[string]int{"x": 5, strings.Repeat("x", 4000): 3} {
		j := scratch(t)
		j.maxEntries, j.maxBytes = 5, 10_000
		var ids, kept []string
		for range 12 {
			claim := begin(t, j, note)
			claim.Release(true)
			ids = append(ids, claim.ID)
		}
		entries, _ := j.Since("")
		for _, entry := range entries {
			kept = append(kept, entry.ID)
		}
		if !slices.Equal(kept, ids[12-want:]) {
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
		if entries, err := j.Since(""); len(entries) != 1 || err == nil || !strings.Contains(err.Error(), phrase) || !strings.Contains(err.Error(), "000000001-aaaa.json") {
			t.Errorf("%q: %d entries, %v", content, len(entries), err)
		}
	}
}

// The files in testdata/format1 must never change.
func TestFormat1Opens(t *testing.T) {
	entries, err := Journal{dir: filepath.Join("testdata", "format1")}.Since("")
	if err != nil || len(entries) != 3 {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
	for _, entry := range entries {
		if text, _ := os.ReadFile(filepath.Join("testdata", "format1", entry.ID+entrySuffix)); record.JSON(entry) != strings.TrimSpace(string(text)) {
			t.Errorf("%s was read as %s", text, record.JSON(entry))
		}
	}
}

func TestWithoutSecrets(t *testing.T) {
	kept, dropped := WithoutSecrets(record.Parse(`{"id":"1","snmp":{"credential":"2","authPassword":"a","users":[{"privKey":"b","name":"n"}]},"ntp":["x"],"big":12345678901234567890}`))
	if kept.String() != `{"id":"1","snmp":{"credential":"2","users":[{"name":"n"}]},"ntp":["x"],"big":12345678901234567890}` || !slices.Equal(dropped, []string{"snmp.authPassword", "snmp.users.privKey"}) {
		t.Errorf("kept %s, dropped %v", kept, dropped)
	}
}

func TestSecretsAreFoundInAnyShape(t *testing.T) {
	kept, dropped := WithoutSecrets(record.Parse(`{"v3":["x",{"authPass":"a"},[{"pwd":"b","psk":"c"}]],"bypass":true,"note":"use eyJhbGciOi.eyJpZCI.sig"}`))
	if kept.String() != `{"v3":["x",{},[{}]],"bypass":true,"note":"use [redacted]"}` || !slices.Equal(dropped, []string{"v3.authPass", "v3.pwd", "v3.psk", "note"}) {
		t.Errorf("kept %s, dropped %v", kept, dropped)
	}
}

func TestSelectFollowsTheFolder(t *testing.T) {
	j := scratch(t)
	write := func(user string) string {
		claim := begin(t, j, "x")
		claim.UserID = user
		if err := claim.Save(); err != nil {
			t.Fatal(err)
		}
		claim.Release(true)
		return claim.ID
	}
	expect := func(unreadable bool, want ...string) {
		t.Helper()
		entries, err := j.Select(func(h Heading) bool { return h.UserID == "mine" })
		var got []string
		for _, entry := range entries {
			got = append(got, entry.ID)
		}
		if !slices.Equal(got, want) || (err != nil) != unreadable {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	first, _ := write("mine"), write("theirs")
	expect(false, first)
	second := write("mine")
	expect(false, first, second)
	if err := errors.Join(os.Remove(j.path(first+entrySuffix)), os.WriteFile(j.path(write("theirs")+entrySuffix), []byte("{"), 0o600)); err != nil {
		t.Fatal(err)
	}
	expect(true, second)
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
