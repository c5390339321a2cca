package record

import (
	"encoding/json"
	"math"
	"testing"
	"time"
)

const device = `{"id":"d1","name":"core","note":null,"a*":1,"big":9007199254740993,"Calculated.cpu":{"avg":4},
	"modules":{"snmp":{"enabled":false}},"tags":[{"v":"x"},{},{"v":"y"}],"collector":{"_id":"c1"},"parent":"g1",
	"seen":"2026-03-01T10:00:00.000+02:00"}`

func TestGet(t *testing.T) {
	for path, want := range map[string]string{
		"name":                 `"core"`,
		"note":                 `null`,
		"big":                  `9007199254740993`,
		"modules.snmp.enabled": `false`,
		"Calculated.cpu.avg":   `4`,
		"tags.v":               `["x","y"]`,
		"tags.2.v":             `"y"`,
		"tags.1":               `{}`,
		"a*":                   `1`,
		// Absent, and no character of a path is a wildcard or an operator.
		"": "", "nam": "", "names": "", "name.": "", "name.x": "", "tags.3": "", "tags.-1": "", "n*": "", "tags.#": "", "@this": "",
	} {
		if got := Parse(device).Get(path); got.Raw != want || got.Exists() != (want != "") {
			t.Errorf("Get(%q) = %q, want %q", path, got.Raw, want)
		}
	}
}

func TestBuilding(t *testing.T) {
	base := Parse(`{"b":1, "a":{"x":2}}`)
	for name, tc := range map[string]struct {
		got  Record
		want string
	}{
		"_id becomes id":      {Parse(`{"name":"n","_id":"1"}`), `{"id":"1","name":"n"}`},
		"id wins over _id":    {Parse(`{"_id":"1","id":"2"}`), `{"_id":"1","id":"2"}`},
		"zero":                {Record{}, `{}`},
		"from a map":          {From(map[string]string{"a": "<&>"}), `{"a":"<&>"}`},
		"absent is left out":  {Of(Field{Name: "gone"}, Set(`q"`, nil), Set("f", false), Set("nan", math.NaN())), `{"q\"":null,"f":false,"nan":null}`},
		"with keeps order":    {base.With(Set("c", 3), Set("b", 0)), `{"b":0,"a":{"x":2},"c":3}`},
		"the later with wins": {base.With(Set("c", 3), Set("d", 4)).With(Set("c", 5)), `{"b":1,"a":{"x":2},"c":5,"d":4}`},
		"without":             {base.With(Set("c", 3), Set("b", 0)).Without("b", "a"), `{"c":3}`},
		"select is flat":      {base.Select("a.x", "missing", "b"), `{"a.x":2,"b":1}`},
		"select repeats once": {base.Select("b", "a.x", "b"), `{"b":1,"a.x":2}`},
		"base is unchanged":   {base, `{"b":1,"a":{"x":2}}`},
	} {
		if got := tc.got.String(); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestWithReplacesAWholeField(t *testing.T) {
	r := Parse(`{"os":{"old":1},"os.flat":2}`).With(Set("os", map[string]int{"new": 3}))
	for path, want := range map[string]string{"os.old": "", "os.flat": "2", "os.new": "3"} {
		if got := r.Text(path); got != want {
			t.Errorf("Text(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestAccessors(t *testing.T) {
	r := Parse(device)
	seen, ok := r.Time("seen")
	if _, named := r.Time("name"); !ok || named {
		t.Errorf("Time found seen: %t, name: %t", ok, named)
	}
	for _, tc := range []struct{ got, want string }{
		{r.ID(), "d1"},
		{r.Text("note"), ""},
		{r.Ref("parent"), "g1"},
		{r.Ref("collector"), "c1"},
		{r.Ref("note"), ""},
		{Stamp(seen.Add(time.Millisecond)), "2026-03-01T08:00:00Z"},
	} {
		if tc.got != tc.want {
			t.Errorf("got %q, want %q", tc.got, tc.want)
		}
	}
	if !(Record{}).IsZero() || Of().IsZero() {
		t.Error("IsZero confuses no record with an empty one")
	}
}

func TestJSONRoundTrip(t *testing.T) {
	const text = `[{"z":9007199254740993,"a":[1.50]},{}]`
	var records []Record
	if err := json.Unmarshal([]byte(text), &records); err != nil || JSON(records) != text {
		t.Errorf("got %s, %v", JSON(records), err)
	}
}

func FuzzGet(f *testing.F) {
	for _, path := range []string{"", ".", "name", "tags.v", "tags.0.v", "Calculated.cpu.avg", "modules..snmp"} {
		f.Add(device, path)
	}
	f.Add(`{"":{"":[[{"a":1}],2]}}`, "..a")
	f.Add(`{"a":[{"b":`, "a.b")
	f.Fuzz(func(t *testing.T, object, path string) {
		r := Parse(object)
		got := r.Get(path) // No input may panic.
		if !json.Valid([]byte(object)) || object[0] != '{' {
			return
		}
		if got.Exists() && !json.Valid([]byte(got.Raw)) {
			t.Errorf("Get(%q) = %q, which is not JSON", path, got.Raw)
		}
		// A name that is not UTF-8 cannot be a JSON key.
		if ValueOf(path).Str == path && r.With(Set(path, "set")).Text(path) != "set" {
			t.Errorf("Get(%q) misses the field that was just set", path)
		}
	})
}
