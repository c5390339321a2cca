package estate

import (
	"context"
	"errors"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

// Names holds the names of the records that a kind refers to.
type Names struct {
	kind *Kind
	// byID holds every referred record's label.
	byID map[string]string
	// unique holds the ids for which the label can stand in.
	unique map[string]bool
	// Unread holds, by field, why a reference's names are missing or only partly known.
	Unread map[string]error
}

// Names starts to read the lists that a set refers to, and returns a function that waits for them.
func (c *Company) Names(ctx context.Context, set Set) func() Names {
	names := Names{kind: set.Kind, byID: map[string]string{}, unique: map[string]bool{}, Unread: map[string]error{}}
	var reads []func() (List, error)
	cached := c.estate.open(c.id)
	for _, reference := range set.Kind.References {
		reads = append(reads, task.Start(func() (List, error) { return cached.ListWithDoubt(ctx, reference.Set()) }))
	}
	return func() Names {
		for i, reference := range set.Kind.References {
			list, err := reads[i]()
			if err != nil {
				names.Unread[reference.Field] = err
				caveat.Add(ctx, caveat.Unnamed.Of(reference.Field, note.NamesUnread{Field: reference.NameField(), Set: reference.Set().String(), Why: fault.From(err).Code}))
			}
			names.learn(reference.Set().Kind, list)
			if list.Doubt != "" && len(list.Records) > 0 {
				names.Unread[reference.Field] = PartlyNamed(list.Doubt)
			}
		}
		return names
	}
}

// PartlyNamed is the doubt about a list of names that was read.
type PartlyNamed string

func (p PartlyNamed) Error() string { return string(p) }

func (n Names) learn(kind *Kind, list List) {
	bearers := map[string]int{}
	for _, r := range list.Records {
		n.byID[r.ID()] = kind.Label(r)
		bearers[naming.Fold(kind.Label(r))]++
	}
	for _, r := range list.Records {
		n.unique[r.ID()] = list.Doubt == "" && bearers[naming.Fold(kind.Label(r))] == 1
	}
}

// Needed is for an answer that depends on the names of some fields. It fails if those were not read, and is incomplete if only some were.
func (n Names) Needed(ctx context.Context, depends func(field string) bool) error {
	for field, unread := range n.Unread {
		if !depends(field) {
			continue
		}
		if _, partly := errors.AsType[PartlyNamed](unread); !partly {
			return unread
		}
		caveat.Add(ctx, caveat.Cut.About(field, "%v", unread))
	}
	return nil
}

// Unique reports whether a referred record's name identifies it.
func (n Names) Unique(id string) bool { return n.unique[id] }

// Of returns the name of a referred record, or "".
func (n Names) Of(id string) string { return n.byID[id] }

// Add returns r with each reference as an id, and its name beside it.
func (n Names) Add(r record.Record) record.Record {
	var fields []record.Field
	for _, reference := range n.kind.References {
		value := r.Get(reference.Field)
		id := record.IDOf(value)
		if value.IsObject() {
			fields = append(fields, record.Set(reference.Field, id))
		}
		if name := n.byID[id]; name != "" {
			fields = append(fields, record.Set(reference.NameField(), name))
		}
	}
	if fields == nil {
		return r
	}
	return r.With(fields...)
}

// ListNamed reads a whole set with each reference's name beside it. Names that
// cannot be read are only a note, unless the query's answer depends on them.
func (c *Company) ListNamed(ctx context.Context, set Set, q query.Query) ([]record.Record, Names, error) {
	awaitNames := c.Names(ctx, set)
	list, err := c.Keeping(q.Mentions()...).List(ctx, set)
	if err != nil {
		return nil, Names{}, err
	}
	if list.Abridged && q.ShowsWholeRecords() {
		caveat.Add(ctx, caveat.Cut.Of("fields", note.Abridged{Set: set.String()}))
	}
	names := awaitNames()
	if err := names.Needed(ctx, q.Uses); err != nil {
		return nil, names, err
	}
	named := make([]record.Record, len(list.Records))
	for i, r := range list.Records {
		named[i] = names.Add(r)
	}
	return named, names, nil
}
