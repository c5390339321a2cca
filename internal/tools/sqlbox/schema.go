package sqlbox

import (
	"fmt"
	"strings"
)

// Table is what a statement may know of a table before it is read.
type Table struct {
	Name string
	// Columns are at most 63, which is as many as SQLite tells the use of.
	Columns []Column
	// Size is a guess at its rows, beside those of the other tables, by which joins are ordered.
	Size int
	// PartedBy names a column by whose value a part of the table can be read alone.
	PartedBy string
}

type Column struct {
	Name string
	Type Type
	// Hidden leaves it out of SELECT *.
	Hidden bool
	// Values, if set, are all that it can hold. Asking for another is an error, and not an empty answer.
	Values []string
}

// Type says how a column's values compare.
type Type string

const (
	ID   Type = "id"
	JSON Type = "JSON"
	// Text compares without case or accents, and with numbers by their value.
	Text Type = "text"
	// Address, MAC and Time compare by what they mean, in any spelling.
	Address Type = "address"
	MAC     Type = "MAC"
	Time    Type = "time"
	Boolean Type = "1 or 0"
	Integer Type = "integer"
	// Number is also for counts, so that dividing two keeps the fraction.
	Number Type = "number"
)

var declarations = map[Type]string{
	ID: "TEXT COLLATE NOCASE", JSON: "TEXT", Text: "TEXT COLLATE name", Address: "TEXT COLLATE address", MAC: "TEXT COLLATE mac", Time: "TEXT COLLATE moment",
	Boolean: "BOOLEAN", Integer: "INTEGER", Number: "REAL",
}

func (t Type) numeric() bool { return t == Boolean || t == Integer || t == Number }

func (t Table) declaration() string {
	var columns []string
	for _, c := range t.Columns {
		columns = append(columns, fmt.Sprintf("%q %s%s", c.Name, map[bool]string{true: "HIDDEN "}[c.Hidden], declarations[c.Type]))
	}
	return "CREATE TABLE x(" + strings.Join(columns, ", ") + ")"
}

// ColumnNames gives those of all its columns.
func (t Table) ColumnNames() (names []string) {
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}
