package clients

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// edited plans an edit of text in memory.
func edited(id, text string, add *Entry, remove ...string) (Edit, error) {
	doc, err := named(id).parse([]byte(text))
	if err != nil {
		return Edit{}, err
	}
	return Edit{Client: named(id), before: doc, add: add, remove: remove}.computeAfter()
}

func pick(t *rapid.T, options ...string) string { return rapid.SampledFrom(options).Draw(t, "piece") }

// some draws up to three pieces, with each @ made into a key that starts with prefix.
func some(t *rapid.T, prefix string, options ...string) []string {
	pieces := make([]string, rapid.IntRange(0, 3).Draw(t, "count"))
	for i := range pieces {
		pieces[i] = strings.ReplaceAll(pick(t, options...), "@", fmt.Sprint(prefix, i))
	}
	return pieces
}

func someJSON(t *rapid.T) string {
	gap := func() string { return pick(t, "", " ", "\n", "\n\t", "\n    ", " /* } */ ", " // \"é\", {\n") }
	object := func(members []string) string {
		for i := range members {
			members[i] = gap() + members[i] + gap()
		}
		if len(members) == 0 {
			return "{" + gap() + "}"
		}
		return "{" + strings.Join(members, ",") + pick(t, "", ",") + gap() + "}"
	}
	values := []string{`"@":9007199254740993`, `"@" : 1.0e400`, `"@": "// \u00e9\""`, `"@": {"lumics": [1,],}`, `"@": {"command": "x"}`}
	root := some(t, "a", values...)
	if rapid.Bool().Draw(t, "section") {
		root = append(root, `"mcpServers":`+gap()+object(some(t, "s", values...)))
	}
	return gap() + object(append(root, some(t, "z", values...)...)) + gap()
}

func someTOML(t *rapid.T) string {
	lines := func(prefix string) string {
		return strings.Join(some(t, prefix, "@ = nan\n", "\n", "# é [x]\n", "  @=9007199254740993 # n\n", "@ = \"\"\"\n[mcp_servers.lumics]\n\"\"\"\n",
			"@.b = [\n 1, # one\n]\n", "'@' = { a = 1979-05-27T07:32:00-08:00 }\n"), "")
	}
	return lines("a") + pick(t, "", "mcp_servers = {}\n", "mcp_servers = { s = { command = '}' } } # c\n", "mcp_servers.s.command = 'x'\n",
		"[mcp_servers]\n", "[ mcp_servers . \"s\" ] # c\n", "[mcp_servers.s.env]\n") + lines("s") + pick(t, "", "[z]\n", "[[z]]\n") + lines("z")
}

func someYAML(t *rapid.T) string {
	lines := func(prefix, indent string) string {
		text := strings.Join(some(t, prefix, "@: 9007199254740993\n", "\n", "# é: x\n", "'@': it's # c\n", "@: |-\n  extensions:\n  # text\n",
			"@:\n- a\n- lumics: b\n", "@: {a: [1, \"}\"]}\n", "@: &@ x\n", "@:\n   cmd: \"a\n     b\"\n"), "")
		var indented strings.Builder
		for line := range strings.Lines(text) {
			indented.WriteString(indent + line)
		}
		return indented.String()
	}
	section := pick(t, "", "extensions: {}\n", "extensions: { s: {cmd: it's}, t: '}' } # c\n", "extensions: {\n  s: 1, # c\n  }\n", "extensions:\n", "\"extensions\": # c\n")
	if strings.HasSuffix(section, ":\n") || strings.HasSuffix(section, ": # c\n") {
		section += lines("s", pick(t, "  ", "    "))
	}
	return pick(t, "", "---\n") + lines("a", "") + section + lines("z", "")
}

func TestAddingAndRemovingLosesNothing(t *testing.T) {
	for id, generate := range map[string]func(*rapid.T) string{"cursor": someJSON, "codex": someTOML, "goose": someYAML} {
		t.Run(id, rapid.MakeCheck(func(t *rapid.T) {
			text := strings.TrimSuffix(generate(t), pick(t, "", "\n"))
			text = strings.ReplaceAll(text, "\n", pick(t, "\n", "\r\n"))
			entry := Entry{Name: pick(t, "lumics", "lumics-a"), Command: pick(t, "/bin/lumics-mcp", `C:\Users\Zoë O'Neil\lumics-mcp.exe`),
				Args: some(t, "", "serve", `a "b" # c`, `\n`, "${x}: {", "")}
			must := func(edit Edit, err error) Edit {
				if err != nil {
					t.Fatalf("%v\n%q", err, text)
				}
				return edit
			}
			added := must(edited(id, text, &entry))
			if must(edited(id, added.after.text, &entry)).Changed() {
				t.Fatalf("a second add changed %q", added.after.text)
			}
			removed := must(edited(id, added.after.text, nil, entry.Name))
			if !equalDecoded(added.before.without(nil), removed.after.without(nil)) || !survives(text, removed.after.text) {
				t.Fatalf("%q became %q", text, removed.after.text)
			}
			if len(added.before.entries()) > 0 && removed.after.text != text {
				t.Fatalf("%q was not restored: %q", text, removed.after.text)
			}
		}))
	}
}

// survives reports whether all of before but whitespace is in after, in order.
func survives(before, after string) bool {
	for _, r := range strings.Join(strings.Fields(before), "") {
		var found bool
		_, after, found = strings.Cut(after, string(r))
		if !found {
			return false
		}
	}
	return true
}

// FuzzEdit checks that any text is refused or edited for good, without a panic.
func FuzzEdit(f *testing.F) {
	f.Add("{\"mcpServers\": {\"lumics\": {\"command\": \"lumics-mcp\"}, /* c */ \"a\": 1,}}")
	f.Add("a = 1\n[mcp_servers]\nlumics = { command = 'lumics-mcp', env.A = 'b' } # c\n")
	f.Add("---\nextensions: &e\n  a: {b: 'c'}\n  lumics:\n    cmd: lumics-mcp # c\n    args:\n    - x\n")
	f.Add("{extensions: {a, lumics: {cmd: lumics-mcp}, }}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, id := range []string{"cursor", "codex", "goose"} {
			_, _ = edited(id, text, nil, ours.Name)
			added, err := edited(id, text, &ours)
			if err != nil {
				continue
			}
			if again, err := edited(id, added.after.text, &ours); err != nil || again.Changed() {
				t.Errorf("%s: a second add to %q: %v", id, added.after.text, err)
			}
			_, _ = edited(id, added.after.text, nil, ours.Name)
		}
	})
}
