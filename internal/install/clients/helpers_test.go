package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var ours = Entry{Name: "lumics", Command: "/bin/lumics-mcp", Args: []string{"serve"}}

// scratch is a machine with an empty home, no variables and no programs.
func scratch(t *testing.T, goos string) Machine {
	return Machine{
		OS: goos, Home: t.TempDir(),
		Getenv:   func(string) string { return "" },
		LookPath: func(string) (string, error) { return "", exec.ErrNotFound },
	}
}

func named(id string) Client {
	c, _ := Named(id)
	return c
}

// holding returns a client, on a machine where its file has this text.
func holding(t *testing.T, id, text string) (Client, Machine) {
	t.Helper()
	c := named(id)
	m := scratch(t, "darwin")
	write(t, c.Path(m), text)
	return c, m
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func planAdd(t *testing.T, c Client, m Machine, alsoRemove ...string) Edit {
	t.Helper()
	edit, err := c.PlanAdd(m, ours, alsoRemove...)
	check(t, err)
	return edit
}

func planRemove(t *testing.T, c Client, m Machine) Edit {
	t.Helper()
	edit, err := c.PlanRemove(m, ours.Name)
	check(t, err)
	return edit
}

func apply(t *testing.T, edit Edit) (backup string) {
	t.Helper()
	backup, err := edit.Apply(t.Context())
	check(t, err)
	return backup
}

func hasOnlyOurs(t *testing.T, c Client, m Machine) {
	t.Helper()
	entries, err := c.Entries(m)
	check(t, err)
	equal(t, entries, []Entry{ours})
}
