package clients

import (
	"regexp"
	"slices"
	"strings"
)

const mask = "********"

// Diff shows what changes, as lines that start with + or -. It is built from the
// entries and not from the file's text, so it is safe to print.
func (e Edit) Diff() string {
	if !e.Changed() {
		return ""
	}
	var out []string
	if e.before.text != string(e.before.raw) {
		out = append(out, "- byte order mark (the file is saved as UTF-8)")
	}
	for _, name := range e.touched() {
		before, after := e.describe(e.before, name), e.describe(e.after, name)
		for _, line := range before {
			if !slices.Contains(after, line) {
				out = append(out, "- "+line)
			}
		}
		for _, line := range after {
			if !slices.Contains(before, line) {
				out = append(out, "+ "+line)
			}
		}
	}
	return strings.Join(out, "\n")
}

// knownNotSecret matches the arguments of an old entry that are known not to be secrets.
var knownNotSecret = regexp.MustCompile(`^(--?[a-z-]+|/c|serve|dlx|@zenixsolutions/lumics-mcp(@[\w.]+)?|[^=\s]*\.[cm]?js)$`)

func (e Edit) describe(doc document, name string) []string {
	entry := doc.entry(name)
	keys := e.Client.shape
	if entry.Command == "" {
		return nil
	}
	if strings.Contains(entry.Command, "=") { // A whole shell line, which may set a secret.
		entry.Command = mask
	}
	args := slices.Clone(entry.Args)
	for i, arg := range args {
		ours := e.add != nil && slices.Contains(e.add.Args, arg) ||
			i > 0 && (entry.Args[i-1] == "--profile" || entry.Args[i-1] == "--config-dir")
		if !ours && !knownNotSecret.MatchString(arg) {
			args[i] = mask
		}
	}
	line := func(value any, path ...string) string {
		return keyText(name) + "." + dotted(path) + ": " + inline(value, jsonPair)
	}
	lines := []string{line(entry.Command, keys.command), line(args, "args")}
	for _, variable := range objectOf(entry.Env) {
		lines = append(lines, line(mask, keys.env, variable.key))
	}
	return lines
}
