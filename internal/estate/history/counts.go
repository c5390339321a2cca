package history

import (
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
)

// A row is a run of days, counted from the epoch, on which a subnet had one usedCount.
const countsVersion1 = `
CREATE TABLE counts (subnet TEXT, first INT, last INT, used INT, PRIMARY KEY (subnet, first)) WITHOUT ROWID;
CREATE INDEX by_last ON counts (last)`

const (
	// countedDays is how long counts are kept. They name no address, and a season takes years to show.
	countedDays = 1130
	// bridgedDays is the longest time between two equal counts that is taken to have had that count too.
	bridgedDays = 7
)

// ErrCountsDamaged means that the file of counts was set aside, and that a new one starts empty.
var ErrCountsDamaged = errors.New("the history of subnets' used counts was damaged, and starts again")

// Count is a subnet's usedCount at the first look of each UTC day from First to Last.
type Count struct {
	First, Last time.Time
	Used        int64
}

func (s Store) countsPath() string { return strings.TrimSuffix(s.Path, ".db") + ".counts" }

func (s Store) useCounts(work func(*sql.DB) error) error {
	return useShared(s.countsPath(), countsVersion1, ErrCountsDamaged, work)
}

func dayOf(at time.Time) int64 { return at.UnixMilli() / day.Milliseconds() }

func startOf(days int64) time.Time { return time.UnixMilli(days * day.Milliseconds()).UTC() }

// RecordCounts keeps the used counts of one look by subnet id, unless its day has some.
func (s Store) RecordCounts(at time.Time, used map[string]int64) error {
	if len(used) == 0 {
		return nil
	}
	write := func(db *sql.DB) error {
		return database.Write(db, func(tx *sql.Tx) error { return addCounts(tx, dayOf(at), used) })
	}
	if err := s.useCounts(write); !errors.Is(err, ErrCountsDamaged) {
		return err
	}
	return s.useCounts(write)
}

func addCounts(tx *sql.Tx, today int64, used map[string]int64) error {
	var done bool
	if err := tx.QueryRow("SELECT EXISTS (SELECT 1 FROM counts WHERE last >= ?1 AND first <= ?1)", today).Scan(&done); err != nil || done {
		return err
	}
	add, err := tx.Prepare(`INSERT INTO counts VALUES (?1, ifnull((SELECT first FROM
		(SELECT * FROM counts WHERE subnet = ?1 AND first <= ?2 ORDER BY first DESC LIMIT 1) WHERE used = ?3 AND last >= ?2 - ?4), ?2), ?2, ?3)
		ON CONFLICT DO UPDATE SET last = ?2`)
	if err != nil {
		return err
	}
	for id, count := range used {
		if _, err := add.Exec(id, today, count, bridgedDays); err != nil {
			return err
		}
	}
	_, err = tx.Exec("DELETE FROM counts WHERE last < ?", today-countedDays)
	return err
}

// Counts gives each subnet's that overlap a span of time, by its id and in time order.
func (s Store) Counts(from, to time.Time) (map[string][]Count, error) {
	all := map[string][]Count{}
	if !exists(s.countsPath()) {
		return all, nil
	}
	var id string
	var first, last, used int64
	err := s.useCounts(func(db *sql.DB) error {
		return database.Each(db, "SELECT subnet, max(first, ?1), min(last, ?2), used FROM counts WHERE last >= ?1 AND first <= ?2 ORDER BY subnet, first",
			[]any{dayOf(from), dayOf(to)}, []any{&id, &first, &last, &used}, func() error {
				all[id] = append(all[id], Count{startOf(first), startOf(last), used})
				return nil
			})
	})
	return all, err
}
