package render_test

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

	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

var (
	texts = rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.SampledFrom([]string{"a", "=b", "c, ", `"`, "d\n", "é☃", "\x01"}).Draw(t, "unit"),
			rapid.SampledFrom([]int{1, 3, 20, 100, 700}).Draw(t, "length"))
	})
	budgets = rapid.OneOf(rapid.Just(1000), rapid.IntRange(1000, 30000))
)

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

func drawSeries(t *rapid.T) metrics.Series {
	series := metrics.Series{Values: []string{"cpu"}, Columns: []string{"time", "item", "name", "cpu"}}
	for item := range rapid.IntRange(1, 4).Draw(t, "items") {
		track := metrics.Track{Item: fmt.Sprint(item), Name: texts.Draw(t, "name")}
		for i := range rapid.IntRange(1, 40).Draw(t, "points") {
			track.Points = append(track.Points, metrics.Point{At: time.Unix(int64(i), 0), Values: []record.Field{record.Set("cpu", i*7%11)}})
		}
		series.Tracks = append(series.Tracks, track)
	}
	return series
}

func TestEveryBodyFitsAndSaysWhatItLeftOut(t *testing.T) {
	for name, draw := range map[string]func(*rapid.T, []record.Record, []string) render.Body{
		"table": func(t *rapid.T, rows []record.Record, columns []string) render.Body {
			return render.Table{Page: query.Page{Noun: "device", Rows: rows, Columns: columns, Total: len(rows), Notes: rapid.SliceOfN(texts, 0, 2).Draw(t, "hints")}}
		},
		"object": func(t *rapid.T, rows []record.Record, _ []string) render.Body {
			return render.Object{Summary: texts.Draw(t, "summary"), Record: rows[0]}
		},
		"rows": func(t *rapid.T, rows []record.Record, columns []string) render.Body {
			return render.Rows{Summary: texts.Draw(t, "summary"), Rows: rows, Columns: columns}
		},
		"report": func(t *rapid.T, rows []record.Record, _ []string) render.Body {
			return render.Report{Summary: texts.Draw(t, "summary"), Facts: rows[0], Sections: []render.Section{{Name: "one", Rows: rows[1:]}, {Name: "two"}}}
		},
		"series": func(t *rapid.T, _ []record.Record, _ []string) render.Body {
			return render.Series{Series: drawSeries(t)}
		},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			rows, columns := drawRows(t)
			result := render.Result{Body: draw(t, rows, columns), Notes: rapid.SliceOfN(texts, 0, 15).Draw(t, "notes")}
			budget := budgets.Draw(t, "budget")
			compact, text := result.Text(config.Compact, budget), result.Text(config.JSON, budget)
			if len(compact) > budget || len(text) > budget || !json.Valid([]byte(text)) {
				t.Fatalf("budget %d, compact %d, JSON %d:\n%s\n%s", budget, len(compact), len(text), compact, text)
			}
			got, whole := gjson.Parse(text), gjson.Get(result.Text(config.JSON, 1<<26), "data")
			if said := got.Get("nextOffset").Exists() || !got.Get("complete").Bool() && strings.Contains(got.Get("notes.0").Str, "LUMICS_MAX_OUTPUT_CHARS") ||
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
				bare := render.Result{Body: result.Body}.Text(config.Compact, 1<<26)
				for line := range strings.Lines(bare) {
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
			text := render.Result{Body: render.Table{Page: query.Page{Noun: "device", Rows: rows[offset:], Columns: columns, Total: len(rows), Offset: offset}}}.Text(format, budget)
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
		"a, b": "a, b", `say "hi"`: `say "hi"`, "two\nlines": "two\nlines", "=1+1": "'=1+1", "@x": "'@x",
		-5: "-5", 12.3456: "12.35", 0.00012345: "0.000123", uint64(1<<63 + 1): "9223372036854775809", nil: "",
	} {
		text := render.Result{Body: render.Rows{Summary: "s", Columns: []string{"value"}, Rows: []record.Record{record.Of(record.Set("value", value))}}}.Text(config.Compact, 1000)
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
