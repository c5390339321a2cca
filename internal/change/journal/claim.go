package journal

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Claim is the sole right to write an entry. It ends with its process.
type Claim struct {
	*Entry
	journal Journal
	mark    *flock.Flock
	stored  ledger
}

// Begin gives an entry its id and claims it. Nothing of it is stored before Save.
func (j Journal) Begin(entry *Entry) (*Claim, error) {
	var last string
	if err := j.use(func(db *sql.DB) error { return db.QueryRow("SELECT coalesce(max(id), '0') FROM changes").Scan(&last) }); err != nil {
		return nil, err
	}
	entry.Version, entry.Time = Version, j.Now().UTC().Truncate(time.Millisecond)
	entry.ID = newID(entry.Time, last)
	mark, err := lockMark(j.markOf(entry.ID))
	if err != nil {
		return nil, err
	}
	return &Claim{entry, j, mark, ledgerOf(nil, 0)}, nil
}

// newID is a time in milliseconds, in base 36, and a random part that keeps it from naming
// another tenant's change. It sorts after the last, even if the clock was set back.
func newID(now time.Time, last string) string {
	stamp, _, _ := strings.Cut(last, "-")
	latest, _ := strconv.ParseInt(stamp, 36, 64)
	return fmt.Sprintf("%09s-%s", strconv.FormatInt(max(now.UnixMilli(), latest+1), 36), strings.ToLower(rand.Text()[:4]))
}

const claimsFolder = "claims"

// markOf names the file that is locked by whoever works on a change.
func (j Journal) markOf(id string) string { return filepath.Join(j.dir, claimsFolder, id) }

func lockMark(path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	mark := flock.New(path)
	locked, err := mark.TryLock()
	if err != nil {
		return nil, err
	}
	// The last owner may have removed the file between its opening and its locking here.
	held, _ := mark.Stat()
	if named, err := os.Stat(path); !locked || err != nil || !os.SameFile(held, named) {
		_ = mark.Close()
		return nil, errors.New("another call is working on the change")
	}
	return mark, nil
}

// Claim takes over a stored change. It returns nil if someone else is working on it, or it cannot be read.
func (j Journal) Claim(id string) *Claim {
	if _, err := j.Heading(id); err != nil {
		return nil
	}
	mark, err := lockMark(j.markOf(id))
	if err != nil {
		return nil
	}
	claim := &Claim{journal: j, mark: mark}
	claim.Entry, err = j.Read(id)
	var size int
	if err != nil || j.each("SELECT size FROM changes WHERE id = ?", []any{id}, []any{&size}, func() error { return nil }) != nil {
		_ = mark.Close()
		return nil
	}
	claim.stored = ledgerOf(claim.Steps, size)
	return claim
}

// Save stores the steps that are new and those that are named as changed, all or none. Its cost does not depend on the rest.
func (c *Claim) Save(changed ...*Step) error {
	next := c.stored
	err := c.journal.write(func(tx *sql.Tx) (err error) {
		if next, err = c.stored.write(tx, c.Entry, changed, true); err != nil || len(c.stored.outcomes) > 0 {
			return err
		}
		if next.size > MaxBytes/2 {
			return fmt.Errorf("the change is over its limit of %d MiB", MaxBytes/2>>20)
		}
		return c.journal.prune(tx)
	})
	if err == nil {
		c.stored = next.committed(c.Entry, changed)
	}
	return err
}

// Resume makes steps the rest of the entry, in place of those that were not applied. It
// returns what must be saved, which is little if the same steps are planned again.
func (c *Claim) Resume(steps []*Step) (changed []*Step) {
	key := func(s *Step) [4]string { return [4]string{string(s.Op), s.Kind, s.ID, s.Replaces} }
	waiting, earlier := map[[4]string]int{}, len(c.Steps)
	for at, step := range c.Steps {
		if step.Outcome != Applied && !step.Superseded {
			waiting[key(step)] = at
		}
	}
	last, planned := -1, map[*Step]bool{}
	for _, step := range steps {
		planned[step] = true
		at, known := waiting[key(step)]
		if !known || at <= last {
			c.Steps, last = append(c.Steps, step), len(c.Steps)
			continue
		}
		old := c.Steps[at]
		delete(c.stored.positions, old)
		c.Steps[at], c.stored.positions[step], last = step, at, at
		if c.Job && step.Op != Create {
			step.Tried = old.Tried || old.InDoubt()
		} else if old.InDoubt() {
			old.Superseded = true
			c.Steps = append(c.Steps, old)
		}
		// A job goes on from what is stored, and any other change from a new plan.
		if c.Job || old.Outcome != step.Outcome {
			changed = append(changed, step)
		}
	}
	for _, step := range c.Steps[:earlier] {
		if !planned[step] && step.Outcome != Applied && !step.Superseded {
			step.Superseded, changed = true, append(changed, step)
		}
	}
	return changed
}

// Release ends the claim. A change that is not settled is offered by Unsettled.
func (c *Claim) Release(settled bool) {
	if settled {
		_ = c.journal.exec("UPDATE changes SET open = 0 WHERE id = ?", c.ID) // One that stays open only causes another look.
	}
	// Windows removes no file that is open.
	done := os.Remove(c.mark.Path()) == nil
	_ = c.mark.Close()
	if !done {
		_ = os.Remove(c.mark.Path())
	}
}
