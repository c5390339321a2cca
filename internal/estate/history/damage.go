package history

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
)

// A damaged file has the first suffix until its changes are saved, so that a kill meanwhile loses none.
const unsalvaged, salvaged = ".unsalvaged", ".damaged"

// ErrDamaged means that the copy was set aside, and that a new one starts empty. The history of changes stays.
var ErrDamaged = errors.New("the local copy was damaged, and has been set aside to be rebuilt")

// errMalformed is damage within a row, which SQLite does not notice.
var errMalformed = errors.New("a stored change is malformed")

// guarded does some work on a file. If that shows damage, it sets the file aside and returns setAside.
func guarded(path string, setAside error, work func() error) error {
	identity, _ := os.Stat(path) // A file that is yet to be made has none.
	err := work()
	failure, fromSQLite := errors.AsType[*sqlite.Error](err)
	if !errors.Is(err, errMalformed) && (!fromSQLite || failure.Code()&0xff != sqlite3.SQLITE_CORRUPT && failure.Code() != sqlite3.SQLITE_NOTADB) {
		return err
	}
	if err := database.SetAside(path, identity, path+unsalvaged); err != nil {
		return fmt.Errorf("%s is damaged, and cannot be set aside: %w", path, err)
	}
	return setAside
}

// salvage brings into the archive what can be read of the files that were set aside.
func (s Store) salvage() error {
	for _, path := range []string{s.archivePath(), s.Path} {
		var rows []row
		var days int64
		err := database.Salvage(path+unsalvaged, func(values []any) {
			if r, whole := rowOf(values); whole {
				rows = append(rows, r)
			} else if len(values) == 2 && values[0] == keptDays {
				days, _ = values[1].(int64)
			}
		})
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = s.writeArchive(func(tx *sql.Tx) error { return s.restore(tx, rows, days, path != s.Path) })
		}
		if err == nil {
			err = os.Rename(path+unsalvaged, path+salvaged)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// restore adds what a damaged file still held, with its retention in days if that is not 0.
func (s Store) restore(tx *sql.Tx, rows []row, days int64, wasArchive bool) error {
	coverage, err := coverageOf(tx)
	// Until there is an archive, the copy holds the history.
	if err == nil && (wasArchive || coverage.Keep == 0) {
		err = raise(tx, damagedAt, s.Now().UnixMilli())
	}
	if err == nil && days > 0 {
		err = raise(tx, keptDays, min(days, mostDays))
	}
	if err != nil {
		return err
	}
	return archive(tx, rows)
}

func rowOf(values []any) (r row, whole bool) {
	columns := r.columns()
	if len(values) != len(columns) {
		return r, false
	}
	for i, column := range columns {
		switch column := column.(type) {
		case *string:
			*column, whole = values[i].(string)
		case *int64:
			*column, whole = values[i].(int64)
		}
		if !whole {
			return r, false
		}
	}
	_, err := r.change()
	return r, err == nil
}

// wellFormed reports whether a row could have been written by a look.
func (r *row) wellFormed() bool {
	return slices.Contains([]string{"devices", "collectors", "ipgroups", SubnetKind, AddressKind}, r.kind) &&
		slices.Contains([]Op{Added, Removed, Changed}, Op(r.op)) && json.Valid([]byte(r.brief))
}
