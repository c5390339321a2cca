package problems_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

var clock = when.Clock{Now: start, Zone: func() (*time.Location, error) { return time.LoadLocation("Europe/London") }}

const soundRules = `# Ours.
version: 1
rules:
  - issue: highCpu   # It compiles at night.
    devices: build-01
    threshold: 98%
%s
  # The carrier's work.
  - where: [location=Leeds]
    mute: yes
    from: 2026-07-01 22:00
    until: 2026-07-02 02:00
`

func withRule(text string) string { return strings.Replace(soundRules, "%s", text, 1) }

func TestAMistakeIsNamedByItsLineAndDropsNoOtherRule(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
		why  string
	}{
		{"  - issue: slow\n    expires: 2026-08-01\n    mute: true", 8, "expires is no field"},
		{"  - issue: slow\n    until:\n    mute: true", 8, "until must be a date"},
		{"  - issue: slow\n    mute: true\n    until: tomorrow", 9, "does not move"},
		{"  - issue: slow\n    devices: []\n    mute: true", 8, "is empty"},
		{"  - issue: saturated\n    item:\n    mute: true", 8, "item has no value"},
		{"  - issue: saturated\n    item: ''\n    mute: true", 8, "item has no value"},
		{"  - issue: saturated\n    item: *WAN*\n    mute: true", 8, "quotes"},
		{"  - issue: saturated\n    reason: \"open\n    mute: true", 8, "quotes"},
		{"  - issue: slow\n      threshold: 300", 7, "indent"},
		{"  - issue: slow\n\tthreshold: 300", 8, "indent"},
		{"  - issue: slow\n    threshold: 300\n    threshold: 400", 9, "already defined"},
		{"  - issue: slow\n    threshold: high", 8, "must be a number"},
		{"  - issue: slowness\n    mute: true", 7, "it can be unreachable"},
		{"  - issue: highCpu\n    threshold: 950", 7, "from 1 to 100"},
		{"  - issue: linkDown\n    threshold: 5", 7, "has no threshold"},
		{"  - issue: slow", 7, "neither threshold nor mute"},
		{"  - mute: true", 7, "every problem"},
		{"  - just words", 7, "no rule"},
		{"<<<<<<< HEAD", 7, "no rule"},
	} {
		all, mistakes, err := problems.Parse(withRule(c.text), clock)
		if err != nil || len(all) != 2 || len(mistakes) != 1 || mistakes[0].Line != c.line || !strings.Contains(mistakes[0].Why, c.why) {
			t.Errorf("%q gives %d rules, %v, %v", c.text, len(all), mistakes, err)
		} else if *all[0].Threshold != 98 || !all[1].From.Equal(time.Date(2026, 7, 1, 21, 0, 0, 0, time.UTC)) {
			t.Errorf("%q gives %+v", c.text, all)
		}
	}
}

func TestAnEditLeavesTheRestAsItWasTyped(t *testing.T) {
	typed := strings.ReplaceAll(withRule("  - issue: slow\n    treshold: 300"), "\n", "\r\n")
	file := problems.File{Path: filepath.Join(t.TempDir(), "r.yaml"), Clock: clock}
	edit := func(id string, put *problems.Rule) string {
		t.Helper()
		if _, err := file.Edit(t.Context(), id, put, false); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(file.Path)
		return string(text)
	}
	_ = os.WriteFile(file.Path, []byte(typed), 0o644)
	r := problems.Rule{Issue: "saturated", Item: "Gi0/1", Threshold: new(95.0)}
	edit(r.ID(), &r)
	r.Item, r.Threshold, r.Mute = "GigabitEthernet0/1", nil, true
	if got, want := edit(r.ID(), &r), typed+"  - issue: saturated\r\n    item: \"GigabitEthernet0/1\"\r\n    mute: true\r\n"; got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := edit(r.ID(), nil); got != typed {
		t.Errorf("got:\n%s", got)
	}
	_ = os.WriteFile(file.Path, []byte("version: 2\nrules:\n"), 0o644)
	if _, err := file.Edit(t.Context(), r.ID(), &r, false); !errors.Is(err, problems.ErrNewer) {
		t.Errorf("a newer file gives %v", err)
	}
}

func TestTheMostSpecificRuleWins(t *testing.T) {
	all, _, _ := problems.Parse(`rules:
- {issue: saturated, devices: [edge], item: Gi0/1, threshold: 96}
- {issue: saturated, devices: [edge], item: "*WAN*", threshold: 95}
- {issue: saturated, devices: [edge], threshold: 94}
- {issue: saturated, where: [location=Leeds], threshold: 93}
- {issue: saturated, item: "*WAN*", threshold: 92}
- {issue: saturated, threshold: 50}
- {issue: saturated, threshold: 91}
- {issue: saturated, threshold: 60, until: 2026-07-01}`, clock)
	book, _ := problems.NewRulebook(all, func([]string) (map[string]bool, error) { return map[string]bool{"1": true, "2": true}, nil })
	edge, core, york := &model.Device{ID: "1", Name: "EDGE"}, &model.Device{ID: "2"}, &model.Device{ID: "3"}
	for want, item := range map[float64]model.Item{
		96: {Device: edge, Name: "GigabitEthernet0/1", Alias: "wan 1"}, 95: {Device: edge, Name: "Gi0/2", Alias: "wan 2"}, 94: {Device: edge, Name: "Gi0/3"},
		93: {Device: core, Name: "Gi0/2", Alias: "wan"}, 92: {Device: york, Name: "Gi0/2", Alias: "wan"}, 91: {Device: york, Name: "Gi0/1"},
	} {
		if got := book.OnDevice(item.Device).Check(rules.Named("saturated"), &item, start).Level; got != want {
			t.Errorf("%+v has the limit %v, want %v", item, got, want)
		}
	}
}

// Whatever a file holds, a rule with any text is read back as it was set, and takes no other with it.
func FuzzRuleFile(f *testing.F) {
	f.Add(withRule(""), "Gi0/1")
	f.Add("rules: []", "a\n  - mute: true # \"\\ \u2028\x1b")
	f.Add("- issue: slow\n  reason: |\n    text", "*WAN*: [null]")
	f.Fuzz(func(t *testing.T, typed, text string) {
		before, _, err := problems.Parse(typed, clock)
		if text = strings.TrimSpace(text); err != nil || text == "" || !utf8.ValidString(text+typed) || strings.HasPrefix(typed, "\ufeff") {
			return
		}
		file := problems.File{Path: filepath.Join(t.TempDir(), "r.yaml"), Clock: clock}
		_ = os.WriteFile(file.Path, []byte(typed), 0o600)
		r := problems.Rule{Issue: "linkErrors", Devices: []string{text, "b"}, Item: text, Mute: true, Reason: text}
		replaced, err := file.Edit(t.Context(), r.ID(), &r, false)
		after, _, _ := file.Read()
		at := slices.IndexFunc(after, func(other problems.Rule) bool { return other.ID() == r.ID() })
		if err != nil || at < 0 || len(after) != len(before)-len(replaced)+1 {
			t.Fatalf("%d rules became %d: %v", len(before), len(after), err)
		}
		if r.Line = after[at].Line; !reflect.DeepEqual(after[at], r) {
			t.Errorf("got %+v", after[at])
		}
	})
}
