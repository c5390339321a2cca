package history

import (
	"cmp"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
)

// The archive holds what Lumics cannot give again. Its facts are named by keptDays and damagedAt.
const archiveVersion1 = `
CREATE TABLE changes (kind TEXT, id TEXT, op TEXT, since INT, seen INT, brief TEXT, fields TEXT);
CREATE INDEX by_seen ON changes (seen, id);
CREATE TABLE facts (name TEXT PRIMARY KEY, value INT)`

const (
	keptDays  = "kept_days"
	damagedAt = "damaged_at"

	day = 24 * time.Hour
	// mostDays is the longest retention that can be set.
	mostDays = 3650
)

// errArchiveDamaged means that the archive was set aside, and waits to be salvaged.
var errArchiveDamaged = errors.New("the history of changes is damaged")

// row is a change as both files store it.
type row struct {
	kind, id, op  string
	since, seen   int64
	brief, fields string
}

const rowColumns = "kind, id, op, since, seen, brief, fields"

func (r *row) columns() []any {
	return []any{&r.kind, &r.id, &r.op, &r.since, &r.seen, &r.brief, &r.fields}
}

func (s Store) archivePath() string { return strings.TrimSuffix(s.Path, ".db") + ".changes.db" }

func (s Store) useArchive(work func(*sql.DB) error) error {
	return useShared(s.archivePath(), archiveVersion1, errArchiveDamaged, work)
}

func (s Store) writeArchive(work func(*sql.Tx) error) error {
	return s.useArchive(func(db *sql.DB) error { return database.Write(db, work) })
}

// archive adds the rows that it lacks, so that whatever was interrupted can be done again.
func archive(tx *sql.Tx, rows []row) error {
	insert, err := tx.Prepare(`INSERT INTO changes SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
		WHERE NOT EXISTS (SELECT 1 FROM changes WHERE seen = ?5 AND id = ?2 AND op = ?3 AND fields = ?7)`)
	for i := 0; err == nil && i < len(rows); i++ {
		_, err = insert.Exec(rows[i].columns()...)
	}
	return err
}

// raise sets a fact, unless it is higher already.
func raise(tx *sql.Tx, name string, value int64) error {
	_, err := tx.Exec("INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = max(value, ?2)", name, value)
	return err
}

// Coverage is how far back the history reaches.
type Coverage struct {
	// Keep is the stored retention, or 0 if there is none yet.
	Keep time.Duration
	// Damaged is when the history was last found damaged. Changes from before then may be missing.
	Damaged time.Time
	oldest  time.Time
}

func coverageOf(db database.Querier) (Coverage, error) {
	var days, damaged, oldest int64
	err := database.Each(db, `SELECT ifnull((SELECT value FROM facts WHERE name = ?), 0), ifnull((SELECT value FROM facts WHERE name = ?), 0),
		ifnull((SELECT min(seen) FROM changes), 0)`, []any{keptDays, damagedAt}, []any{&days, &damaged, &oldest}, func() error { return nil })
	return Coverage{time.Duration(days) * day, timeOf(damaged), timeOf(oldest)}, err
}

// Coverage is zero if nothing was ever recorded.
func (s Store) Coverage() (coverage Coverage, _ error) {
	if !s.Exists() {
		return coverage, nil
	}
	err := s.tended(func(_ *sql.DB, now Coverage) error {
		coverage = now
		return nil
	})
	return coverage, err
}

// tended does some work on the archive once that is up to date. Damage to either file is mended on the way,
// and if it was the copy's, the work is done and ErrDamaged returned.
func (s Store) tended(work func(*sql.DB, Coverage) error) (err error) {
	var ofCopy error
	for range 3 {
		var coverage Coverage
		if coverage, err = s.tend(); err == nil {
			err = s.useArchive(func(db *sql.DB) error { return work(db, coverage) })
		}
		if errors.Is(err, ErrDamaged) {
			ofCopy = err
		} else if !errors.Is(err, errArchiveDamaged) {
			break
		}
	}
	return cmp.Or(err, ofCopy)
}

// catchUp brings the archive up to date.
func (s Store) catchUp() error { return s.tended(func(*sql.DB, Coverage) error { return nil }) }

// tend takes in the changes that wait in the copy or in a damaged file, and then applies the retention.
func (s Store) tend() (coverage Coverage, _ error) {
	if err := s.salvage(); err != nil {
		return coverage, err
	}
	var waiting, archived bool
	var lastLook int64
	err := s.each("SELECT EXISTS (SELECT 1 FROM changes), EXISTS (SELECT 1 FROM archived)", nil, []any{&waiting, &archived}, func() error { return nil })
	for err == nil && waiting {
		waiting, err = s.handOver()
	}
	if err == nil {
		err = s.useArchive(func(db *sql.DB) (err error) {
			coverage, err = coverageOf(db)
			return err
		})
	}
	if err == nil && coverage.Keep == 0 {
		err = s.each("SELECT ifnull(max(ended), 0) FROM lists", nil, []any{&lastLook}, func() error { return nil })
	}
	if err == nil && (coverage.Keep == 0 || s.Chosen && s.Keep > coverage.Keep || coverage.overdue(s.Now())) {
		err = s.writeArchive(func(tx *sql.Tx) (err error) {
			coverage, err = s.retain(tx, archived, cmp.Or(timeOf(lastLook), s.Now()))
			return err
		})
	}
	if err == nil && !archived && exists(s.Path) {
		err = s.write(func(tx *sql.Tx) error {
			_, err := tx.Exec("REPLACE INTO archived VALUES (1)")
			return err
		})
	}
	return coverage, err
}

// handOver moves a batch of changes from the copy, where a look writes them with its records, to the archive.
// They leave the one only once the other has them, and the copy's lock keeps other processes out meanwhile.
func (s Store) handOver() (more bool, _ error) {
	var rows []row
	err := s.write(func(tx *sql.Tx) error {
		var r row
		var last int64
		err := database.Each(tx, "SELECT "+rowColumns+", rowid FROM changes ORDER BY rowid LIMIT ?", []any{batch}, append(r.columns(), &last), func() error {
			rows = append(rows, r)
			return nil
		})
		if err == nil {
			err = s.writeArchive(func(tx *sql.Tx) error { return archive(tx, rows) })
		}
		if err == nil {
			_, err = tx.Exec("DELETE FROM changes WHERE rowid <= ?", last)
		}
		return err
	})
	return len(rows) == batch, err
}

func (c Coverage) overdue(now time.Time) bool {
	return !c.oldest.IsZero() && now.Sub(c.oldest) > c.Keep
}

// retain stores the retention, if there is none or a longer one is chosen, and erases what is past it.
// archived means that the copy has had an archive before.
func (s Store) retain(tx *sql.Tx, archived bool, lastLook time.Time) (Coverage, error) {
	coverage, err := coverageOf(tx)
	switch first := coverage.Keep == 0; {
	case err != nil:
	case first && !coverage.oldest.IsZero() && lastLook.Sub(coverage.oldest) > s.Keep+day:
		// These changes were kept under a longer setting, and which is unknown.
		err = raise(tx, keptDays, mostDays)
	case first || s.Chosen:
		err = raise(tx, keptDays, int64(s.Keep/day))
	}
	if err == nil && archived && coverage.Keep == 0 {
		// The archive was emptied or removed.
		err = raise(tx, damagedAt, s.Now().UnixMilli())
	}
	if err == nil {
		_, err = tx.Exec("DELETE FROM changes WHERE seen < ? - ? * (SELECT value FROM facts WHERE name = ?)", s.Now().UnixMilli(), day.Milliseconds(), keptDays)
	}
	if err != nil {
		return coverage, err
	}
	return coverageOf(tx)
}

// Shorten lowers the stored retention to one that was chosen, and reports whether that was lower.
func (s Store) Shorten() (shortened bool, _ error) {
	if !s.Chosen || !s.Exists() {
		return false, nil
	}
	err := s.tended(func(db *sql.DB, coverage Coverage) (err error) {
		if shortened = s.Keep < coverage.Keep; shortened {
			_, err = db.Exec("REPLACE INTO facts VALUES (?, ?)", keptDays, int64(s.Keep/day))
		}
		return err
	})
	return shortened, cmp.Or(err, s.catchUp())
}
