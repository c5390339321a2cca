package sqlbox

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

const workerVariable = "LUMICS_MCP_SQL_WORKER"

// init makes every program that can run a statement its own worker, and does so before SQLite starts, when alone its memory can be bounded.
func init() {
	if os.Getenv(workerVariable) != "" {
		work()
		os.Exit(0)
	}
}

// worker runs one statement.
type worker struct {
	Statement
	reports *gob.Encoder
	arrived chan *Rows
	uses    Uses
	parts   map[Need]*part
	// held is about the bytes of the cells and values that are held outside SQLite.
	held  int64
	hints []string
	zone  *time.Location
	zoned bool
	// refusal is the first reason to fail, of which SQLite passes on too little.
	refusal *fault.Error
}

func work() {
	debug.SetGCPercent(25) // The heap is mostly cells, which hold no pointers.
	orders := gob.NewDecoder(bufio.NewReader(os.Stdin))
	w := &worker{reports: gob.NewEncoder(os.Stdout), arrived: make(chan *Rows), uses: Uses{}, parts: map[Need]*part{}}
	if orders.Decode(&w.Statement) != nil {
		return
	}
	go func() {
		// The input ends if the server dies, and then so does a statement that never would.
		for {
			rows := new(Rows)
			err := orders.Decode(rows)
			for i := 0; err == nil && i < len(rows.Columns); i++ {
				err = orders.Decode(&rows.Columns[i])
			}
			if err != nil {
				os.Exit(1)
			}
			w.arrived <- rows
		}
	}()
	if result, err := w.run(context.Background()); err != nil {
		w.say(report{Failure: w.explain(err)})
	} else {
		w.say(report{Result: result})
	}
}

func (w *worker) say(r report) {
	if w.reports.Encode(r) != nil {
		os.Exit(1)
	}
}

func (w *worker) refuse(why *fault.Error) error {
	if w.refusal == nil {
		w.refusal = why
	}
	return why
}

// hold counts bytes against the limit of memory.
func (w *worker) hold(bytes int) error {
	if w.held += int64(bytes); w.held > w.Limits.Memory {
		return w.refuse(w.tooLarge())
	}
	return nil
}

// quotes reports whether a text is a literal of the statement. It only chooses what to read and to say, and never what is allowed.
func (w *worker) quotes(text string) bool {
	return strings.Contains(w.SQL, "'"+strings.ReplaceAll(text, "'", "''")+"'")
}

func (w *worker) run(ctx context.Context) (*Result, error) {
	tls := libc.NewTLS()
	// The heap's limit does nothing unless SQLite keeps count, which this build does only if asked.
	if sqlite3.Xsqlite3_config(tls, sqlite3.SQLITE_CONFIG_MEMSTATUS, libc.VaList(tls.Alloc(8), int32(1))) != sqlite3.SQLITE_OK {
		return nil, errors.New("its memory cannot be bounded")
	}
	sqlite3.Xsqlite3_hard_heap_limit64(tls, w.Limits.Memory)
	conn, err := w.open(ctx)
	if err == nil {
		w.zone, err = when.ParseZone(cmp.Or(w.Zone, "UTC"))
	}
	if err != nil {
		return nil, err
	}
	first, rest := firstStatement(tls, w.SQL)
	var columns []sqlite.ColumnInfo
	err = conn.Raw(func(driver any) (err error) {
		raw := driver.(interface {
			sqlite.AuthorizerRegisterer
			ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
		})
		if err := raw.RegisterAuthorizer(w.authorize); err != nil {
			return err
		}
		// ColumnInfo prepares a statement and does not run it. Comments and semicolons give it nothing to prepare.
		if second, err := raw.ColumnInfo(rest); second != nil || err != nil {
			w.refusal = nil
			return fault.Invalid("Give one statement at a time. WITH and UNION ALL combine several.")
		}
		if columns, err = raw.ColumnInfo(first); err == nil && len(columns) == 0 {
			return w.onlySelect()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	w.say(report{Planned: true, Uses: w.uses})
	rows, err := conn.QueryContext(ctx, first)
	if err != nil {
		return nil, err
	}
	return w.collect(rows, columns)
}

// open gives a connection to a database in memory, which has the tables and the functions.
func (w *worker) open(ctx context.Context) (*sql.Conn, error) {
	driver := &sqlite.Driver{}
	w.addFunctions(driver)
	for name, compare := range w.collations() {
		driver.MustRegisterCollationUtf8(name, compare)
	}
	var setup strings.Builder
	setup.WriteString("PRAGMA temp_store = MEMORY;")
	for i, table := range w.Tables {
		if err := driver.RegisterModule("rows_of_"+table.Name, &virtualTable{w, &w.Tables[i]}); err != nil {
			return nil, err
		}
		setup.WriteString("CREATE VIRTUAL TABLE " + table.Name + " USING rows_of_" + table.Name + ";")
	}
	sql.Register("sqlbox", driver)
	db, err := sql.Open("sqlbox", ":memory:?_dqs=0")
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, setup.String()+"PRAGMA query_only = ON"); err != nil {
		return nil, err
	}
	_, err = sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, longestValue)
	return conn, err
}

// longestValue is the most bytes of one text.
const longestValue = 4 << 20

// authorize allows by list.
func (w *worker) authorize(action sqlite.AuthorizerActionCode, table, function, _, _ string) sqlite.AuthorizerReturnCode {
	switch {
	case action == sqlite.AuthSelect, action == sqlite.AuthRecursive,
		action == sqlite.AuthFunction && function != "load_extension",
		action == sqlite.AuthRead && !slices.ContainsFunc([]string{"sqlite_", "pragma_", "dbstat"}, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(table), prefix) }):
		return sqlite.AuthorizerOK
	}
	_ = w.refuse(w.onlySelect())
	return sqlite.AuthorizerDeny
}

// firstStatement cuts text at the first semicolon that SQLite takes for a statement's end.
func firstStatement(tls *libc.TLS, text string) (first, rest string) {
	for i, c := range text {
		if c != ';' {
			continue
		}
		if prefix, err := libc.CString(text[:i+1]); err == nil {
			complete := sqlite3.Xsqlite3_complete(tls, prefix) == 1
			if libc.Xfree(tls, prefix); complete {
				return text[:i], text[i+1:]
			}
		}
	}
	return text, ""
}
