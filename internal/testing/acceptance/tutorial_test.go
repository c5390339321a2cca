package acceptance

import (
	"bufio"
	"cmp"
	"regexp"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var (
	fenced      = regexp.MustCompile("(?s)```(sh|text)\r?\n(.*?)```")
	shellWord   = regexp.MustCompile(`(?:[^\s"]|"[^"]*")+`)
	printedID   = regexp.MustCompile(`changeId\W+([\w-]+)`)
	inReadmeRow = regexp.MustCompile("(?m)\\| `(lumics-mcp call .*)` \\|\r?$")
)

// typed gives the arguments of a command line, as a shell would.
func typed(line string) (args []string) {
	for _, word := range shellWord.FindAllString(line, -1)[1:] {
		args = append(args, strings.ReplaceAll(word, `"`, ""))
	}
	return args
}

// withSimulator starts a command that serves the demo, and sets the two variables that the tutorial names.
func (m *machine) withSimulator(args []string) *machine {
	cmd := m.command(binary, args...)
	printed, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = cmd.Wait() }) // The test's end kills it.
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if line := lines.Text(); strings.HasPrefix(line, "LUMICS_BASE_URL=") {
			m = m.with(line)
		} else if strings.HasPrefix(line, "LUMICS_TOKEN=") {
			return m.with(line)
		}
	}
	m.t.Fatal("the simulator printed no token")
	return nil
}

// TestTheTutorialAndTheReadmeWorkAsWritten runs each sh block, and looks in what it prints for the text block that follows.
func TestTheTutorialAndTheReadmeWorkAsWritten(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var printed, changeID string
	checked := 0
	for _, block := range fenced.FindAllStringSubmatch(readFile(t, repository, "docs", "tutorial.md"), -1) {
		if block[1] == "text" {
			servertest.Contains(t, printed, strings.TrimSpace(block[2]))
			checked++
			continue
		}
		for line := range strings.Lines(block[2]) {
			args := typed(strings.ReplaceAll(line, "CHANGE_ID", changeID))
			if args[0] == "demo" {
				m = m.withSimulator(args)
			} else if printed = m.lumics(0, args...); printedID.MatchString(printed) {
				changeID = printedID.FindStringSubmatch(printed)[1]
			}
		}
	}
	rows := inReadmeRow.FindAllStringSubmatch(readFile(t, repository, "README.md"), -1)
	for _, row := range rows {
		m.lumics(0, typed(row[1])...)
	}
	if checked < 6 || len(rows) != 3 {
		t.Errorf("%d results of the tutorial were checked, and %d commands of the README run", checked, len(rows))
	}
}
