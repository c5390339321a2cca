package clients

import (
	"context"
	"regexp"
	"slices"
)

const claudeCode = "claude-code"

// desktopProbes list processes, and pick out Claude Desktop by where it is
// installed, since the Claude Code program has the same name.
var desktopProbes = map[string]struct {
	list  []string
	match *regexp.Regexp
}{
	"darwin": {[]string{"ps", "-x", "-o", "comm="}, regexp.MustCompile(`(?m)/Claude\.app/Contents/MacOS/Claude$`)},
	"linux": {
		[]string{"ps", "x", "-o", "args="},
		regexp.MustCompile(`(?m)^(\S*/)?claude-desktop(\s|$)|^\S*/claude-desktop/\S*(electron|claude)(\s|$)|^\S*electron\S* .*claude-desktop/\S*app\.asar`),
	},
	"windows": {
		[]string{"powershell", "-NoProfile", "-NonInteractive", "-Command", "(Get-Process claude -ErrorAction SilentlyContinue).Path"},
		regexp.MustCompile(`(?i)\\(AnthropicClaude\\|WindowsApps\\Claude_)`),
	},
}

// MustQuitFirst reports whether the client is running and would write its own copy
// of the file over an edit, as Claude Desktop does even from the tray.
func (c Client) MustQuitFirst(ctx context.Context, m Machine) bool {
	probe, known := desktopProbes[m.OS]
	if c.ID != "claude-desktop" || !known || m.Run == nil {
		return false
	}
	processes, _ := m.Run(ctx, probe.list[0], probe.list[1:]...) // If the list fails, the client counts as not running.
	return probe.match.Match(processes)
}

// tryClaudeCLI has Claude Code make the edit, since its file also holds the state of
// running sessions. It reports whether the program ran; the file shows how it fared.
func (e Edit) tryClaudeCLI(ctx context.Context) bool {
	if e.Client.ID != claudeCode || e.machine.Run == nil || e.hasUserKeys() {
		return false
	}
	claude, err := e.machine.LookPath("claude")
	if err != nil {
		return false
	}
	for _, name := range e.touched() {
		if _, found := e.before.get(name); found { // Adding a name twice fails.
			_, _ = e.machine.Run(ctx, claude, "mcp", "remove", "--scope", "user", name)
		}
	}
	if e.add != nil {
		add := []string{"mcp", "add", "--scope", "user", "--transport", "stdio", e.add.Name, "--", e.add.Command}
		_, _ = e.machine.Run(ctx, claude, slices.Concat(add, e.add.Args)...)
	}
	return true
}

// hasUserKeys reports whether the new entry holds more than `claude mcp add` would write.
func (e Edit) hasUserKeys() bool {
	if e.add == nil {
		return false
	}
	fields, _ := e.after.entries()[e.add.Name].(table)
	for key := range fields {
		if !slices.Contains([]string{"type", "command", "args", "env"}, key) {
			return true
		}
	}
	return len(e.after.entry(e.add.Name).Env) > 0
}
