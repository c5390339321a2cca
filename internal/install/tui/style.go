package tui

import (
	"io"
	"strings"
	"unicode"

	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"

	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
)

// Only the terminal's own palette is used, so the screens suit a light or dark background without asking which it is.
var (
	plain   = lipgloss.NewStyle()
	strong  = plain.Bold(true)
	faint   = plain.Faint(true)
	accent  = plain.Foreground(lipgloss.Magenta).Bold(true)
	good    = plain.Foreground(lipgloss.Green)
	bad     = plain.Foreground(lipgloss.Red)
	caution = plain.Foreground(lipgloss.Yellow).Bold(true)
)

func theme(dark bool) *huh.Styles {
	styles := huh.ThemeBase(dark)
	field := &styles.Focused
	field.Base = plain
	field.Title = strong
	field.ErrorMessage = bad
	field.ErrorIndicator = plain
	field.SelectSelector, field.MultiSelectSelector = accent.SetString("> "), accent.SetString("> ")
	field.SelectedOption = accent
	field.SelectedPrefix = accent.SetString("[x] ")
	field.TextInput.Prompt = accent
	field.TextInput.Placeholder = faint
	styles.Blurred = *field
	return styles
}

// withoutControls drops control characters, which a name from Lumics or a file could use to steer the terminal.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\t", "  "))
}

// coloured marks the added, removed and failed lines of a change.
func coloured(line string) lipgloss.Style {
	switch {
	case strings.HasPrefix(line, "+"):
		return good
	case strings.HasPrefix(line, "-"), strings.HasPrefix(line, "!"):
		return bad
	}
	return plain
}

// Print writes an outcome, in colour where out allows it.
func Print(out io.Writer, outcome setup.Outcome) {
	marks := map[setup.Mark]string{setup.Done: good.Render("✓ "), setup.Warning: caution.Render("! "), setup.Failed: bad.Render("✗ ")}
	for _, line := range outcome {
		text := withoutControls(line.Text)
		if line.Mark != setup.Plain {
			text = strings.ReplaceAll(text, "\n", "\n  ")
		}
		_, _ = lipgloss.Fprintln(out, marks[line.Mark]+text)
	}
}
