package sqlbox

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
)

// Rows are some of a table's, column by column. A column that the statement does not use is empty.
type Rows struct {
	Count   int
	Columns []Cells
	// IDs are for a table that has parts, and are the same for a row in whichever it comes.
	IDs []int64
}

// Cells are one column's values. Each text is held once, since most repeat.
type Cells struct {
	Texts []string
	// Refs has for each row null, number, or one more than its place in Texts.
	Refs []int32
	// Numbers is by row, as far as the last number.
	Numbers []float64

	places map[string]int32
}

const (
	null   = 0
	number = -1
)

// Value is a cell's content. The zero Value is NULL.
type Value struct {
	text     string
	number   float64
	isNumber bool
}

// TextValue is NULL for an empty text, so that a blank field and a missing one are found alike.
func TextValue(text string) Value { return Value{text: text} }

// NumberValue is NULL for NaN.
func NumberValue(n float64) Value { return Value{number: n, isNumber: !math.IsNaN(n)} }

// Add appends a value to a column of a type. It keeps no memory of the text that it is given.
func (c *Cells) Add(as Type, v Value) {
	if as.numeric() && v.text != "" {
		if n, err := strconv.ParseFloat(strings.TrimSpace(v.text), 64); err == nil {
			v = NumberValue(n)
		}
	}
	switch {
	case v.isNumber:
		c.Numbers = append(append(c.Numbers, make([]float64, len(c.Refs)-len(c.Numbers))...), v.number)
		c.Refs = append(c.Refs, number)
	case v.text == "":
		c.Refs = append(c.Refs, null)
	default:
		place, seen := c.places[v.text]
		if !seen {
			if c.places == nil {
				c.places = map[string]int32{}
			}
			c.Texts = append(c.Texts, strings.Clone(v.text))
			place = int32(len(c.Texts))
			c.places[c.Texts[place-1]] = place
		}
		c.Refs = append(c.Refs, place)
	}
}

// Append adds rows of the same table after these.
func (r *Rows) Append(more *Rows) {
	if r.Count == 0 {
		*r = *more
		return
	}
	r.Count, r.IDs = r.Count+more.Count, append(r.IDs, more.IDs...)
	for i, cells := range more.Columns {
		for row, ref := range cells.Refs {
			var v Value
			if ref == number {
				v = NumberValue(cells.Numbers[row])
			} else if ref != null {
				v = TextValue(cells.Texts[ref-1])
			}
			r.Columns[i].Add(Text, v)
		}
	}
}

// SortBy orders the rows by the name that each has in groups. Within a group they go by their keys, or without any stay as they are.
func (r *Rows) SortBy(groups Cells, keys []string) {
	members := make([][]int32, len(groups.Texts)+1)
	for row, ref := range groups.Refs {
		members[ref] = append(members[ref], int32(row))
	}
	order := members[null]
	for _, text := range slices.SortedFunc(slices.Values(groups.Texts), naming.Compare) {
		group := members[groups.places[text]]
		if keys != nil {
			slices.SortFunc(group, func(a, b int32) int { return strings.Compare(keys[a], keys[b]) })
		}
		order = append(order, group...)
	}
	r.IDs = reordered(r.IDs, order)
	for i := range r.Columns {
		cells := &r.Columns[i]
		cells.Refs, cells.Numbers = reordered(cells.Refs, order), reordered(cells.Numbers, order)
	}
}

func reordered[T any](values []T, order []int32) []T {
	if values == nil {
		return nil
	}
	sorted := make([]T, len(order))
	for to, from := range order {
		if int(from) < len(values) {
			sorted[to] = values[from]
		}
	}
	return sorted
}
