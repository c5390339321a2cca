package text

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// maxStates is the most distinct values that a column of states, as opposed to names, has.
const maxStates = 8

// tally counts the text values of each column, so that a cut can say what it dropped.
type tally map[string]map[string]int

func (t tally) add(column, value string) {
	if t[column] == nil {
		t[column] = map[string]int{}
	}
	if len(t[column]) <= maxStates {
		t[column][value]++
	}
}

func tallyOf(rows []record.Record, columns []document.Column) tally {
	t := tally{}
	for _, column := range columns {
		for _, row := range rows {
			if len(t[column.Name]) > maxStates {
				break
			}
			if value := row.Get(column.Name); value.Type == gjson.String || value.IsBool() {
				t.add(column.Name, value.String())
			}
		}
	}
	return t
}

func tallyOfSeries(s series.Series) tally {
	t := tally{}
	for _, track := range s.Tracks {
		for _, point := range track.Points {
			for _, value := range point.Values {
				if value.Text != "" {
					t.add(value.Column, value.Text)
				}
			}
		}
	}
	return t
}

// beyond says, in at most size bytes, which states the rows that are not shown have. States that no shown row has come first, then the rarest.
func (t tally) beyond(shown tally, size int) string {
	type state struct {
		text        string
		seen, count int
	}
	var states []state
	for column, counts := range t {
		// Values that never repeat are names.
		if len(counts) > maxStates || slices.Max(slices.Collect(maps.Values(counts))) == 1 {
			continue
		}
		for value, count := range counts {
			if seen := shown[column][value]; count > seen {
				states = append(states, state{fmt.Sprintf("%s=%s (%d)", column, words.Clip(words.Visible(value), 40), count-seen), min(seen, 1), count - seen})
			}
		}
	}
	slices.SortFunc(states, func(a, b state) int { return cmp.Or(a.seen-b.seen, a.count-b.count, strings.Compare(a.text, b.text)) })
	texts := make([]string, len(states))
	for i, s := range states {
		texts[i] = s.text
	}
	for n := min(len(texts), maxStates); n > 0; n-- {
		if said := " Not shown: " + words.Some(texts, n) + "."; len(record.JSON(said)) <= size {
			return said
		}
	}
	return ""
}
