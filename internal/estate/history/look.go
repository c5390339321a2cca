package history

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/fnv"
	"io"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// batch is how many records are written at once, which bounds how long other processes wait.
const batch = 1000

// mostAhead is how far ahead a list is marked as outdated. A later mark is from before the clock was set back.
const mostAhead = time.Minute

// Look records one read of one list. Whatever part of it is written is true by itself, so it may be
// abandoned at any point: only Finish removes records. Where two looks overlap, what was written first stands.
type Look struct {
	store     Store
	key, kind string
	began     time.Time
	// unseen has the digests of the records held that this look has not met yet.
	unseen  map[string]int64
	size    int
	pending []record.Record
	// glimpse means that nothing was there to hold the list against, if this is its first look.
	glimpse bool
	// used has the counts of the subnets met, by id.
	used map[string]int64
}

// SubnetKind and AddressKind are the kinds of which one holds the other. A list's key is its kind, or AddressKey.
const SubnetKind, AddressKind = "ipsubnets", "ipaddresses"

func AddressKey(subnetID string) string { return AddressKind + "/" + subnetID }

// Begin starts to record a read whose request was sent at a time.
func (s Store) Begin(key string, began time.Time) (*Look, error) {
	kind, _, _ := strings.Cut(key, "/")
	l := &Look{store: s, key: key, kind: kind, began: began, unseen: map[string]int64{}, used: map[string]int64{}}
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	var id string
	var digest int64
	err := s.each("SELECT id, digest FROM records WHERE list = ?", []any{key}, []any{&id, &digest}, func() error {
		l.unseen[id] = digest
		return nil
	})
	return l, err
}

func digestOf(r record.Record) int64 {
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, r.Raw())
	return int64(hash.Sum64())
}

func (l *Look) Add(r record.Record) error {
	id := r.ID()
	digest, held := l.unseen[id]
	delete(l.unseen, id)
	if l.kind == SubnetKind && id != "" && r.Text("usedCount") != "" {
		l.used[id] = r.Get("usedCount").Int()
	}
	if l.size++; id == "" || held && digest == digestOf(r) {
		return nil
	}
	if l.pending = append(l.pending, r); len(l.pending) < batch {
		return nil
	}
	return l.commit(l.began, nil)
}

// Finish ends a look that was read to its end at a time. With a doubt that it was whole, nothing counts as removed.
func (l *Look) Finish(ended time.Time, doubt string) error {
	err := l.commit(ended, func(w *writer) error {
		if doubt == "" {
			for id := range l.unseen {
				if err := w.remove(id); err != nil {
					return err
				}
			}
		}
		whole := doubt == "" && (!l.glimpse || w.known)
		_, err := w.Exec(`INSERT INTO lists (key) VALUES (?1) ON CONFLICT DO NOTHING;
			UPDATE lists SET began = ?2, ended = ?3, size = ?4, doubt = ?5, whole_since = iif(?6, ?2, whole_since), unlisted = iif(?6, '', unlisted),
				first_look = iif(?6 AND first_look NOT BETWEEN 1 AND ?2, ?2, first_look), outdated = iif(outdated > ?7, 0, outdated) WHERE key = ?1`,
			l.key, l.began.UnixMilli(), w.now, l.size, doubt, whole, l.store.Now().Add(mostAhead).UnixMilli())
		return err
	})
	if err != nil {
		return err
	}
	return l.store.RecordCounts(l.began, l.used)
}

// writer is one transaction of a look.
type writer struct {
	*sql.Tx
	*Look
	// wholeSince is when the last whole look began, or 0, and looked when the last of any sort did.
	wholeSince, looked, now int64
	// known means that the list has had a look of any sort.
	known         bool
	read, replace *sql.Stmt
}

// commit writes the pending records, unless another look has ended since this one began.
func (l *Look) commit(at time.Time, then func(*writer) error) error {
	pending := l.pending
	l.pending = nil
	err := l.store.write(func(tx *sql.Tx) (err error) {
		w := &writer{Tx: tx, Look: l, now: at.UnixMilli()}
		if then == nil {
			w.now = l.store.Now().UnixMilli()
		}
		var ended int64
		err = database.Each(tx, "SELECT whole_since, began, ended FROM lists WHERE key = ?", []any{l.key}, []any{&w.wholeSince, &w.looked, &ended}, func() error { return nil })
		if err != nil || l.overtakenAt(ended) {
			return err
		}
		w.known = ended > 0
		if w.read, err = tx.Prepare("SELECT body, written FROM records WHERE list = ? AND id = ?"); err != nil {
			return err
		}
		if w.replace, err = tx.Prepare(`INSERT INTO records VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
			ON CONFLICT DO UPDATE SET digest = ?4, written = ?5, words = ?6, body = ?7`); err != nil {
			return err
		}
		for _, r := range pending {
			if err := w.put(r); err != nil {
				return err
			}
		}
		if then == nil {
			return nil
		}
		return then(w)
	})
	if err != nil {
		return err
	}
	return l.store.catchUp()
}

// overtakenAt reports whether what was written at a time is newer than this look.
func (l *Look) overtakenAt(written int64) bool {
	return written > l.began.UnixMilli() && !l.store.past(written).IsZero()
}

// held gives the stored record, or a zero one, and whether another look has written it since this one began.
func (w *writer) held(id string) (_ record.Record, overtaken bool, _ error) {
	var body string
	var written int64
	if err := w.read.QueryRow(w.key, id).Scan(&body, &written); errors.Is(err, sql.ErrNoRows) {
		return record.Record{}, false, nil
	} else if err != nil {
		return record.Record{}, false, err
	}
	return record.Parse(body), w.overtakenAt(written), nil
}

func (w *writer) put(served record.Record) error {
	before, overtaken, err := w.held(served.ID())
	if err != nil || overtaken {
		return err
	}
	r, _ := credential.WithoutSecrets(served)
	if _, err := w.replace.Exec(w.key, r.ID(), w.kind, digestOf(served), w.now, wordsOf(r), r.Raw()); err != nil {
		return err
	}
	switch {
	case !before.IsZero():
		if fields := record.Differences(before, r); fields != nil {
			return w.log(Changed, r, fields)
		}
	case w.wholeSince > 0 && w.kind == SubnetKind:
		// A new subnet had no addresses at the last look, so all that it has are new too.
		_, err := w.Exec("INSERT INTO lists (key, first_look, whole_since) VALUES (?1, ?2, ?2) ON CONFLICT DO NOTHING", AddressKey(r.ID()), w.wholeSince)
		return cmp.Or(err, w.log(Added, r, nil))
	case w.wholeSince > 0:
		return w.log(Added, r, nil)
	}
	return nil
}

// remove takes a subnet's addresses along without calling them removed, since what Lumics does with them is unknown.
func (w *writer) remove(id string) error {
	before, overtaken, err := w.held(id)
	if err != nil || overtaken || before.IsZero() {
		return err
	}
	_, err = w.Exec("DELETE FROM records WHERE list = ?1 AND id = ?2; DELETE FROM records WHERE list = ?3; DELETE FROM lists WHERE key = ?3", w.key, id, AddressKey(id))
	return cmp.Or(err, w.log(Removed, before, nil))
}

func (w *writer) log(op Op, r record.Record, fields []record.Difference) error {
	encoded, _ := json.Marshal(fields) // They hold only JSON.
	since := cmp.Or(w.wholeSince, w.looked)
	if since > w.now {
		since = 0
	}
	_, err := w.Exec("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", w.kind, r.ID(), op, since, w.now, briefOf(r).Raw(), string(encoded))
	return err
}

// Record is a whole look at once.
func (s Store) Record(key string, records []record.Record, began, ended time.Time, doubt string) error {
	return s.record(key, records, began, ended, doubt, false)
}

// Glimpse is Record for a single reply. As a list's first look it does not count as whole, so what it lacks is not later called added.
func (s Store) Glimpse(key string, records []record.Record, began, ended time.Time, doubt string) error {
	return s.record(key, records, began, ended, doubt, true)
}

func (s Store) record(key string, records []record.Record, began, ended time.Time, doubt string, glimpse bool) error {
	look, err := s.Begin(key, began)
	for i := 0; err == nil && i < len(records); i++ {
		err = look.Add(records[i])
	}
	if err != nil {
		return err
	}
	look.glimpse = glimpse
	return look.Finish(ended, doubt)
}
