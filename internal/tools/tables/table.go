// Package tables is what SQL may ask about: each table's columns, and how its rows are read through the estate and the Querier.
package tables

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
)

// Table is one that SQL can name.
type Table struct {
	sqlbox.Table
	// About says what a row is, and Meanings what each column holds.
	About    string
	Meanings []string

	read func(context.Context, *reading, sqlbox.Need) (*sqlbox.Rows, error)
}

// All are in the order of the manual.
var All = []Table{devices, collectors, interfaces, components, metrics, problems, subnets, addresses, groups, changes, companies}

type column[Row any] struct {
	sqlbox.Column
	meaning string
	of      func(Row) sqlbox.Value
}

func col[Row any](name string, as sqlbox.Type, meaning string, of func(Row) sqlbox.Value) column[Row] {
	return column[Row]{sqlbox.Column{Name: name, Type: as}, meaning, of}
}

func (c column[Row]) hidden() column[Row] {
	c.Hidden = true
	return c
}

func oneOf[Row any, Word ~string](c column[Row], values ...Word) column[Row] {
	for _, value := range values {
		c.Values = append(c.Values, string(value))
	}
	return c
}

// definition is a table whose rows are of one type.
type definition[Row any] struct {
	name, about string
	size        int
	columns     []column[Row]
	// rows calls add for each, never concurrently.
	rows func(ctx context.Context, r *reading, need sqlbox.Need, add func(Row)) error
	// group orders rows that come in no fixed order, since pages must agree. then orders those of one group, unless they come in order.
	group, then func(Row) string
	// partedBy is as in sqlbox.Table, and needs key, which tells each row from the others.
	partedBy string
	key      func(Row) [2]string
}

var keySeed = maphash.MakeSeed()

// table ends every table with the company's columns.
func (d definition[Row]) table() Table {
	t := Table{Table: sqlbox.Table{Name: d.name, Size: d.size, PartedBy: d.partedBy}, About: d.about}
	for _, c := range d.columns {
		t.Columns, t.Meanings = append(t.Columns, c.Column), append(t.Meanings, c.meaning)
	}
	t.Columns = append(t.Columns, sqlbox.Column{Name: "companyId", Type: sqlbox.ID, Hidden: true}, sqlbox.Column{Name: "company", Type: sqlbox.Text, Hidden: true})
	t.read = func(ctx context.Context, r *reading, need sqlbox.Need) (*sqlbox.Rows, error) {
		id, name := text(r.company.ID()), sqlbox.Value{}
		if r.uses(d.name, "company") {
			name = text(r.company.Label(ctx))
		}
		columns := append(slices.Clone(d.columns), column[Row]{of: func(Row) sqlbox.Value { return id }}, column[Row]{of: func(Row) sqlbox.Value { return name }})
		rows, used := &sqlbox.Rows{Columns: make([]sqlbox.Cells, len(columns))}, r.used[d.name]
		var groups sqlbox.Cells
		var keys []string
		err := d.rows(ctx, r, need, func(row Row) {
			for i, c := range columns {
				if used>>i&1 == 1 {
					rows.Columns[i].Add(c.Type, c.of(row))
				}
			}
			if d.group != nil {
				groups.Add(sqlbox.Text, text(d.group(row)))
			}
			if d.then != nil {
				keys = append(keys, strings.Clone(d.then(row)))
			}
			if rows.Count++; d.key != nil {
				key := d.key(row)
				rows.IDs = append(rows.IDs, int64(maphash.Comparable(keySeed, [3]string{r.company.ID(), key[0], key[1]})))
			}
		})
		if d.group != nil {
			rows.SortBy(groups, keys)
		}
		return rows, err
	}
	return t
}

var (
	text   = sqlbox.TextValue
	number = sqlbox.NumberValue
)

func boolean(truth bool) sqlbox.Value {
	if truth {
		return number(1)
	}
	return number(0)
}

func moment(at time.Time) sqlbox.Value {
	if at.IsZero() {
		return sqlbox.Value{}
	}
	return text(record.Stamp(at))
}

// field is a column of a record's value at a path.
func field[Row interface{ Get(string) record.Value }](name, path string, as sqlbox.Type, meaning string) column[Row] {
	return col(name, as, meaning, func(row Row) sqlbox.Value {
		switch value := row.Get(path); {
		case as == sqlbox.Boolean:
			return boolean(value.Bool())
		case as == sqlbox.ID:
			return text(record.IDOf(value))
		case as == sqlbox.JSON:
			return text(value.Raw)
		case as == sqlbox.Time && value.Type != gjson.String:
			return sqlbox.Value{}
		case as == sqlbox.Time:
			if at, err := time.Parse(time.RFC3339, value.Str); err == nil {
				return moment(at)
			}
			return text(value.Str)
		default:
			return text(strings.TrimSpace(value.String()))
		}
	})
}
