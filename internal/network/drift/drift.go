// Package drift tells what changed in the records, from the local copy, and whether it was through this server.
package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

const (
	// Elsewhere is a change that the journal does not have.
	Elsewhere = "elsewhere"
	// clockSlack allows for a write that lands after it was journalled.
	clockSlack    = time.Minute
	maxValueBytes = 200
)

// Kinds are those that the copy holds.
var Kinds = []*estate.Kind{estate.Device, estate.Collector, estate.Subnet, estate.Group, estate.Address}

// Write is a step that this server applied.
type Write struct {
	ChangeID string
	// From and To bound when it was sent.
	From, To time.Time
	Op       history.Op
	After    record.Record
}

// Journal gives the steps applied since a time, by the id of their record.
type Journal func(since time.Time) map[string][]Write

// Difference is a record that was added or removed, or one field of one that changed.
type Difference struct {
	Change history.Op   `json:"change"`
	Kind   string       `json:"kind"`
	Name   string       `json:"name"`
	Field  string       `json:"field,omitzero"`
	Before record.Value `json:"before"`
	After  record.Value `json:"after"`
	// Since and Seen are the looks between which it happened.
	Since time.Time `json:"since,omitzero"`
	Seen  time.Time `json:"seen"`
	// Through is a changeId or Elsewhere. It is unknown for most changes that only a stamp shows.
	Through string `json:"through"`
	ID      string `json:"id"`
	// Record has the plain fields of its record.
	Record record.Record
}

// Diff looks at some kinds again, and gives what changed in a window, the latest first.
func Diff(ctx context.Context, company *estate.Company, kinds []*estate.Kind, window when.Window, journal Journal) ([]Difference, error) {
	recall, err := company.Recall(ctx)
	if err != nil {
		return nil, err
	}
	recall.LookAgain(ctx, kinds, window.To)
	// The look that was just made ends after the window does.
	changes := slices.DeleteFunc(recall.Changes(ctx, window.From, window.To.Add(time.Second), ""), func(c history.Change) bool { return !slices.Contains(kinds, estate.KindAt(c.Kind)) })
	found := Explain(ctx, company, changes, journal)
	if slices.ContainsFunc(found, func(d Difference) bool { return d.Since.Before(window.From) || d.Seen.After(window.To.Add(clockSlack)) }) {
		caveat.Add(ctx, caveat.Method.Of("looks", note.BetweenLooks{}))
	}
	return append(found, beforeFirstLook(ctx, recall, kinds, window, journal)...), nil
}

// Explain gives a row for each field, with references by name, and finds each in the journal.
func Explain(ctx context.Context, company *estate.Company, changes []history.Change, journal Journal) (found []Difference) {
	if len(changes) == 0 {
		return nil
	}
	writes := journal(slices.MinFunc(changes, func(a, b history.Change) int { return a.Since.Compare(b.Since) }).Since)
	names := map[*estate.Kind]estate.Names{}
	shown := func(kind *estate.Kind, path string, raw []byte) record.Value {
		value := gjson.ParseBytes(raw)
		if slices.ContainsFunc(kind.References, func(r estate.Reference) bool { return r.Field == path }) {
			if _, read := names[kind]; !read {
				names[kind] = company.Names(ctx, estate.Set{Kind: kind})()
			}
			if name := names[kind].Of(value.Str); name != "" {
				return record.ValueOf(name)
			}
		}
		if len(value.Raw) > task.Most(ctx, maxValueBytes) {
			return record.ValueOf(words.Clip(value.String(), maxValueBytes))
		}
		return value
	}
	for _, c := range changes {
		kind := estate.KindAt(c.Kind)
		d := Difference{Change: c.Op, Kind: kind.Noun, Name: kind.Label(c.Brief), Since: c.Since, Seen: c.Seen, ID: c.ID, Record: c.Brief}
		if c.Op != history.Changed {
			d.Through = through(writes[c.ID], c, nil)
			found = append(found, d)
		}
		for _, field := range c.Fields {
			d.Field, d.Before, d.After, d.Through = field.Path, shown(kind, field.Path, field.Before), shown(kind, field.Path, field.After), through(writes[c.ID], c, &field)
			found = append(found, d)
		}
	}
	return found
}

// through finds the write that made a change: one between the two looks, which for a field set it to the value seen.
func through(writes []Write, c history.Change, field *record.Difference) string {
	for _, w := range slices.Backward(writes) {
		if w.From.After(c.Seen) || w.To.Before(c.Since.Add(-clockSlack)) {
			continue
		}
		if field == nil && w.Op == c.Op {
			return w.ChangeID
		}
		if field != nil && w.Op != history.Removed {
			head, _, _ := strings.Cut(field.Path, ".")
			sent, seen := w.After.Get(field.Path), gjson.ParseBytes(field.After)
			if w.After.Get(head).Exists() && (sent.IsArray() || sent.String() == seen.String()) {
				return w.ChangeID
			}
		}
	}
	return Elsewhere
}

// beforeFirstLook gives what createdAt and updatedAt show of the part of a window that no look covers.
func beforeFirstLook(ctx context.Context, recall *estate.Recall, kinds []*estate.Kind, window when.Window, journal Journal) (found []Difference) {
	var unknown []string
	var latest time.Time
	for _, kind := range kinds {
		known := recall.KnownSince(kind)
		if !known.IsZero() && !known.After(window.From) {
			continue
		}
		if unknown = append(unknown, strings.TrimPrefix(words.Count(0, kind.Noun), "0 ")); known.After(latest) {
			latest = known
		}
		if kind != estate.Device && kind != estate.Collector {
			continue
		}
		within := func(at time.Time) bool {
			return at.After(window.From) && !at.After(window.To) && (known.IsZero() || at.Before(known))
		}
		_, _ = gather.Part(ctx, "the stamps of "+kind.Noun+"s", func() (string, error) {
			return recall.Each(ctx, estate.Set{Kind: kind}, nil, func(r record.Record) {
				created, _ := r.Time("createdAt")
				updated, _ := r.Time("updatedAt")
				d := Difference{Kind: kind.Noun, Name: kind.Label(r), ID: r.ID(), Record: r}
				if within(created) {
					d.Change, d.Seen, d.Through = history.Added, created, "unknown (createdAt)"
					found = append(found, d)
				}
				if within(updated) && updated.Sub(created) > time.Second {
					d.Change, d.Seen, d.Through = history.Changed, updated, "unknown (updatedAt)"
					found = append(found, d)
				}
			})
		})()
	}
	if unknown == nil {
		return nil
	}
	writes := journal(window.From)
	for i, d := range found {
		for _, w := range writes[d.ID] {
			if w.Op == d.Change && d.Seen.After(w.From.Add(-clockSlack)) && d.Seen.Before(w.To.Add(clockSlack)) {
				found[i].Through = w.ChangeID
			}
		}
	}
	slices.SortFunc(found, func(a, b Difference) int { return b.Seen.Compare(a.Seen) })
	unseen := note.NoEarlierLook{Kinds: unknown}
	// A look that this call made, in any of its parts, comes after the window.
	if !latest.IsZero() && (latest.Before(window.To) || recall.Now().Sub(latest) > time.Minute) {
		unseen.First = latest
	}
	caveat.Add(ctx, caveat.Unjudged.Of("looks", unseen).Advising(remedy.Sync))
	return found
}

// Sentence words a difference without its times.
func (d Difference) Sentence() string {
	if d.Field == "" {
		return fmt.Sprintf("%s %s %s", d.Kind, d.Name, d.Change)
	}
	return fmt.Sprintf("%s %s: %s from %s to %s", d.Kind, d.Name, d.Field, d.Before.Raw, d.After.Raw)
}
