package journal

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// The most that one company's journal keeps, besides what unfinished changes need. The oldest changes go first.
const (
	MaxEntries = 5000
	MaxBytes   = 64 << 20
)

// schema has a row for each change and for each step. head and body are JSON, and the other columns serve queries.
const schema = `
CREATE TABLE changes (
	id TEXT PRIMARY KEY, user_id TEXT, caller TEXT, request TEXT, undoes TEXT, unseen INT, sent INT,
	outcome TEXT, doubts INT, steps INT, size INT, open INT, filed INT, head TEXT);
CREATE INDEX by_author ON changes (user_id, caller, id);
CREATE INDEX by_request ON changes (request, sent);
CREATE INDEX by_undone ON changes (undoes);
CREATE INDEX open_changes ON changes (id) WHERE open;
CREATE INDEX unfinished_undos ON changes (id) WHERE undoes != '' AND outcome != 'applied';
CREATE TABLE steps (
	change TEXT REFERENCES changes ON DELETE CASCADE, position INT, record TEXT, replaces TEXT, in_doubt INT, body TEXT,
	PRIMARY KEY (change, position));
CREATE INDEX by_record ON steps (record) WHERE record != '';
CREATE INDEX successors ON steps (change, position, replaces, record) WHERE replaces != '';
CREATE INDEX doubtful_steps ON steps (change) WHERE in_doubt;
CREATE TABLE jobs (id TEXT PRIMARY KEY REFERENCES changes ON DELETE CASCADE, state TEXT, done INT, steps INT, reason TEXT);
CREATE TABLE windows (id TEXT PRIMARY KEY, ends INT, body TEXT);
CREATE TABLE files (name TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE totals (changes INT, size INT);
INSERT INTO totals VALUES (0, 0);
CREATE TRIGGER added AFTER INSERT ON changes BEGIN UPDATE totals SET changes = changes + 1, size = size + new.size; END;
CREATE TRIGGER resized AFTER UPDATE OF size ON changes BEGIN UPDATE totals SET size = size + new.size - old.size; END;
CREATE TRIGGER removed AFTER DELETE ON changes BEGIN UPDATE totals SET changes = changes - 1, size = size - old.size; END`

// marksMaintenance takes the database to version 2, whose changes say whether they start or end a window.
const marksMaintenance = `
UPDATE changes SET head = json_set(head, '$.maintains', json('true')) WHERE head ->> 'tool' = 'lumics_schedule_maintenance'
	OR undoes IN (SELECT id FROM changes WHERE head ->> 'tool' = 'lumics_schedule_maintenance');
ALTER TABLE changes DROP COLUMN filed`

// Journal is one company's changes at one Lumics address. Any number of processes may share it.
type Journal struct {
	// dir holds the locks and any format 1 files, and the database lies beside it. It is empty when there is no config folder.
	dir                  string
	maxEntries, maxBytes int64
	now                  func() time.Time
}

const (
	folderName     = "journal"
	databaseSuffix = ".db"
)

// Of returns a tenant's journal. It touches no file.
func Of(folder config.Folder, baseURL, companyID string, now func() time.Time) Journal {
	j := Journal{maxEntries: MaxEntries, maxBytes: MaxBytes, now: now}
	if folder != "" {
		j.dir = folder.Path(folderName, prefixOf(baseURL)+companyID)
	}
	return j
}

func prefixOf(baseURL string) string {
	address := sha256.Sum256([]byte(baseURL))
	return fmt.Sprintf("%x-", address[:6])
}

// All returns every company's journal in a config folder, whatever its Lumics address.
func All(folder config.Folder, now func() time.Time) (all []Journal) {
	if folder == "" {
		return nil
	}
	files, _ := os.ReadDir(folder.Path(folderName))
	for _, file := range files {
		name, isDatabase := strings.CutSuffix(file.Name(), databaseSuffix)
		if j := (Journal{folder.Path(folderName, name), MaxEntries, MaxBytes, now}); isDatabase && config.IsID(j.CompanyID()) {
			all = append(all, j)
		}
	}
	return all
}

// Companies are those that have a journal for a Lumics address.
func Companies(folder config.Folder, baseURL string) (ids []string) {
	for _, j := range All(folder, time.Now) {
		if j.At(baseURL) {
			ids = append(ids, j.CompanyID())
		}
	}
	return ids
}

// At reports whether the journal is of a Lumics address.
func (j Journal) At(baseURL string) bool {
	return strings.HasPrefix(filepath.Base(j.dir), prefixOf(baseURL))
}

func (j Journal) CompanyID() string {
	_, id, _ := strings.Cut(filepath.Base(j.dir), "-")
	return id
}

// Now is the time by the clock that stamps the journal's changes.
func (j Journal) Now() time.Time { return j.now() }

func (j Journal) file() string { return j.dir + databaseSuffix }

func (j Journal) path(name string) string { return filepath.Join(j.dir, name) }

// use opens the database for some work, and explains a failure of the file.
func (j Journal) use(work func(*sql.DB) error) error {
	if j.dir == "" {
		return config.ErrNoFolder
	}
	if j.emptied() {
		return j.damaged("it is empty, though changes were recorded in it")
	}
	db, err := database.OpenShared(j.file(), schema, marksMaintenance)
	if err == nil {
		err = work(db)
	}
	return j.explain(err)
}

// write does all of some work or none of it.
func (j Journal) write(work func(*sql.Tx) error) error {
	if err := j.checkWritable(); err != nil {
		return err
	}
	return j.use(func(db *sql.DB) error { return database.Write(db, work) })
}

func (j Journal) exec(statement string, args ...any) error {
	return j.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(statement, args...)
		return err
	})
}

// each is database.Each, and finds nothing in a journal that was never written.
func (j Journal) each(query string, args, columns []any, visit func() error) error {
	if _, err := os.Stat(j.file()); j.dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return j.use(func(db *sql.DB) error { return database.Each(db, query, args, columns, visit) })
}

// TakeTurn excludes everyone else who shares the journal, until end is called.
// Whoever waits goes before one who ends a turn and asks again at once.
func (j Journal) TakeTurn(ctx context.Context) (end func(), err error) {
	if j.dir == "" {
		return nil, config.ErrNoFolder
	}
	leaveQueue, err := disk.Lock(ctx, filepath.Join(j.dir, "locks", "next"))
	if err != nil {
		return nil, err
	}
	defer leaveQueue()
	if end, err = disk.Lock(ctx, filepath.Join(j.dir, "locks", "turn")); err != nil {
		return nil, err
	}
	return sync.OnceFunc(end), nil
}

// prunable gives the oldest change that nothing unfinished needs. An unfinished undo needs
// the change that it reverses, and the later undos, which know what ids its records have now.
const prunable = `
WITH unfinished AS MATERIALIZED (
	SELECT id, undoes FROM changes INDEXED BY open_changes WHERE open
	UNION SELECT id, '' FROM jobs WHERE state NOT IN ('finished', 'abandoned') UNION SELECT id, '' FROM windows
	UNION SELECT c.id, c.undoes FROM windows w CROSS JOIN changes c ON c.request = 'end ' || w.id
	UNION SELECT id, undoes FROM changes u INDEXED BY unfinished_undos WHERE undoes != '' AND outcome != 'applied'
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = u.id AND state IN ('finished', 'abandoned'))
		AND NOT EXISTS (SELECT 1 FROM changes WHERE undoes = u.undoes AND id > u.id AND outcome = 'applied'))
SELECT id FROM changes
WHERE id NOT IN (SELECT id FROM unfinished) AND id NOT IN (SELECT undoes FROM unfinished)
	AND (undoes = '' OR id < (SELECT coalesce(min(undoes), '~') FROM unfinished WHERE undoes != ''))
ORDER BY id LIMIT 1`

// lookedForAtMost is when a write that was seen not to be applied is closed without a last look.
const lookedForAtMost = 24 * time.Hour

// prune removes the oldest changes until the rest fit the bounds.
func (j Journal) prune(tx *sql.Tx) error {
	_, err := tx.Exec("UPDATE changes INDEXED BY open_changes SET open = 0 WHERE open AND outcome = ? AND sent < ?", NotApplied, j.Now().Add(-lookedForAtMost).UnixMilli())
	for err == nil {
		var over bool
		if err := tx.QueryRow("SELECT changes > ? OR size > ? FROM totals", j.maxEntries, j.maxBytes).Scan(&over); err != nil || !over {
			return err
		}
		var id string
		if err = tx.QueryRow(prunable).Scan(&id); err == nil {
			_, err = tx.Exec("DELETE FROM changes WHERE id = ?", id)
		}
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}
