package problems

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// keptFor is how long an episode that nobody wrote a note on is remembered after its end. No window reaches further.
const keptFor = 400 * 24 * time.Hour

// Times are in milliseconds since 1970.
var versions = []string{`
	CREATE TABLE episodes(
		own TEXT NOT NULL UNIQUE, problem TEXT NOT NULL, company TEXT NOT NULL, device TEXT NOT NULL, item TEXT NOT NULL, rule TEXT NOT NULL,
		began INTEGER NOT NULL, ended INTEGER NOT NULL, open INTEGER NOT NULL, seen INTEGER NOT NULL, state TEXT NOT NULL, row INTEGER PRIMARY KEY);
	CREATE INDEX episodes_by_end ON episodes(open, ended);
	CREATE INDEX episodes_by_problem ON episodes(problem);
	CREATE INDEX episodes_by_item ON episodes(item, ended);
	CREATE TABLE acknowledgements(problem TEXT PRIMARY KEY, who TEXT NOT NULL, note TEXT NOT NULL, at INTEGER NOT NULL, until INTEGER, gravity TEXT NOT NULL);
	CREATE TABLE sweeps(at INTEGER NOT NULL)`,
}

// Ledger is the file of the problems that one user has seen in one company. Processes may share it.
type Ledger struct {
	// Path may have to ask who the user is.
	Path func() (string, error)
	Now  func() time.Time
}

func (l Ledger) open() (*sql.DB, error) {
	path, err := l.Path()
	if err != nil {
		return nil, err
	}
	return database.OpenShared(path, versions...)
}

func (l Ledger) write(work func(*sql.Tx) error) error {
	db, err := l.open()
	if err != nil {
		return err
	}
	return database.Write(db, work)
}

func (l Ledger) read(condition string, args ...any) ([]*Episode, error) {
	db, err := l.open()
	if err != nil {
		return nil, err
	}
	return episodesWhere(db, condition, args...)
}

func at(milliseconds int64) time.Time { return time.UnixMilli(milliseconds).UTC() }

// episodesWhere has the oldest first.
func episodesWhere(db database.Querier, condition string, args ...any) (all []*Episode, _ error) {
	var e Episode
	var began, ended, seen int64
	var state []byte
	err := database.Each(db, "SELECT row, own, problem, company, device, item, rule, began, ended, open, seen, state FROM episodes WHERE "+condition+" ORDER BY row", args,
		[]any{&e.row, &e.own, &e.Problem, &e.Company, &e.Device, &e.Item, &e.Rule, &began, &ended, &e.Open, &seen, &state}, func() error {
			one := e
			one.From, one.To, one.Seen = at(began), at(ended), at(seen)
			all = append(all, &one)
			return json.Unmarshal(state, &one.State)
		})
	return all, err
}

func (e *Episode) save(tx *sql.Tx) error {
	state, err := json.Marshal(e.State)
	if err == nil {
		_, err = tx.Exec("REPLACE INTO episodes VALUES(?,?,?,?,?,?,?,?,?,?,?,NULLIF(?,0))",
			e.own, e.Problem, e.Company, e.Device, e.Item, e.Rule, e.From.UnixMilli(), e.To.UnixMilli(), e.Open, e.Seen.UnixMilli(), string(state), e.row)
	}
	return err
}

// Open gives the episodes that lasted when they were last seen.
func (l Ledger) Open() ([]*Episode, error) { return l.read("open=1") }

// ClearedRecords gives the troubles of records that were found to have cleared since a time.
func (l Ledger) ClearedRecords(since time.Time) ([]*Episode, error) {
	return l.read("open=0 AND device='' AND seen>=?", since.UnixMilli())
}

// During gives the episodes of the problems that had any time in a span.
func (l Ledger) During(span when.Window) ([]*Episode, error) {
	return l.read("problem IN (SELECT problem FROM episodes WHERE began<? AND (open=1 OR ended>=?))", span.To.UnixMilli(), span.From.UnixMilli())
}

// ofProblem also takes an id that a problem had before it joined another.
const ofProblem = "problem=COALESCE((SELECT problem FROM episodes WHERE problem=?1), (SELECT problem FROM episodes WHERE own=?1))"

// Problem gives the episodes of the problem that has or had an id, or none.
func (l Ledger) Problem(id string) ([]*Episode, error) { return l.read(ofProblem, naming.Fold(id)) }

// bearing selects what is open, and the whole of each problem that an item had since a time. It takes a JSON object of those times by item.
const bearing = "open=1 OR problem IN (SELECT problem FROM json_each(?) AS sighted CROSS JOIN episodes ON item=sighted.key AND ended>=sighted.value)"

// Record gives each of a look's incidents its id and acknowledgement. With an error, they still get what could be read, or else new ids.
func (l Ledger) Record(look Look) (known []rules.Known, err error) {
	since := map[string]int64{}
	for _, s := range slices.Concat(look.Incidents...) {
		since[s.Item] = min(cmp.Or(since[s.Item], math.MaxInt64), s.reach().From.UnixMilli())
	}
	err = l.write(func(tx *sql.Tx) (err error) {
		m := matching{Look: look, taken: func(id string) (taken bool) {
			err = cmp.Or(err, tx.QueryRow("SELECT EXISTS(SELECT 1 FROM episodes WHERE own=?1 OR problem=?1)", id).Scan(&taken))
			return taken
		}}
		if m.known, err = episodesWhere(tx, bearing, record.JSON(since)); err != nil {
			return err
		}
		for i, id := range m.identify() {
			known = append(known, rules.Known{ID: id})
			ack, unread := acknowledgementOf(tx, id)
			if err = cmp.Or(err, unread); ack != nil {
				ack.Standing, known[i].Ack = ack.standing(look.Incidents[i], look.At, l.Now()), &ack.Ack
			}
		}
		for _, e := range m.known {
			if e.changed && err == nil {
				err = e.save(tx)
			}
		}
		return err
	})
	if err != nil && known == nil {
		for _, id := range (&matching{Look: look, taken: func(string) bool { return false }}).identify() {
			known = append(known, rules.Known{ID: id})
		}
	}
	return known, err
}

// Sweep notes that all records were judged now, and gives when they last were, or zero. It also forgets what is too old to be asked about.
func (l Ledger) Sweep() (last time.Time, _ error) {
	now := l.Now()
	err := l.write(func(tx *sql.Tx) error {
		var before sql.NullInt64
		err := tx.QueryRow("SELECT max(at) FROM sweeps").Scan(&before)
		if before.Valid {
			last = at(before.Int64)
		}
		if err == nil {
			_, err = tx.Exec(`DELETE FROM sweeps; INSERT INTO sweeps VALUES(?1);
				DELETE FROM episodes WHERE open=0 AND ended<?2 AND problem NOT IN (SELECT problem FROM acknowledgements)`,
				now.UnixMilli(), when.Earlier(now, last).Add(-keptFor).UnixMilli())
		}
		return err
	})
	return last, err
}
