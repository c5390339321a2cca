// Package history is the local copy of one user's view of one company, with its changes over time.
// docs/history.md gives the format. Several processes may use a copy at once.
package history

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
)

// Times are epoch milliseconds.
const version1 = `
CREATE TABLE lists (
	key TEXT PRIMARY KEY, first_look INT DEFAULT 0, began INT DEFAULT 0, ended INT DEFAULT 0,
	whole_since INT DEFAULT 0, outdated INT DEFAULT 0, size INT DEFAULT 0, doubt TEXT DEFAULT '');
CREATE TABLE records (list TEXT, id TEXT, kind TEXT, digest INT, written INT, words TEXT, body TEXT);
CREATE UNIQUE INDEX by_id ON records (list, id);
CREATE INDEX by_words ON records (kind, words);
CREATE TABLE changes (kind TEXT, id TEXT, op TEXT, since INT, seen INT, brief TEXT, fields TEXT);
CREATE INDEX by_seen ON changes (seen);
CREATE TABLE syncs (only INT PRIMARY KEY, began INT, ended INT)`

// ErrDamaged means that the copy was set aside, and that a new one starts empty.
var ErrDamaged = errors.New("the local copy was damaged, and has been set aside to be rebuilt, so its earlier changes are lost")

// Store is one copy. Nothing is opened until it is used.
type Store struct {
	Path string
	// Keep is how long a change, or a look that is not repeated, counts.
	Keep time.Duration
}

func (s Store) Exists() bool {
	_, err := os.Stat(s.Path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s Store) use(work func(*sql.DB) error) error {
	db, err := database.Open(s.Path, version1)
	if err == nil {
		err = work(db)
	}
	if failure, fromSQLite := errors.AsType[*sqlite.Error](err); fromSQLite && (failure.Code()&0xff == sqlite3.SQLITE_CORRUPT || failure.Code() == sqlite3.SQLITE_NOTADB) {
		if err := database.SetAside(s.Path); err != nil {
			return fmt.Errorf("the local copy is damaged, and cannot be set aside: %w", err)
		}
		return ErrDamaged
	}
	return err
}

func (s Store) write(work func(*sql.Tx) error) error {
	return s.use(func(db *sql.DB) error { return database.Write(db, work) })
}

// each finds nothing in a copy that was never written.
func (s Store) each(query string, args, columns []any, visit func() error) error {
	if !s.Exists() {
		return nil
	}
	return s.use(func(db *sql.DB) error { return database.Each(db, query, args, columns, visit) })
}

func timeOf(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}

// List is what is known of one collection.
type List struct {
	// First is the first whole look, and Looked the start of the latest look of any sort.
	First, Looked time.Time
	Size          int
	// Doubt says why the latest look may have missed records.
	Doubt string
	// Outdated means that a write was sent since.
	Outdated bool
}

// Lists gives those that were looked at within Keep, by key.
func (s Store) Lists() (map[string]List, error) {
	lists := map[string]List{}
	var key string
	var first, began, outdated int64
	var l List
	err := s.each("SELECT key, first_look, began, outdated, size, doubt FROM lists WHERE began > ?", []any{time.Now().Add(-s.Keep).UnixMilli()},
		[]any{&key, &first, &began, &outdated, &l.Size, &l.Doubt}, func() error {
			l.First, l.Looked, l.Outdated = timeOf(first), timeOf(began), outdated >= began
			lists[key] = l
			return nil
		})
	return lists, err
}

// Outdate keeps a list from being answered from until a look begins after a time.
func (s Store) Outdate(key string, until time.Time) error {
	if !s.Exists() {
		return nil
	}
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO lists (key, outdated) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET outdated = max(outdated, ?2)", key, until.UnixMilli())
		return err
	})
}

// Sync is a pass over every list. Ended is before Began while one is unfinished.
type Sync struct{ Began, Ended time.Time }

func (s Store) LastSync() (Sync, error) {
	var began, ended int64
	err := s.each("SELECT began, ended FROM syncs", nil, []any{&began, &ended}, func() error { return nil })
	return Sync{timeOf(began), timeOf(ended)}, err
}

func (s Store) SetSync(sync Sync) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("REPLACE INTO syncs VALUES (1, ?, ?)", sync.Began.UnixMilli(), max(0, sync.Ended.UnixMilli()))
		return err
	})
}
