package tools_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const (
	maxDefaultListBytes  = 58_000
	maxReadOnlyListBytes = 42_000
	maxInstructionBytes  = 1999
)

var updateSnapshots = flag.Bool("update", false, "rewrite the snapshots in testdata")

func listTools(t *testing.T, f *servertest.Fixture) gjson.Result {
	t.Helper()
	list, err := f.Session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return record.ValueOf(list)
}

func startWith(t *testing.T, settings config.Values) *servertest.Fixture {
	t.Helper()
	return servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 1}, Settings: settings})
}

var toolMention = regexp.MustCompile(`lumics_[a-z_]+`)

func expectRealToolNames(t *testing.T, text string) {
	t.Helper()
	for _, name := range toolMention.FindAllString(text, -1) {
		if _, exists := tools.Named(name); !exists {
			t.Errorf("there is no tool %s, named in: %s", name, text)
		}
	}
}

func TestCatalogueSnapshots(t *testing.T) {
	t.Parallel()
	for file, settings := range map[string]config.Values{
		"all.json": openGates, "default.txt": nil, "read-only.txt": openGates.With(config.Values{"READ_ONLY": "1"}),
		"no-delete.txt": openGates.With(config.Values{"NO_DELETE": "1"}), "dry-run.txt": {"DRY_RUN": "1"},
		"ipam.txt": {"TOOLSETS": "ipam"}, "devices-metrics.txt": {"TOOLSETS": "devices,metrics"},
	} {
		listed := listTools(t, startWith(t, settings)).Get("tools")
		var got strings.Builder
		if filepath.Ext(file) == ".json" {
			encoder := json.NewEncoder(&got)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			if err := encoder.Encode(json.RawMessage(listed.Raw)); err != nil {
				t.Fatal(err)
			}
		} else {
			for _, tool := range listed.Array() {
				got.WriteString(tool.Get("name").Str + "\n")
			}
		}
		path := filepath.Join("testdata", "catalogue", file)
		if *updateSnapshots {
			if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(want), "\r\n", "\n") != got.String() {
			t.Errorf("%s is out of date (%v). Run go test ./internal/tools -run Snapshots -update, and review the diff.", path, err)
		}
	}
}

func TestCatalogueSizes(t *testing.T) {
	t.Parallel()
	for readOnly, most := range map[string]int{"0": maxDefaultListBytes, "1": maxReadOnlyListBytes} {
		f := startWith(t, config.Values{"READ_ONLY": readOnly})
		size := len(listTools(t, f).Raw)
		t.Logf("READ_ONLY=%s: %d bytes", readOnly, size)
		if size > most {
			t.Errorf("the tool list is over %d bytes", most)
		}
		instructions := f.Session.InitializeResult().Instructions
		if instructions == "" || len(instructions) > maxInstructionBytes {
			t.Errorf("the instructions are %d bytes", len(instructions))
		}
		expectRealToolNames(t, instructions)
	}
}

func TestCatalogueRules(t *testing.T) {
	t.Parallel()
	withoutCompany := strings.Fields("get_me list_companies get_server_info revoke_tokens get_device_definition_components")
	for _, listed := range listTools(t, startWith(t, openGates)).Get("tools").Array() {
		name := listed.Get("name").Str
		tool, _ := tools.Named(name)
		has := func(argument string) bool { return listed.Get("inputSchema.properties." + argument).Exists() }
		hint := func(name string) bool { return listed.Get("annotations." + name + "Hint").Bool() }
		writes := tool.Class != tools.Read
		for rule, holds := range map[string]bool{
			"prefix":          strings.HasPrefix(name, tools.Prefix),
			"title":           listed.Get("title").Str != "",
			"description":     listed.Get("description").Str != "",
			"readOnlyHint":    hint("readOnly") == (!writes && tool.Name != "export_data" && tool.Name != "create_report"),
			"destructiveHint": !writes || listed.Get("annotations.destructiveHint").Exists() && hint("destructive") == (tool.Class != tools.Create && tool.Class != tools.Local),
			"idempotentHint":  tool.Class != tools.Create || !hint("idempotent"),
			"delete's class":  !strings.HasPrefix(tool.Name, "delete_") || tool.Class == tools.Destructive,
			"dryRun":          has("dryRun") == writes,
			"confirm":         has("confirm") == tool.Class.NeedsConfirm(),
			"companyId":       has("companyId") != slices.Contains(withoutCompany, tool.Name),
			"properties":      listed.Get("inputSchema.properties").IsObject(),
			"no outputSchema": !listed.Get("outputSchema").Exists(),
		} {
			if !holds {
				t.Errorf("%s breaks the rule: %s", name, rule)
			}
		}
		expectPortableSchema(t, name, listed.Get("inputSchema"))
		expectRealToolNames(t, listed.Raw)
	}
}

func expectPortableSchema(t *testing.T, at string, schema gjson.Result) {
	t.Helper()
	keywords := schema.Map()
	if keywords["type"].Type != gjson.String {
		t.Errorf("%s needs one type: %s", at, schema.Raw)
	}
	for banned := range strings.FieldsSeq("$ref $schema format anyOf oneOf allOf const") {
		if keywords[banned].Exists() {
			t.Errorf("%s uses %s", at, banned)
		}
	}
	if keywords["type"].Str == "array" {
		expectPortableSchema(t, at+"[]", keywords["items"])
	}
	properties := keywords["properties"].Map()
	for name, property := range properties {
		expectPortableSchema(t, at+"."+name, property)
	}
	for _, name := range keywords["required"].Array() {
		if !properties[name.Str].Exists() {
			t.Errorf("%s requires %s, which it lacks", at, name.Str)
		}
	}
}
