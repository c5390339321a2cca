// Package document is a tool's answer before it has a format. It holds all of the answer: a writer pages it and fits it to a budget.
package document

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// Document is a summary, facts, tables and caveats.
type Document struct {
	// Summary is one line. A page or a series puts its own count before it, as in "3 addresses" + "in 10.0.0.0/24".
	Summary string
	Facts   record.Record
	// Links has the ids behind the names in Facts. Window is that of a timeline or an inspection. No text or file shows either.
	Links  record.Record
	Window when.Window
	// Tables come most important first. A list is one table with no name, and no facts.
	Tables  []Table
	Caveats []caveat.Caveat
	// Troubled means that it has a problem, for a script to act on.
	Troubled bool
	// ChangeID names a write in the journal.
	ChangeID string
	// Chart adds a picture. The rest must stand without it, since some hosts show only text.
	Chart *chart.Chart
	// File is one that the call made.
	File *files.Saved
	// Zone is the one that the caller chose, or nil for UTC.
	Zone *time.Location
}

func List(summary string, table Table) *Document {
	return &Document{Summary: summary, Tables: []Table{table}}
}

func (d *Document) IsList() bool { return len(d.Tables) == 1 && d.Tables[0].Name == "" }

// Complete reports whether the answer rests on all the data.
func (d *Document) Complete() bool {
	return !slices.ContainsFunc(d.Caveats, func(c caveat.Caveat) bool { return c.Code.Incomplete() })
}

// Table is rows under typed columns.
type Table struct {
	Name string
	// Columns is nil for whole records. A row may have more fields than these.
	Columns []Column
	Rows    []record.Record
	// Series takes the place of Rows. When it is too long it is thinned, and not cut at its end.
	Series *series.Series
	// Total counts the matches, when Rows holds only the best.
	Total int
	// Page is the part that the caller asked to see, of a list that can be paged.
	Page *Page
	// Identifies reports whether the name in a Reference column can stand for its id.
	Identifies func(id string) bool
	// Hints help to read the table. They never make the answer incomplete.
	Hints []string
	// Stamp is set for rows that can be edited and imported again.
	Stamp *Stamp
}

// Stamp is a last column that only a spreadsheet gets, by which an import knows a row's age.
type Stamp struct {
	Column string
	Of     func(row record.Record) string
}

type Page struct {
	// Noun is what a row is, such as "device".
	Noun          string
	Offset, Limit int
	// Of is the length of the whole list when Rows holds only the page, and otherwise 0.
	Of int
}

// Column is a field of a table's rows, by its dotted path.
type Column struct {
	Name string
	Type Type
}

type Type int

const (
	// Open is any JSON value, as in Lumics's own records.
	Open Type = iota
	Text
	Boolean
	Integer
	// Measure is a number of which only the leading digits mean anything.
	Measure
	// Time is in RFC 3339 form.
	Time
	// Reference is a record's id, and the next column is that record's name.
	Reference
)

// OpenColumns returns columns of Lumics's own fields. It keeps nil as nil.
func OpenColumns(names []string) (columns []Column) {
	for _, name := range names {
		columns = append(columns, Column{Name: name})
	}
	return columns
}

// Names returns the names of columns. It keeps nil as nil.
func Names(columns []Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}
