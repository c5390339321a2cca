package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// Heading is a change without its steps, which may be many.
type Heading struct {
	Entry
	// First is its first step, without contents.
	First *Step `json:"first"`
	// Twins counts the creates that landed after they had been made again.
	Twins     int     `json:"twins,omitempty"`
	StepCount int     `json:"-"`
	Result    Outcome `json:"-"`
}

func (j Journal) headings(clauses string, args ...any) (found []Heading, err error) {
	var h Heading
	var head []byte
	err = j.each("SELECT head, steps, outcome FROM changes "+clauses, args, []any{&head, &h.StepCount, &h.Result}, func() error {
		found = append(found, h)
		return json.Unmarshal(head, &found[len(found)-1])
	})
	return found, err
}

// Read returns one change, whole. The id may be a user's text.
func (j Journal) Read(id string) (*Entry, error) {
	h, err := j.Heading(id)
	if err != nil {
		return nil, err
	}
	entry := &h.Entry
	var body []byte
	err = j.each("SELECT body FROM steps WHERE change = ? ORDER BY position", []any{id}, []any{&body}, func() error {
		step, err := stepOf(id, body)
		entry.Steps = append(entry.Steps, step)
		return err
	})
	if err != nil || entry.Steps == nil {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return entry, nil
}

func stepOf(change string, body []byte) (step *Step, _ error) {
	if json.Unmarshal(body, &step) != nil || malformed(step) {
		return nil, fmt.Errorf("a step of change %s cannot be read", change)
	}
	return step, nil
}

func (j Journal) Heading(id string) (Heading, error) {
	found, err := j.headings("WHERE id = ?", id)
	if err != nil || found == nil {
		return Heading{}, cmp.Or(err, fs.ErrNotExist)
	}
	return found[0], nil
}

// Unsettled returns the changes that may still get another outcome, oldest first, with only the steps that are in doubt.
func (j Journal) Unsettled() (entries []*Entry, _ error) {
	found, err := j.headings("INDEXED BY open_changes WHERE open ORDER BY id")
	if err != nil || found == nil {
		return nil, err
	}
	byID := map[string]*Entry{}
	for i := range found {
		entries, byID[found[i].ID] = append(entries, &found[i].Entry), &found[i].Entry
	}
	var id string
	var body []byte
	err = j.each("SELECT change, body FROM steps INDEXED BY doubtful_steps WHERE in_doubt AND change IN (SELECT id FROM changes WHERE open)", nil, []any{&id, &body}, func() error {
		step, err := stepOf(id, body)
		if entry := byID[id]; entry != nil && err == nil {
			entry.Steps = append(entry.Steps, step)
		}
		return err
	})
	return entries, err
}

// Repeats returns the changes that a request made in the latest period, newest first.
func (j Journal) Repeats(request string, period time.Duration) ([]Heading, error) {
	return j.headings("INDEXED BY by_request WHERE request = ? AND sent > ? ORDER BY id DESC", request, j.Now().Add(-period).UnixMilli())
}

// Undos returns the changes that reverse one, newest first.
func (j Journal) Undos(id string) ([]Heading, error) {
	return j.headings("INDEXED BY by_undone WHERE undoes = ? ORDER BY id DESC", id)
}

// Mention is a step, and the change that it belongs to.
type Mention struct {
	*Step
	Change *Entry
}

// Mentions returns the steps that are about a record.
func (j Journal) Mentions(id string) (found []Mention, err error) {
	var head, body []byte
	err = j.each("SELECT head, body FROM steps JOIN changes ON id = change WHERE record = ? AND record != ''", []any{id}, []any{&head, &body}, func() (err error) {
		var m Mention
		if err = json.Unmarshal(head, &m.Change); err == nil {
			m.Step, err = stepOf(m.Change.ID, body)
		}
		if err == nil {
			found = append(found, m)
		}
		return err
	})
	return found, err
}

// HeldSince reports whether a record depended on one whose delete was sent after a time, and was or may yet be applied.
func (j Journal) HeldSince(id string, since time.Time) (held bool, err error) {
	var change string
	var body []byte
	const deletes = "SELECT id, body FROM changes JOIN steps ON change = id WHERE sent >= ? AND position = 0"
	err = j.each(deletes, []any{since.UnixMilli()}, []any{&change, &body}, func() error {
		// A step that cannot be read must not hide the others.
		if step, _ := stepOf(change, body); step != nil && (step.Outcome == Applied || step.InDoubt()) {
			held = held || slices.ContainsFunc(step.Contents, func(h Held) bool { return h.ID == id })
		}
		return nil
	})
	return held, err
}

// Successors gives the records that any undo has brought back.
func (j Journal) Successors() (Successors, error) {
	ids := Successors{}
	var old, now string
	return ids, j.each("SELECT replaces, record FROM steps WHERE replaces != '' ORDER BY change, position", nil, []any{&old, &now}, func() error {
		ids[old] = now
		return nil
	})
}

// UndoneBy maps each of some changes to the undo that finished reversing it, unless that was reversed in turn, or more of the change has landed since.
func (j Journal) UndoneBy(ids ...string) (map[string]string, error) {
	const family = `WITH RECURSIVE family(id) AS (SELECT value FROM json_each(?) UNION SELECT c.id FROM family CROSS JOIN changes c ON c.undoes = family.id)
		SELECT id, undoes, outcome, doubts, unseen FROM family CROSS JOIN changes USING (id) ORDER BY id DESC`
	undone, left := map[string]string{}, map[string]int{}
	var id, undoes string
	var outcome Outcome
	var doubts, unseen int
	return undone, j.each(family, []any{record.JSON(ids)}, []any{&id, &undoes, &outcome, &doubts, &unseen}, func() error {
		if left[id] > doubts {
			delete(undone, id)
		}
		if undoes != "" && outcome == Applied && undone[id] == "" && undone[undoes] == "" {
			undone[undoes], left[undoes] = id, unseen
		}
		return nil
	})
}

// Page returns some of the changes that this author sees, and how many there are. A negative limit gives all.
func (v View) Page(offset, limit int, oldestFirst bool) (page []Heading, total int, err error) {
	count, where, args, order := "SELECT changes FROM totals", "", []any{}, " ORDER BY id DESC"
	if v.Private {
		where, args = "WHERE user_id = ? AND caller = ?", []any{v.Author.UserID, v.Author.Caller}
		count = "SELECT count(*) FROM changes " + where
	}
	if oldestFirst {
		order = " ORDER BY id"
	}
	if err := v.each(count, args, []any{&total}, func() error { return nil }); err != nil {
		return nil, 0, err
	}
	page, err = v.headings(where+order+" LIMIT ? OFFSET ?", slices.Concat(args, []any{limit, offset})...)
	return page, total, err
}

// Sieve is what the journal can select by without reading its changes. An empty field selects all.
type Sieve struct {
	// Open keeps those whose job or window has yet to end.
	Open    bool
	Outcome Outcome
	// Tool is its whole name.
	Tool  string
	Since time.Time
}

// Sifted returns, newest first, the changes that this author sees and that may pass a sieve. It may give more.
func (v View) Sifted(s Sieve) ([]Heading, error) {
	clauses, args := "WHERE id >= ?", []any{firstIDAt(s.Since)}
	if s.Open {
		clauses, args = clauses+" AND id IN (SELECT id FROM windows UNION SELECT id FROM jobs WHERE state NOT IN (?, ?))", append(args, Finished, Abandoned)
	}
	if s.Outcome != "" {
		clauses, args = clauses+" AND outcome = ?", append(args, s.Outcome)
	}
	if s.Tool != "" {
		clauses, args = clauses+" AND instr(head, ?)", append(args, record.JSON(s.Tool))
	}
	found, err := v.headings(clauses+" ORDER BY id DESC", args...)
	return slices.DeleteFunc(found, func(h Heading) bool { return !v.Sees(h.Author) }), err
}

// firstIDAt is the least id of a change from a time on. An id starts with its time, or a later one.
func firstIDAt(at time.Time) string {
	return fmt.Sprintf("%09s", strconv.FormatInt(max(0, at.UnixMilli()), 36))
}

// Between returns the changes that this author sees and that began in a span of time, oldest first.
func (v View) Between(from, to time.Time) ([]Heading, error) {
	found, err := v.headings("WHERE id >= ? ORDER BY id", firstIDAt(from))
	return slices.DeleteFunc(found, func(h Heading) bool { return !v.Sees(h.Author) || h.Time.Before(from) || h.Time.After(to) }), err
}

// WithUndos gives the ids of the changes that anyone has tried to undo.
func (j Journal) WithUndos() (map[string]bool, error) {
	var id string
	all := map[string]bool{}
	return all, j.each("SELECT DISTINCT undoes FROM changes WHERE undoes > ''", nil, []any{&id}, func() error {
		all[id] = true
		return nil
	})
}
