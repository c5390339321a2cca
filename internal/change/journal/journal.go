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

// Journal is one company's changes at one Lumics address. Any number of processes may share it.
type Journal struct {
	// dir holds the locks and any format 1 files, and the database lies beside it. It is empty when there is no config folder.
	dir                  string
	maxEntries, maxBytes int64
}

// Of returns a tenant's journal. It touches no file.
func Of(folder config.Folder, baseURL, companyID string) Journal {
	j := Journal{maxEntries: MaxEntries, maxBytes: MaxBytes}
	if address := sha256.Sum256([]byte(baseURL)); folder != "" {
		j.dir = folder.Path("journal", fmt.Sprintf("%x-%s", address[:6], companyID))
	}
	return j
}

func (j Journal) path(name string) string { return filepath.Join(j.dir, name) }

func (j Journal) open() (*sql.DB, error) {
	if j.dir == "" {
		return nil, config.ErrNoFolder
	}
	return database.OpenShared(j.dir+".db", schema)
}

// each is database.Each, and finds nothing in a journal that was never written.
func (j Journal) each(query string, args, columns []any, visit func() error) error {
	if _, err := os.Stat(j.dir + ".db"); j.dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	db, err := j.open()
	if err != nil {
		return err
	}
	return database.Each(db, query, args, columns, visit)
}

// Lock excludes everyone on this machine who locks the same key, until unlock is called. Older servers take the same locks.
func (j Journal) Lock(ctx context.Context, key string) (unlock func(), err error) {
	if j.dir == "" {
		return nil, config.ErrNoFolder
	}
	// Keys share 256 files, since a lock's file can never be removed safely.
	return disk.Lock(ctx, filepath.Join(j.dir, "locks", fmt.Sprintf("%02x", sha256.Sum256([]byte(key))[0])))
}

// prunable gives the oldest change that nothing unfinished needs. An unfinished undo needs
// the change that it reverses, and the later undos, which know what ids its records have now.
const prunable = `
WITH unfinished AS MATERIALIZED (
	SELECT id, undoes FROM changes INDEXED BY open_changes WHERE open
	UNION SELECT id, '' FROM jobs WHERE state NOT IN ('finished', 'abandoned') UNION SELECT id, '' FROM windows
	UNION SELECT id, undoes FROM changes u INDEXED BY unfinished_undos WHERE undoes != '' AND outcome != 'applied'
		AND NOT EXISTS (SELECT 1 FROM changes WHERE undoes = u.undoes AND id > u.id AND outcome = 'applied'))
SELECT id FROM changes
WHERE id NOT IN (SELECT id FROM unfinished) AND id NOT IN (SELECT undoes FROM unfinished)
	AND (undoes = '' OR id < (SELECT coalesce(min(undoes), '~') FROM unfinished WHERE undoes != ''))
ORDER BY id LIMIT 1`

// lookedForAtMost is when a write that was seen not to be applied is closed without a last look.
const lookedForAtMost = 24 * time.Hour

// prune removes the oldest changes until the rest fit the bounds.
func (j Journal) prune(tx *sql.Tx) error {
	_, err := tx.Exec("UPDATE changes INDEXED BY open_changes SET open = 0 WHERE open AND outcome = ? AND sent < ?", NotApplied, time.Now().Add(-lookedForAtMost).UnixMilli())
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
