// Package history is the local copy of one user's view of one company, with its changes over time.
// docs/formats.md gives the format. Several processes may use a copy at once.
package history

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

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

// From version 2, changes holds only those that wait for the archive. archived has a row once there is one,
// and unlisted is the id of a record that exists although the list left it out.
const version2 = `
DROP INDEX by_seen;
CREATE TABLE archived (only INT PRIMARY KEY);
ALTER TABLE lists ADD unlisted TEXT DEFAULT ''`

// Store is one copy, and the archive of its changes in a file beside it. Nothing is opened until it is used.
type Store struct {
	Path string
	// Keep is how long a look that is not repeated counts, and how long a new archive keeps changes. It is whole days.
	Keep time.Duration
	// Chosen means that Keep is not a default, and so lengthens a stored retention. Only Shorten shortens one.
	Chosen bool
	// Now is the clock by which looks are stamped and aged.
	Now func() time.Time
}

// Exists reports whether anything was ever recorded.
func (s Store) Exists() bool {
	return slices.ContainsFunc([]string{s.Path, s.archivePath(), s.Path + unsalvaged, s.archivePath() + unsalvaged}, exists)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s Store) use(work func(*sql.DB) error) error {
	return guarded(s.Path, ErrDamaged, func() error {
		db, err := database.Open(s.Path, version1, version2)
		if err != nil {
			return err
		}
		return work(db)
	})
}

// useShared is use for a file that lies beside the copy.
func useShared(path string, schema string, damaged error, work func(*sql.DB) error) error {
	return guarded(path, damaged, func() error {
		db, err := database.OpenShared(path, schema)
		if err != nil {
			return err
		}
		return work(db)
	})
}

func (s Store) write(work func(*sql.Tx) error) error {
	return s.use(func(db *sql.DB) error { return database.Write(db, work) })
}

// each finds nothing in a copy that was never written.
func (s Store) each(query string, args, columns []any, visit func() error) error {
	if !exists(s.Path) {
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

// past is timeOf, but zero for a time yet to come, which was stamped before the clock was set back.
func (s Store) past(milliseconds int64) time.Time {
	if milliseconds > s.Now().UnixMilli() {
		return time.Time{}
	}
	return timeOf(milliseconds)
}

// List is what is known of one collection.
type List struct {
	// First is the first whole look, and Looked the start of the latest look of any sort.
	First, Looked time.Time
	Size          int
	// Doubt says why the latest look may have missed records.
	Doubt string
	// Outdated means that a write was sent since, or that the look's age is unknown.
	Outdated bool
}

// Lists gives those that were looked at within Keep, by key.
func (s Store) Lists() (map[string]List, error) {
	lists := map[string]List{}
	var key string
	var first, began, outdated int64
	var l List
	err := s.each("SELECT key, first_look, began, outdated, size, doubt FROM lists WHERE began > ?", []any{s.Now().Add(-s.Keep).UnixMilli()},
		[]any{&key, &first, &began, &outdated, &l.Size, &l.Doubt}, func() error {
			l.First, l.Looked, l.Outdated = s.past(first), s.past(began), outdated >= began || s.past(began).IsZero()
			lists[key] = l
			return nil
		})
	return lists, err
}

// Outdate keeps a list from being answered from until a look begins after a time.
func (s Store) Outdate(key string, until time.Time) error {
	if !exists(s.Path) {
		return nil
	}
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO lists (key, outdated) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET outdated = max(outdated, ?2)", key, until.UnixMilli())
		return err
	})
}

// NoteUnlisted has IDs give that of a record which a list left out, until the list has a whole look.
func (s Store) NoteUnlisted(key, id string) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO lists (key, unlisted) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET unlisted = ?2", key, id)
		return err
	})
}

// Sync is a pass over every list. Ended is before Began while one is unfinished.
type Sync struct{ Began, Ended time.Time }

func (s Store) LastSync() (Sync, error) {
	var began, ended int64
	err := s.each("SELECT began, ended FROM syncs", nil, []any{&began, &ended}, func() error { return nil })
	return Sync{s.past(began), s.past(ended)}, err
}

func (s Store) SetSync(sync Sync) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("REPLACE INTO syncs VALUES (1, ?, ?)", max(0, sync.Began.UnixMilli()), max(0, sync.Ended.UnixMilli()))
		return err
	})
}
