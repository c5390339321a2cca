package acceptance

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// Each folder of testdata/released is named for a release's commit, and never changes.
var pinRelease = flag.String("pin", "", "write this build's interface to testdata/released/COMMIT")

// promises are facts about the interface, a line each, that a user's program may rely on.
type promises map[string]bool

func (p promises) add(format string, args ...any) { p[fmt.Sprintf(format, args...)] = true }

// keeps also accepts a tool that now requires only some of the arguments that it did.
func (p promises) keeps(promise string) bool {
	subject, was, aboutRequired := strings.Cut(promise, " requires only ")
	if !aboutRequired {
		return p[promise]
	}
	for line := range p {
		if is, same := strings.CutPrefix(line, subject+" requires only "); same {
			return !slices.ContainsFunc(gjson.Parse(is).Array(), func(name gjson.Result) bool { return !strings.Contains(was, name.Raw) })
		}
	}
	return false
}

func TestEveryReleasedInterfaceStillHolds(t *testing.T) {
	t.Parallel()
	m := newMachine(t).signedIn(demo.New(demo.Options{Behaviour: demo.Behaviour{SummarizeAnswers: true}})).
		with("LUMICS_OUTPUT_FORMAT=json", "LUMICS_ENABLE_BATCH_UPDATE=on", "LUMICS_ENABLE_TOKEN_REVOCATION=on")
	session := connect(t, m.command(binary), "")
	kept := promises{}
	kept.addCatalogue(t, session)
	kept.addResults(t, session)
	kept.addCommand(m)
	for _, setting := range config.Settings {
		kept.add("setting LUMICS_%s defaults to %q", setting.Name, setting.Default)
	}
	if *pinRelease != "" {
		lines := strings.Join(slices.Sorted(maps.Keys(kept)), "\n") + "\n"
		if err := os.WriteFile(filepath.Join("testdata", "released", *pinRelease, "interface.txt"), []byte(lines), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	releases, _ := filepath.Glob(filepath.Join("testdata", "released", "*", "interface.txt"))
	if len(releases) == 0 {
		t.Fatal("no release is pinned")
	}
	for _, release := range releases {
		for line := range strings.Lines(readFile(t, release)) {
			if promise := strings.TrimSpace(line); !kept.keeps(promise) {
				t.Errorf("%s no longer holds: %s", release, promise)
			}
		}
	}
}

func (p promises) addCatalogue(t *testing.T, session *mcp.ClientSession) {
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		p.add("tool %s readOnly=%t", tool.Name, tool.Annotations.ReadOnlyHint)
		p.addSchema(tool.Name, record.ValueOf(tool.InputSchema))
	}
	for prompt, err := range session.Prompts(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		for _, argument := range prompt.Arguments {
			p.add("prompt %s takes %s required=%t", prompt.Name, argument.Name, argument.Required)
		}
	}
	for template, err := range session.ResourceTemplates(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		p.add("resource %s", template.URITemplate)
	}
}

func (p promises) addSchema(path string, schema gjson.Result) {
	p.add("argument %s is %s", path, schema.Get("type").Str)
	for _, choice := range schema.Get("enum").Array() {
		p.add("argument %s takes %s", path, choice.Str)
	}
	if most := schema.Get("maximum"); most.Exists() {
		p.add("argument %s takes up to %s", path, most.Raw)
	}
	if items := schema.Get("items"); items.Exists() {
		p.addSchema(path+"[]", items)
	}
	if schema.Get("type").Str == "object" {
		p.add("argument %s requires only [%s]", path, strings.Trim(schema.Get("required").Raw, "[]"))
	}
	for name, property := range schema.Get("properties").Map() {
		p.addSchema(path+"."+name, property)
	}
}

// addResults makes each call of testdata/released/calls.txt in turn. LAST stands for the latest changeId.
func (p promises) addResults(t *testing.T, session *mcp.ClientSession) {
	lastChange := ""
	for line := range strings.Lines(readFile(t, filepath.Join("testdata", "released", "calls.txt"))) {
		tool, arguments, _ := strings.Cut(strings.ReplaceAll(line, "LAST", lastChange), " ")
		args, _ := gjson.Parse(arguments).Value().(servertest.Args)
		text := callText(t, session, tool, args)
		if !gjson.Valid(text) {
			t.Fatalf("%s failed: %s", line, text)
		}
		if id := gjson.Get(text, "changeId"); id.Exists() {
			lastChange = id.Str
		}
		p.addFields(tool+" ", gjson.Parse(text))
	}
}

func (p promises) addFields(path string, value gjson.Result) {
	switch {
	case value.IsArray():
		p.add("result %s is an array", path)
		for _, element := range value.Array() {
			p.addFields(path+"[]", element)
		}
	case value.IsObject():
		for name, member := range value.Map() {
			p.addFields(path+"."+name, member)
		}
	case value.IsBool():
		p.add("result %s is a boolean", path)
	case value.Type != gjson.Null:
		p.add("result %s is a %s", path, strings.ToLower(value.Type.String()))
	}
}

var (
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \w+)?  `)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
)

func (p promises) addCommand(m *machine, words ...string) {
	help := m.lumics(0, append(slices.Clone(words), "--help")...)
	command := strings.Join(append([]string{"lumics-mcp"}, words...), " ")
	for _, found := range helpFlag.FindAllStringSubmatch(help, -1) {
		p.add("flag %s %s%s", command, found[2], found[3])
		if found[1] != "" {
			p.add("flag %s %s is %s", command, found[1], found[2])
		}
	}
	_, commands, _ := strings.Cut(help, "Available Commands:")
	for _, found := range helpCommand.FindAllStringSubmatch(commands, -1) {
		p.addCommand(m, append(slices.Clone(words), found[1])...)
	}
}

// TestWhatTheFirstReleaseStoredOpensWhole uses a config folder that commit 9977c06 wrote: it signed in, made a collector,
// a device, a subnet and an address, moved the device, and deleted the subnet. Only the address and the token are replaced.
func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{Devices: 1, Seed: 7})
	m := newMachine(t)
	untouched := servertest.Snapshot(tenant)
	url := servertest.Listen(t, tenant)
	folder := filepath.Join("testdata", "released", "9977c06", "config")
	address := sha256.Sum256([]byte(url))
	here := strings.NewReplacer("{{BASE_URL}}", url, "{{TOKEN}}", tenant.Token(), "TENANT", fmt.Sprintf("%x-%s", address[:6], demo.CompanyID))
	var changes []gjson.Result
	for _, pattern := range []string{"*.json", "credentials/*", "journal/*/*.json"} {
		paths, _ := filepath.Glob(filepath.Join(folder, pattern))
		for _, path := range paths {
			content := readFile(t, path)
			m.put("saved"+here.Replace(filepath.ToSlash(strings.TrimPrefix(path, folder))), here.Replace(content))
			if gjson.Get(content, "steps").Exists() {
				changes = append(changes, gjson.Parse(content))
			}
		}
	}
	if len(changes) != 6 {
		t.Fatalf("the journal has %d changes", len(changes))
	}
	collector := changes[0].Get("steps.0.id").Str
	device := changes[1].Get("steps.0.id").Str
	tenant.Put("collectors", stored{"id": collector, "name": "kept-collector"})
	tenant.Put("devices", stored{"id": device, "name": "kept-device", "ipAddress": "192.0.2.9", "collector": collector, "deviceType": "switch", "location": "Attic"})

	m = m.with("LUMICS_BASE_URL="+url, "LUMICS_CONFIG_DIR="+filepath.Join(m.home, "saved"))
	m.says(m.lumics(0, "call", "get_server_info"), "profile default (file)", "read-only", url, demo.CompanyName)
	m.says(m.lumics(0, "changes"), "6 changes", `location from empty to ""Attic""`, "delete subnet")
	for i, change := range slices.Backward(changes) {
		m.says(m.with("LUMICS_READ_ONLY=off").lumics(0, "undo", change.Get("id").Str, "--yes"), "undid change")
		if i == len(changes)-1 {
			m.says(m.lumics(0, "call", "get_ipaddress", "ipSubnetId=198.51.100.0/24", "ipAddressId=198.51.100.7"), "kept-host", "02:00:00:00:00:07")
		}
	}
	servertest.ExpectSnapshot(t, tenant, untouched)
}
