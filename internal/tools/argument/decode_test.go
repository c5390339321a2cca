package argument_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

type nested struct {
	Servers []string `json:"servers"`
}

type pair struct {
	Key   string        `json:"key" arg:"required"`
	Value argument.Open `json:"value"`
}

type args struct {
	Name       *string           `json:"name"`
	Limit      int               `json:"limit" arg:"min=1,max=1000"`
	Priority   *int              `json:"priority"`
	Threshold  float64           `json:"threshold"`
	Enabled    *bool             `json:"enabled"`
	Direction  string            `json:"direction" arg:"enum=asc|desc"`
	Fields     []string          `json:"fields"`
	Where      []string          `json:"where" arg:"whole"`
	Properties []string          `json:"properties" arg:"text"`
	Parent     argument.Nullable `json:"parent"`
	Config     *nested           `json:"config"`
	Pairs      []pair            `json:"pairs"`
}

var looseForms = map[string]args{
	``: {}, `null`: {}, `"null"`: {}, `{}`: {},
	`"{\"limit\":5}"`: {Limit: 5},
	`{"name":null,"limit":null,"enabled":null,"fields":null,"config":null,"direction":null}`: {},
	`{"priority":"","enabled":"null","fields":"","direction":""}`:                            {},
	`{"name":[null],"priority":[null]}`:                                                      {},
	`{"limit":"5","threshold":"1.5","enabled":"TRUE"}`:                                       {Limit: 5, Threshold: 1.5, Enabled: new(true)},
	`{"limit":5.0,"direction":"DESC","name":42}`:                                             {Limit: 5, Direction: "desc", Name: new("42")},
	`{"name":"","priority":0,"enabled":false}`:                                               {Name: new(""), Priority: new(0), Enabled: new(false)},
	`{"limit":0}`: {}, `{"limit":"0"}`: {}, `{"limit":""}`: {},
	`{"toolCallId":"a","sessionId":"b","action":"c","chatInput":"d","wait_for_previous":true}`: {},
	`{"name":"null"}`:                    {Name: new("null")},
	`{"name":"[1]"}`:                     {Name: new("[1]")},
	`{"name":["a"]}`:                     {Name: new("a")},
	`{"fields":[]}`:                      {Fields: []string{}},
	`{"fields":"[]"}`:                    {Fields: []string{}},
	`{"fields":"a, b,"}`:                 {Fields: []string{"a", "b"}},
	`{"fields":"[\"a\",\"b, c\"]"}`:      {Fields: []string{"a", "b, c"}},
	`{"properties":["a,b","c"]}`:         {Properties: []string{"a", "b", "c"}},
	`{"where":"location=Dallas, TX"}`:    {Where: []string{"location=Dallas, TX"}},
	`{"parent":""}`:                      {Parent: argument.Nullable{Text: new("")}},
	`{"parent":null}`:                    {Parent: argument.Nullable{Null: true}},
	`{"config":"{\"servers\":\"a,b\"}"}`: {Config: &nested{[]string{"a", "b"}}},
	`{"pairs":"[{\"key\":\"a\"}]"}`:      {Pairs: []pair{{Key: "a"}}},
	`{"pairs":{"key":"a"}}`:              {Pairs: []pair{{Key: "a"}}},
}

var refusals = map[string]string{
	`[1]`:                                   "must be a JSON object",
	`{"limt":1}`:                            "The valid ones are: name, limit,",
	`{"limit":-1}`:                          "from 1 to 1000",
	`{"limit":1001}`:                        "from 1 to 1000",
	`{"limit":1.5}`:                         "whole number",
	`{"threshold":"NaN"}`:                   "a number",
	`{"enabled":"maybe"}`:                   "true or false",
	`{"direction":"up"}`:                    "one of asc, desc",
	`{"name":["a","b"]}`:                    "a single string",
	`{"config":{"action":1}}`:               `"config.action"`,
	`{"name":` + strings.Repeat("[", 1<<20): "nested more than 64",
	`{"config":7}`:                          "an object with servers",
	`{"config":{"x":1}}`:                    `"config.x"`,
	`{"pairs":[{}]}`:                        "pairs.key is required",
	`{"pairs":[null]}`:                      "without null",
	`{"name":"` + strings.Repeat("x", argument.MaxTextBytes+1) + `"}`: "Shorten it",
	`{"fields":"` + strings.Repeat("x,", argument.MaxItems+1) + `"}`:  "201 items",
}

func TestDecodeReadsLooseForms(t *testing.T) {
	for text, want := range looseForms {
		var got args
		if err := argument.Decode([]byte(text), &got); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %v\n%s", text, err, cmp.Diff(want, got))
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for text, phrase := range refusals {
		if err := argument.Decode([]byte(text), &args{}); !fault.Is(err, fault.InvalidInput) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%.60s: got %v, want %q", text, err, phrase)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for text := range looseForms {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := argument.Decode(text, &args{}); err != nil && !fault.Is(err, fault.InvalidInput) {
			t.Errorf("%q: %v", text, err)
		}
	})
}
