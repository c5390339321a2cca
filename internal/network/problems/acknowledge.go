package problems

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

func acknowledgementOf(db database.Querier, problem string) (found *acknowledgement, _ error) {
	var a acknowledgement
	var made int64
	var until sql.NullInt64
	var then []byte
	err := database.Each(db, "SELECT who, note, at, until, gravity FROM acknowledgements WHERE problem=?", []any{problem}, []any{&a.By, &a.Note, &made, &until, &then}, func() error {
		if found, a.At = &a, at(made); until.Valid {
			a.Until = at(until.Int64)
		}
		return json.Unmarshal(then, &a.then)
	})
	return found, err
}

// Noted is a problem whose acknowledgement was set or removed.
type Noted struct {
	// Episodes has first the one that began it.
	Episodes []*Episode
	// Replaced is the acknowledgement that it had, or nil.
	Replaced *rules.Ack
}

var errPreview = errors.New("only a preview")

// Acknowledge gives all of some problems an acknowledgement, or none of them. A nil ack removes theirs. One without a note keeps the last.
func (l Ledger) Acknowledge(ids []string, ack *rules.Ack, preview bool) (noted []Noted, _ error) {
	err := l.write(func(tx *sql.Tx) error {
		for _, id := range ids {
			episodes, err := episodesWhere(tx, ofProblem, naming.Fold(id))
			if err != nil || episodes == nil {
				return cmp.Or(err, fmt.Errorf("no problem has the id %q", id))
			}
			if slices.ContainsFunc(noted, func(n Noted) bool { return n.Episodes[0].Problem == episodes[0].Problem }) {
				continue
			}
			one, err := acknowledge(tx, episodes, ack, l.Now())
			if noted = append(noted, one); err != nil {
				return err
			}
		}
		if preview {
			return errPreview
		}
		return nil
	})
	if errors.Is(err, errPreview) {
		err = nil
	}
	return noted, err
}

func acknowledge(tx *sql.Tx, episodes []*Episode, ack *rules.Ack, now time.Time) (Noted, error) {
	var all []Sighting
	for _, e := range episodes {
		all = append(all, e.Sighting)
	}
	problem, g := episodes[0].Problem, gravityOf(all, now)
	noted := Noted{Episodes: episodes}
	old, err := acknowledgementOf(tx, problem)
	if err != nil {
		return noted, err
	}
	if old != nil {
		noted.Replaced = &old.Ack
	}
	if ack == nil {
		_, err = tx.Exec("DELETE FROM acknowledgements WHERE problem=?", problem)
		return noted, err
	}
	then, err := json.Marshal(g)
	if err == nil {
		_, err = tx.Exec("REPLACE INTO acknowledgements VALUES(?,?,?,?,?,?)", problem, ack.By, cmp.Or(ack.Note, cmp.Or(noted.Replaced, ack).Note), ack.At.UnixMilli(),
			sql.NullInt64{Int64: ack.Until.UnixMilli(), Valid: !ack.Until.IsZero()}, string(then))
	}
	return noted, err
}

// Acknowledgements gives those that some problems have, by id, and without a Standing.
func (l Ledger) Acknowledgements(ids []string) (map[string]rules.Ack, error) {
	found := map[string]rules.Ack{}
	return found, l.write(func(tx *sql.Tx) error {
		for _, id := range ids {
			if ack, err := acknowledgementOf(tx, id); err != nil {
				return err
			} else if ack != nil {
				found[id] = ack.Ack
			}
		}
		return nil
	})
}
