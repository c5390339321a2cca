package render

import (
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

const (
	// leastRowBytes is less than any row takes.
	leastRowBytes = 2
	// leastPointBytes is less than any row with a time takes.
	leastPointBytes = 20
	moreBudget      = "raise LUMICS_MAX_OUTPUT_CHARS"
)

func orEmpty(rows []record.Record) []record.Record { return append([]record.Record{}, rows...) }

// Table is a page of a list.
type Table struct {
	query.Page
	// Unique reports whether a reference's name can stand for its id. It may be nil.
	Unique func(id string) bool
	// Scope ends the summary line, as in "of 10.0.0.0/24".
	Scope string
}

func (t Table) size(int) int { return len(t.Rows) }

func (t Table) show(n, budget int) view {
	rows, columns, v := t.Rows[:n], t.Columns, view{total: &t.Total, notes: t.Notes}
	if n == 0 && len(t.Rows) > 0 {
		// A page of nothing would never advance, so the first row is shown in part.
		first, dropped := shrink(t.Rows[0], budget/8)
		rows, v.cut = []record.Record{first}, droppedFields(dropped)
		columns = slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !first.Get(column).Exists() })
	} else if n < len(t.Rows) {
		v.notes = append(slices.Clone(v.notes), "The output limit shortened this page; fewer fields fit more rows.")
	}
	v.summary = words.Count(t.Total, t.Noun)
	if end := t.Offset + len(rows); end < t.Total {
		v.nextOffset = &end
	}
	if len(rows) < t.Total && len(rows) > 0 {
		v.summary = fmt.Sprintf("%d-%d of %s", t.Offset+1, t.Offset+len(rows), v.summary)
	}
	v.summary += " " + t.Scope
	v.data = orEmpty(rows)
	v.compact = func() (string, []string) { return compactRows(rows, columns, t.Unique) }
	return v
}

// Object is one record.
type Object struct {
	Summary string
	Record  record.Record
}

func (o Object) size(budget int) int { return min(len(o.Record.String()), budget) }

func (o Object) show(n, _ int) view {
	shown, dropped := shrink(o.Record, n)
	return view{
		summary: words.Clip(o.Summary, 160), data: shown, cut: droppedFields(dropped),
		compact: func() (string, []string) { return shown.String(), nil },
	}
}

// shrink leaves out a record's largest fields until it fits in size bytes.
func shrink(r record.Record, size int) (_ record.Record, dropped []string) {
	excess := len(r.String()) - size
	fields := r.Fields()
	slices.SortStableFunc(fields, func(a, b record.Field) int { return len(b.Value.Raw) - len(a.Value.Raw) })
	for _, field := range fields {
		if excess > 0 && field.Name != "id" {
			dropped = append(dropped, field.Name)
			excess -= len(field.Name) + len(record.JSON(jsonText(field.Value.Raw))) + len(`"":,`)
		}
	}
	return r.Without(dropped...), dropped
}

// jsonText is text that is already JSON.
type jsonText string

func (j jsonText) MarshalJSON() ([]byte, error) { return []byte(j), nil }

func droppedFields(names []string) string {
	if names == nil {
		return ""
	}
	return fmt.Sprintf("The output limit left out %s. Ask with fields, or %s.", words.Clip(words.Some(names, 5), 100), moreBudget)
}

// Series is a series, which is thinned over its whole window when it is too long.
type Series struct{ metrics.Series }

func (s Series) size(budget int) int { return min(s.Size(), budget/leastPointBytes) }

func (s Series) show(n, _ int) view {
	total, thinned := s.Size(), s.Thin(n)
	rows := thinned.Rows()
	v := view{
		summary: fmt.Sprintf("%s of %s, %s", words.Count(len(rows), "point"), words.Count(len(thinned.Tracks), "item"), s.Window),
		data:    orEmpty(rows), total: &total,
		compact: func() (string, []string) { return compactRows(rows, s.Columns, nil) },
	}
	switch {
	case len(thinned.Tracks) < len(s.Tracks):
		v.cut = fmt.Sprintf("The output limit leaves room for only %d of %d items, those with the highest peaks, and %d of %d points. lumics_get_metric_summary ranks all devices; or narrow the question.",
			len(thinned.Tracks), len(s.Tracks), len(rows), total)
	case len(rows) < total:
		v.cut = fmt.Sprintf("Thinned from %d to %d points across the whole window, keeping peaks, so do not average these. For more, narrow the question or %s.", total, len(rows), moreBudget)
	}
	return v
}

// Rows is a short list that cannot be paged.
type Rows struct {
	Summary string
	Rows    []record.Record
	// Columns is nil for whole records.
	Columns []string
	// Total counts the matches, when Rows holds only the best.
	Total int
}

func (r Rows) size(budget int) int { return min(len(r.Rows), budget/leastRowBytes) }

func (r Rows) show(n, _ int) view {
	total := len(r.Rows)
	v := view{
		summary: words.Clip(r.Summary, 160), data: orEmpty(r.Rows[:n]), total: new(max(total, r.Total)),
		compact: func() (string, []string) { return compactRows(r.Rows[:n], r.Columns, nil) },
	}
	if n < total {
		v.cut = fmt.Sprintf("The output limit shows only %d of these %d. To see all, %s.", n, total, moreBudget)
	}
	return v
}
