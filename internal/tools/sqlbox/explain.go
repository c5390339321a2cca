package sqlbox

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

func (w *worker) tableNames() (names []string) {
	for _, table := range w.Tables {
		names = append(names, table.Name)
	}
	return names
}

func (w *worker) onlySelect() *fault.Error {
	return fault.New(fault.NotPermitted, "Only one SELECT can be run, over: %s. SELECT * FROM devices LIMIT 1 shows a table's columns.", strings.Join(w.tableNames(), " "))
}

func (w *worker) tooLarge() *fault.Error {
	return fault.Invalid("The statement was stopped, since it needs more than %d MiB, or %d MiB for one value. Filter sooner, and sort or group fewer and narrower columns.", w.Limits.Memory>>20, longestValue>>20)
}

// sqliteMessage is the driver's text without its codes.
var sqliteMessage = regexp.MustCompile(`(?s)^(?:SQL logic error: )?(.*?)(?: \(\d+\))?$`)

// explain gives a failure its cause and its fix.
func (w *worker) explain(err error) *fault.Error {
	failure, ofSQLite := errors.AsType[*sqlite.Error](err)
	switch {
	case w.refusal != nil:
		return w.refusal
	case !ofSQLite:
		return fault.From(err)
	case failure.Code() == sqlite3.SQLITE_NOMEM || failure.Code() == sqlite3.SQLITE_TOOBIG:
		return w.tooLarge()
	}
	message := words.Clip(sqliteMessage.FindStringSubmatch(err.Error())[1], 200)
	kind, name, _ := strings.Cut(message, ": ")
	name, _, _ = strings.Cut(name, " - ")
	name = strings.Trim(name[strings.LastIndex(name, ".")+1:], `"`)
	said := fault.Invalid("SQLite says: %s.", strings.TrimRight(message, ".?"))
	switch kind {
	case "no such table":
		return said.Adding("The tables, the nearest first: %s.", strings.Join(words.Nearest(name, w.tableNames(), len(w.Tables)), " "))
	case "no such function":
		return said.Adding("Besides SQLite's own there are: %s.", Functions)
	case "no such column":
		var all []string
		var lists string
		for _, table := range w.Tables {
			if regexp.MustCompile(`(?i)\b` + table.Name + `\b`).MatchString(w.SQL) {
				all, lists = append(all, table.ColumnNames()...), lists+" "+table.Name+" has: "+strings.Join(table.ColumnNames(), " ")+"."
			}
		}
		if slices.Sort(all); all != nil {
			return said.Adding("The nearest are: %s.%s", strings.Join(words.Nearest(name, slices.Compact(all), 3), ", "), lists)
		}
	}
	return said
}
