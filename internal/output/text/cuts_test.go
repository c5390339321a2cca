package text_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

func TestACutSaysNothingOfUnseenRowsAndKeepsItsCaveats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(3, 300).Draw(t, "links")
		// A down link past the last one was never read.
		down := rapid.IntRange(0, count+count/4).Draw(t, "down")
		links := &series.Series{Columns: []string{"status"}}
		table := document.Table{Columns: document.OpenColumns([]string{"name", "status"})}
		for i := range count {
			name, status := fmt.Sprintf("TenGigabitEthernet1/0/%03d", i), map[bool]string{true: "down", false: "up"}[i == down]
			table.Rows = append(table.Rows, record.Of(record.Set("name", name), record.Set("status", status)))
			links.Tracks = append(links.Tracks, series.Track{Item: name, Name: name, Points: []series.Point{{At: time.Unix(0, 0), Values: series.Values{{Column: "status", Number: math.NaN(), Text: status}}}}})
		}
		shape := rapid.SampledFrom([]string{"list", "page", "series", "report", "best"}).Draw(t, "shape")
		switch shape {
		case "page":
			table.Page = &document.Page{Noun: "link", Offset: rapid.IntRange(0, count).Draw(t, "offset"), Limit: rapid.IntRange(1, 300).Draw(t, "limit")}
		case "series":
			table.Series, table.Rows = links, nil
		case "report":
			table.Name = "links"
		case "best":
			table.Total = count + count/4 + 1
		}
		doc := document.List("links", table)
		budget := rapid.IntRange(1000, 6000).Draw(t, "budget")
		said := strings.Repeat("x", rapid.IntRange(1, budget-500).Draw(t, "caveat")) + " end"
		doc.Caveats = []caveat.Caveat{caveat.Method.About("links", "%s", said)}
		if down >= count && shape != "best" {
			doc.Caveats = []caveat.Caveat{caveat.Unread.About("links", "%s", said)}
		}
		text := write(doc, config.Compact, budget)
		if len(text) > budget || strings.Contains(text, "in every row: ") || !strings.Contains(text, said) {
			t.Fatalf("over the budget, a claim about all rows, or a caveat lost: %s", text)
		}
		if down < count && shape != "page" && !strings.Contains(text, ",down") && !strings.Contains(text, "status=down (1)") {
			t.Fatalf("the down link left no trace: %s", text)
		}
	})
}

func TestAWholeListSharesAValue(t *testing.T) {
	row := record.Of(record.Set("name", "a\nnote: b"), record.Set("site", "\u202ex"), record.Set("rack", 4))
	want := "3 devices\nin every row: {\"site\":\"\\u202ex\",\"rack\":4}\nname" + strings.Repeat("\na\\u000anote: b", 3)
	if got := write(devices([]record.Record{row, row, row}, []string{"name", "site", "rack"}, 0), config.Compact, 1000); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := write(devices([]record.Record{row, row, row}, []string{"name", "rack"}, 0), config.Compact, 1000); !strings.Contains(got, "\nname,rack\n") {
		t.Errorf("a lone figure left its rows: %q", got)
	}
}
