package clients

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
)

func TestOnlyOurEntryChanges(t *testing.T) {
	const (
		jsonEntry = "\"lumics\": {\n\t\t\t\"command\": \"/bin/lumics-mcp\",\n\t\t\t\"args\": [\"serve\"]\n\t\t}"
		tomlEntry = "[mcp_servers.lumics]\ncommand = \"/bin/lumics-mcp\"\nargs = [\"serve\"]"
		yamlEntry = "\n  lumics:\n    cmd: \"/bin/lumics-mcp\"\n    args: [\"serve\"]\n    name: \"lumics\"\n    type: \"stdio\"\n    envs: {}\n    enabled: true\n    timeout: 300"
	)
	// In text, « and » enclose what is added. Removing takes just that away, unless left says otherwise.
	for _, row := range []struct{ name, client, text, left string }{
		{name: "comments and a trailing comma", client: "zed", text: "// top\n{\n\t\"context_servers\": {\n\t\t\"a\": {}, // mine«\n\t\t" + jsonEntry + ",»\n\t},\n} // end"},
		{name: "no trailing comma", client: "gemini", text: "{\n\t\"n\": 12345678901234567890e999,\n\t\"mcpServers\": {\n\t\t\"a\": {}«,» // mine«\n\t\t" + jsonEntry + "»\n\t}\n}\n"},
		{name: "minified", client: "cursor", text: `{"mcpServers":{"a":{}«, "lumics": {"command": "/bin/lumics-mcp", "args": ["serve"]}»}}`},
		{name: "empty section", client: "cursor", text: "{\n\t\"mcpServers\": {«\n\t\t" + jsonEntry + "\n\t»}\n}"},
		{name: "a header in a string", client: "codex", text: "s = '''\n[mcp_servers.lumics]\n''' # mine\n«\n" + tomlEntry + "\n»"},
		{name: "dotted keys", client: "codex", text: "mcp_servers.a.command = 'a'«\n\n" + tomlEntry + "»"},
		{name: "inline table", client: "codex", text: "mcp_servers = { a = {}«, lumics = {command = \"/bin/lumics-mcp\", args = [\"serve\"]}» }\n"},
		{name: "block", client: "goose", text: "extensions: # mine\n  a:\n    args:\n    - x«" + yamlEntry + "»\n# next\nz: 1\n"},
		{name: "null", client: "goose", text: "extensions: # mine«" + yamlEntry + "»\nz: 1", left: "extensions: {} # mine\nz: 1"},
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			t.Run(row.name, func(t *testing.T) {
				before := regexp.MustCompile(`«[^»]*»`).ReplaceAllString(row.text, "")
				if !strings.Contains(before, "\n") {
					eol = "\n"
				}
				plain := strings.NewReplacer("«", "", "»", "", "\n", eol).Replace
				c, m := holding(t, row.client, plain(before))
				equal(t, read(t, apply(t, planAdd(t, c, m))), plain(before))
				equal(t, read(t, c.Path(m)), plain(row.text))
				apply(t, planRemove(t, c, m))
				equal(t, read(t, c.Path(m)), plain(cmp.Or(row.left, before)))
			})
		}
	}
}

func TestAnUpdateKeepsTheUsersKeys(t *testing.T) {
	for _, row := range [][2]string{
		{"cline", `{"mcpServers": {"lumics": {"autoApprove": ["a"], "command": COMMAND, /* mine */ "args": ARGS, "env": {"LUMICS_X": "1"}}}}`},
		{"codex", "[mcp_servers.lumics]\ncommand = COMMAND # mine\nargs = ARGS\ntimeout = 5\n[other]\n[mcp_servers.lumics.env]\nA = 'b'\n"},
		{"codex", "[mcp_servers]\nlumics.command = COMMAND\n'lumics' . args=ARGS\n"},
		{"codex", "[mcp_servers]\nlumics = { command = COMMAND, args = ARGS, enabled = false }\n"},
		{"goose", "extensions:\n    lumics:\n        cmd: COMMAND # mine\n        args: ARGS\n        enabled: false\n"},
		{"goose", "{extensions: {lumics: {cmd: COMMAND, args: ARGS, timeout: 5}}}"},
	} {
		c, m := holding(t, row[0], strings.NewReplacer("COMMAND", `"/old/lumics-mcp"`, "ARGS", `["a", "b"]`).Replace(row[1]))
		apply(t, planAdd(t, c, m))
		equal(t, read(t, c.Path(m)), strings.NewReplacer("COMMAND", `"/bin/lumics-mcp"`, "ARGS", `["serve"]`).Replace(row[1]))
	}
}

func TestReplacingTypeScriptShowsAndKeepsNoSecret(t *testing.T) {
	for _, row := range [][2]string{
		{"cursor", `{"mcpServers":{"NAME":{"command":"npx","args":["PACKAGE"],"env":{"LUMICS_TOKEN":"s3cret","KEEP":"private","LUMICS_PASSWORD":"s3cret\u0021"}}}}`},
		{"zed", `{"context_servers":{"NAME":{"command":{"path":"npx","args":["PACKAGE"],"env":{"KEEP":"private","LUMICS_TOKEN":"s3cret"}}}}}`},
		{"codex", "[mcp_servers.NAME]\ncommand='npx'\nargs=[\n'PACKAGE',\n]\nenv_vars=['LUMICS_X']\n[mcp_servers.NAME.env]\nLUMICS_TOKEN='''\ns3cret'''\nKEEP='private'\n"},
		{"codex", "mcp_servers.NAME={command='npx',args=['PACKAGE','--key=private'],env={KEEP='private',LUMICS_TOKEN='s3cret'}}"},
		{"goose", "extensions:\n  NAME:\n    cmd: npx\n    args:\n    - -y\n    - 'PACKAGE'\n    envs:\n      KEEP: private\n      LUMICS_TOKEN: >-\n        s3cret\n    env_keys: [LUMICS_X]\n"},
	} {
		for _, name := range []string{"lumics", "old"} {
			c, m := holding(t, row[0], strings.NewReplacer("NAME", name, "PACKAGE", "@zenixsolutions/lumics-mcp").Replace(row[1]))
			edit := planAdd(t, c, m, name)
			diff := edit.Diff()
			backup := read(t, apply(t, edit))
			text := read(t, c.Path(m))
			if strings.Contains(diff+backup+text, "s3cret") || strings.Contains(diff, "private") || !strings.Contains(diff, "LUMICS_TOKEN") ||
				strings.Contains(text, "LUMICS_") || strings.Contains(text, "KEEP") != (name == "lumics") {
				t.Errorf("diff:\n%s\nbackup:\n%s\nfile:\n%s", diff, backup, text)
			}
		}
	}
}

func TestDiff(t *testing.T) {
	c, m := holding(t, "cursor", `{"key":"private","mcpServers":{"lumics":{"command":"/old/lumics-mcp","args":["serve"],"env":{"A":"private"}}}}`)
	equal(t, planAdd(t, c, m).Diff(), "- lumics.command: \"/old/lumics-mcp\"\n+ lumics.command: \"/bin/lumics-mcp\"")
}

func TestAnUnrelatedEntryIsLeftAlone(t *testing.T) {
	c, m := holding(t, "cursor", `{"mcpServers": {"lumics": {"url": "https://example.test"}}}`)
	_, err := c.PlanAdd(m, ours)
	failsWith(t, err, "starts something else")
	equal(t, planRemove(t, c, m).Changed(), false)

	c, m = holding(t, "cursor", `{"mcpServers": {"other": {"command": "other"}}}`)
	apply(t, planAdd(t, c, m, "other"))
	equal(t, strings.Contains(read(t, c.Path(m)), "other"), true)
}

func TestABrokenFileIsNamedWithItsLine(t *testing.T) {
	for _, row := range [][3]string{
		{"cursor", "{\n\"a\": 1,\n\"b\": s3cret\n}", "line 3"},
		{"cursor", "{\n\"a\": 1\n", "line 2"},
		{"cursor", "\n[]", "line 2"},
		{"cursor", `{"mcpServers": []}`, `"mcpServers" must`},
		{"codex", "a = 1\nb = s3cret\n", "line 2"},
		{"codex", "a = 1\n\na = 2\n", "line 3"},
		{"goose", "a: 1 # c\r\nb: 2\r\nc: s3cret: x\r\n", "line 3"},
	} {
		c, m := holding(t, row[0], row[1])
		_, err := c.PlanAdd(m, ours)
		failsWith(t, err, c.Path(m)+": "+row[2])
		equal(t, err != nil && strings.Contains(err.Error(), "s3cret"), false)
		equal(t, read(t, c.Path(m)), row[1])
	}
}

func TestAnEditThatWouldReachFurtherIsRefused(t *testing.T) {
	for _, row := range [][2]string{
		{"cursor", `{"mcpServers": {"lumics": {"command": "a"}, "lumics": {"command": "lumics-mcp"}}}`},
		{"goose", "extensions:\n  lumics: &shared\n    cmd: lumics-mcp\n  other: *shared\n"},
	} {
		c, m := holding(t, row[0], row[1])
		_, err := c.PlanRemove(m, "lumics")
		failsWith(t, err, "cannot be edited safely")
	}
}

func TestEmptyFilesAndByteOrderMarks(t *testing.T) {
	for id, own := range map[string][]string{
		"cursor": {"// only", "\ufeff{}", "\xff\xfe{\x00}\x00", `{"mcpServers": null}`},
		"codex":  {"# only", "[mcp_servers]", "mcp_servers = {}"},
		"goose":  {"# only", "---\n", "{}", "extensions: ~", "extensions: null\n", "extensions: {}\n"},
	} {
		for _, text := range append(own, "", " \n", "\ufeff", "\xff\xfe") {
			c, m := holding(t, id, text)
			apply(t, planAdd(t, c, m))
			hasOnlyOurs(t, c, m)
			equal(t, strings.ContainsAny(read(t, c.Path(m)), "\ufeff\x00"), false)
		}
	}
	c, m := holding(t, "claude-desktop", "\ufeff"+Snippet(ours))
	apply(t, planAdd(t, c, m))
	equal(t, read(t, c.Path(m)), Snippet(ours))
}

func TestCodexPassesOnTheWayToTheKeyring(t *testing.T) {
	edit := planAdd(t, named("codex"), scratch(t, "linux"))
	equal(t, strings.Contains(edit.after.text, `env_vars = ["DBUS_SESSION_BUS_ADDRESS"`), true)
}
