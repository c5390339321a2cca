package text_test

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/text"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

var (
	texts = rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.SampledFrom([]string{"a", "=b", "c, ", `"`, "d\n", "é☃", "\x01", "\x7f\u202e"}).Draw(t, "unit"),
			rapid.SampledFrom([]int{1, 3, 20, 100, 700}).Draw(t, "length"))
	})
	budgets = rapid.OneOf(rapid.Just(1000), rapid.IntRange(1000, 30000))
)

func write(doc *document.Document, format config.Format, budget int) string {
	return text.Writer{Format: format, Budget: budget, Advise: func(remedy.Remedy) string { return "Ask for less." }}.Write(doc)
}

func devices(rows []record.Record, columns []string, offset int, hints ...string) *document.Document {
	return document.List("", document.Table{Rows: rows, Columns: document.OpenColumns(columns), Hints: hints, Page: &document.Page{Noun: "device", Offset: offset, Limit: 1000}})
}

func drawRows(t *rapid.T) (rows []record.Record, columns []string) {
	columns = []string{"id"}
	for i := range rapid.SampledFrom([]int{1, 3, 60}).Draw(t, "columns") {
		columns = append(columns, fmt.Sprint("modules.snmp.setting", i))
	}
	values := rapid.SliceOfN(texts, 1, 4).Draw(t, "values")
	for i := range rapid.IntRange(1, 200/len(columns)).Draw(t, "rows") {
		fields := []record.Field{record.Set("id", fmt.Sprintf("%024d", i))}
		for j, column := range columns[1:] {
			fields = append(fields, record.Set(column, values[(i+j)%len(values)]))
		}
		rows = append(rows, record.Of(fields...))
	}
	return rows, columns
}

func drawSeries(t *rapid.T) *series.Series {
	drawn := &series.Series{Columns: []string{"cpu"}}
	for item := range rapid.IntRange(1, 4).Draw(t, "items") {
		track := series.Track{Item: fmt.Sprint(item), Name: texts.Draw(t, "name")}
		for i := range rapid.IntRange(1, 40).Draw(t, "points") {
			track.Points = append(track.Points, series.Point{At: time.Unix(int64(i), 0), Values: series.Values{{Column: "cpu", Number: float64(i * 7 % 11)}}})
		}
		drawn.Tracks = append(drawn.Tracks, track)
	}
	return drawn
}

func TestEveryBodyFitsAndSaysWhatItLeftOut(t *testing.T) {
	for name, draw := range map[string]func(*rapid.T, []record.Record, []string) *document.Document{
		"table": func(t *rapid.T, rows []record.Record, columns []string) *document.Document {
			return devices(rows, columns, 0, rapid.SliceOfN(texts, 0, 2).Draw(t, "hints")...)
		},
		"object": func(t *rapid.T, rows []record.Record, _ []string) *document.Document {
			return &document.Document{Summary: texts.Draw(t, "summary"), Facts: rows[0]}
		},
		"rows": func(t *rapid.T, rows []record.Record, columns []string) *document.Document {
			return document.List(texts.Draw(t, "summary"), document.Table{Rows: rows, Columns: document.OpenColumns(columns)})
		},
		"report": func(t *rapid.T, rows []record.Record, columns []string) *document.Document {
			return &document.Document{Summary: texts.Draw(t, "summary"), Facts: rows[0], Tables: []document.Table{{Name: "one", Rows: rows[1:], Columns: document.OpenColumns(columns)}, {Name: "two"}}}
		},
		"series": func(t *rapid.T, _ []record.Record, _ []string) *document.Document {
			return document.List("today", document.Table{Series: drawSeries(t), Columns: document.OpenColumns([]string{"time", "item", "name", "cpu"})})
		},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			rows, columns := drawRows(t)
			bare := draw(t, rows, columns)
			noted := *bare
			for _, note := range rapid.SliceOfN(texts, 0, 15).Draw(t, "notes") {
				noted.Caveats = append(noted.Caveats, caveat.Method.About("test", "%s", note))
			}
			budget := budgets.Draw(t, "budget")
			compact, text := write(&noted, config.Compact, budget), write(&noted, config.JSON, budget)
			if len(compact) > budget || len(text) > budget || !json.Valid([]byte(text)) {
				t.Fatalf("budget %d, compact %d, JSON %d:\n%s\n%s", budget, len(compact), len(text), compact, text)
			}
			got, whole := gjson.Parse(text), gjson.Get(write(&noted, config.JSON, 1<<26), "data")
			if said := got.Get("nextOffset").Exists() || !got.Get("complete").Bool() && strings.Contains(got.Get("notes.0").Str, "Thinned") ||
				strings.Contains(got.Get("notes.0").Str, "output limit"); said == (got.Get("data").Raw == whole.Raw) {
				t.Fatalf("a cut must be said, and only a cut: %s", text)
			}
			if whole.IsArray() && !strings.Contains(got.Get("notes.0").Str, "left out") {
				for _, row := range got.Get("data").Array() {
					if !strings.Contains(whole.Raw, row.Raw) {
						t.Fatalf("not a whole row: %s", row.Raw)
					}
				}
			}
			summary, _, _ := strings.Cut(compact, "\n")
			if !strings.Contains(summary, "nextOffset") && !strings.Contains(summary, "complete: false") {
				for line := range strings.Lines(write(bare, config.Compact, 1<<26)) {
					if !strings.HasPrefix(line, "note: ") && !strings.Contains(compact, line) {
						t.Fatalf("silently lost %q from %s", line, compact)
					}
				}
			}
		}))
	}
}

func TestPagingLosesNoRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := drawRows(t)
		rows = rows[:min(len(rows), 15)]
		budget, format := budgets.Draw(t, "budget"), rapid.SampledFrom([]config.Format{config.Compact, config.JSON}).Draw(t, "format")
		for offset := 0; offset < len(rows); {
			text := write(devices(rows, columns, offset), format, budget)
			next := len(rows)
			if _, rest, more := strings.Cut(text, "nextOffset"); more {
				if _, err := fmt.Sscanf(strings.TrimLeft(rest, `": `), "%d", &next); err != nil || next <= offset {
					t.Fatalf("no progress from %d: %s", offset, text)
				}
			}
			for i, row := range rows {
				if strings.Contains(text, row.ID()) != (i >= offset && i < next) {
					t.Fatalf("row %d is wrong on the page from %d to %d: %s", i, offset, next, text)
				}
			}
			offset = next
		}
	})
}

func TestCellsStayText(t *testing.T) {
	for value, want := range map[any]string{
		"a, b": "a, b", `say "hi"`: `say "hi"`, "two\nlines": `two\u000alines`, "note: x": "'note: x", "\x1b[2J\x00\u202e": `\u001b[2J\u0000\u202e`, "=1+1": "'=1+1", "@x": "'@x",
		-5: "-5", 12.3456: "12.35", 0.00012345: "0.000123", uint64(1<<63 + 1): "9223372036854775809", nil: "",
	} {
		text := write(document.List("s", document.Table{Columns: []document.Column{{Name: "value"}}, Rows: []record.Record{record.Of(record.Set("value", value))}}), config.Compact, 1000)
		head, body, _ := strings.Cut(text, "\nvalue\n")
		cells, err := csv.NewReader(strings.NewReader(body)).Read()
		if err != nil || len(cells) != 1 || cells[0] != want || strings.Contains(head, "formula") != strings.HasPrefix(want, "'") {
			t.Errorf("%v: got %q, %v from %q", value, cells, err, text)
		}
	}
}

func TestMain(m *testing.M) {
	// A fixed seed makes runs repeatable; -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
