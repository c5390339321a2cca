package sqlbox

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"modernc.org/sqlite/vtab"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// virtualTable shows SQLite a table's cells where they lie. Its indexes only narrow a scan: SQLite checks each row itself.
type virtualTable struct {
	*worker
	*Table
}

func (t *virtualTable) Create(ctx vtab.Context, args []string) (vtab.Table, error) {
	return t.Connect(ctx, args)
}

func (t *virtualTable) Connect(ctx vtab.Context, _ []string) (vtab.Table, error) {
	return t, ctx.Declare(t.declaration())
}
func (t *virtualTable) Disconnect() error          { return nil }
func (t *virtualTable) Destroy() error             { return nil }
func (t *virtualTable) Open() (vtab.Cursor, error) { return &cursor{virtualTable: t}, nil }

// likeMark takes the place of a column's number, among a plan's, for a pattern of the table's parts.
const likeMark = '~'

// BestIndex asks for the value of every equality. Its plan is their columns' numbers, a byte each from '0'.
func (t *virtualTable) BestIndex(info *vtab.IndexInfo) error {
	t.uses[t.Name] |= info.ColUsed
	rows, plan := float64(t.Size), []byte{}
	for i, c := range info.Constraints {
		if info.Constraints[i].ArgIndex = -1; !c.Usable || c.Column < 0 {
			continue
		}
		column, mark := t.Columns[c.Column], byte('0'+c.Column)
		switch {
		case c.Op == vtab.OpLIKE && column.Name == t.PartedBy:
			mark, rows = likeMark, rows/2
		case c.Op != vtab.OpEQ:
			continue
		case column.Name == "id", column.Type == Address, column.Type == MAC:
			rows = 1
		case column.Type == ID:
			rows = min(rows/10, 25)
		default:
			rows /= 10
		}
		info.Constraints[i].ArgIndex, plan = len(plan), append(plan, mark)
	}
	info.IdxStr, info.EstimatedRows, info.EstimatedCost = string(plan), int64(rows)+1, rows+1
	return nil
}

// part is rows that have arrived, with the indexes that scans have wanted.
type part struct {
	*Rows
	indexes map[int]*index
}

// index chains the rows of each key.
type index struct {
	chains map[string]chain
	// next has for each row the next one of its key.
	next []int32
}

type chain struct{ first, length int32 }

func numberKey(n float64) string {
	return string(binary.BigEndian.AppendUint64([]byte{0}, math.Float64bits(n+0)))
}

func (p *part) index(at int, keyOf func(text string) string) *index {
	if p.indexes[at] == nil {
		cells := p.Columns[at]
		x, keys := &index{map[string]chain{}, make([]int32, p.Count)}, make([]string, len(cells.Texts))
		for i, text := range cells.Texts {
			keys[i] = keyOf(text)
		}
		for row, ref := range slices.Backward(cells.Refs) {
			var key string
			switch ref {
			case null:
				continue
			case number:
				key = numberKey(cells.Numbers[row])
			default:
				key = keys[ref-1]
			}
			later := x.chains[key]
			x.next[row], x.chains[key] = later.first, chain{int32(row), later.length + 1}
		}
		p.indexes[at] = x
	}
	return p.indexes[at]
}

func (w *worker) part(need Need) (*part, error) {
	if w.parts[need] == nil {
		w.say(report{Need: &need})
		rows := <-w.arrived
		size := 8 * len(rows.IDs)
		for _, cells := range rows.Columns {
			size += 4*len(cells.Refs) + 8*len(cells.Numbers)
			for _, text := range cells.Texts {
				size += len(text)
			}
		}
		w.parts[need] = &part{rows, map[int]*index{}}
		return w.parts[need], w.hold(size)
	}
	return w.parts[need], nil
}

type cursor struct {
	*virtualTable
	rows *part
	// next is nil in a scan of all rows.
	next      []int32
	row, left int32
}

func (c *cursor) Filter(_ int, plan string, values []vtab.Value) (err error) {
	need := Need{Table: c.Name}
	for i, mark := range []byte(plan) {
		if text, _ := values[i].(string); (mark == likeMark || c.Columns[mark-'0'].Name == c.PartedBy) && c.quotes(text) {
			need.Part, need.Like = text, mark == likeMark
		}
	}
	if c.rows, err = c.part(need); err != nil {
		return err
	}
	c.next, c.row, c.left = nil, 0, int32(c.rows.Count)
	for i, mark := range []byte(plan) {
		if mark != likeMark && c.left > 0 && c.Columns[mark-'0'].Name != c.PartedBy {
			if err := c.narrow(int(mark-'0'), values[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// narrow follows the rows in which a column may equal a value, if those are fewer.
func (c *cursor) narrow(at int, value vtab.Value) error {
	column := c.Columns[at]
	text, isText := value.(string)
	var key string
	switch typed := value.(type) {
	case nil:
		c.left = 0
		return nil
	case int64:
		key = numberKey(float64(typed))
	case float64:
		key = numberKey(typed)
	case string:
		key = c.key(column.Type, text)
		if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && column.Type.numeric() {
			key = numberKey(n)
		}
	}
	// SQLite alone knows how it will convert the others.
	if key == "" || !isText && !column.Type.numeric() {
		return nil
	}
	x := c.rows.index(at, func(text string) string { return c.key(column.Type, text) })
	found := x.chains[key]
	if found.length < c.left {
		c.next, c.row, c.left = x.next, found.first, found.length
	}
	if found.length == 0 && isText && c.quotes(text) {
		return c.missed(at, text)
	}
	return nil
}

// missed keeps a mistyped value from passing for an answer of none.
func (c *cursor) missed(at int, text string) error {
	column, shown := c.Columns[at], words.Clip(text, 60)
	_, notNumber := strconv.ParseFloat(text, 64)
	switch {
	case column.Type.numeric() && notNumber != nil:
		return c.refuse(fault.Invalid("%s.%s cannot be '%s'. Its type is: %s.", c.Name, column.Name, shown, column.Type))
	case column.Values != nil && !slices.ContainsFunc(column.Values, func(value string) bool { return naming.Same(value, text) }):
		return c.refuse(fault.Invalid("%s.%s cannot be '%s'. It can be: %s.", c.Name, column.Name, shown, strings.Join(column.Values, " ")))
	case column.Type == Text && column.Values == nil || column.Type == ID:
		hint := fmt.Sprintf("No %s.%s is '%s'.", c.Name, column.Name, shown)
		if len(c.hints) < 3 && !slices.ContainsFunc(c.hints, func(said string) bool { return strings.HasPrefix(said, hint) }) {
			if texts := c.rows.Columns[at].Texts; column.Type == ID {
				hint += " That column holds ids, and not names."
			} else if len(texts) > 0 {
				hint += " The nearest are: " + strings.Join(words.Nearest(text, texts, 5), ", ") + "."
			}
			c.hints = append(c.hints, hint)
		}
	}
	return nil
}

func (c *cursor) Next() error {
	if c.left--; c.next == nil {
		c.row++
	} else {
		c.row = c.next[c.row]
	}
	return nil
}

func (c *cursor) Column(at int) (vtab.Value, error) {
	cells := &c.rows.Columns[at]
	if int(c.row) >= len(cells.Refs) {
		return nil, c.refuse(fault.New(fault.ServerError, "%s.%s was not read, which is a bug of lumics-mcp.", c.Name, c.Columns[at].Name))
	}
	switch ref := cells.Refs[c.row]; {
	case ref == null:
		return nil, nil
	case ref != number:
		return cells.Texts[ref-1], nil
	}
	n := cells.Numbers[c.row]
	if c.Columns[at].Type != Number && n == float64(int64(n)) {
		return int64(n), nil
	}
	return n, nil
}

func (c *cursor) Eof() bool    { return c.left <= 0 }
func (c *cursor) Close() error { return nil }

// Rowid is by which SQLite drops a row that two sides of an OR both found.
func (c *cursor) Rowid() (int64, error) {
	if c.PartedBy != "" {
		return c.rows.IDs[c.row], nil
	}
	return int64(c.row), nil
}
