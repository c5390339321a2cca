package change

import (
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// successors maps a deleted record's id to that of the record which an undo made in its place.
type successors map[string]string

func (s successors) learn(steps []*journal.Step) {
	for _, step := range steps {
		if step.Replaces != "" && step.Outcome == journal.Applied {
			s[step.Replaces] = step.ID
		}
	}
}

func (s successors) latest(id string) string {
	// The bound ends a cycle, which only an edited journal could hold.
	for i := 0; i < len(s) && s[id] != ""; i++ {
		id = s[id]
	}
	return id
}

func (s successors) all(ids []string) (latest []string) {
	for _, id := range ids {
		latest = append(latest, s.latest(id))
	}
	return latest
}

func (s successors) place(place journal.Place) journal.Place {
	if id := place.Subnet.ID(); s[id] != "" {
		place.Subnet = place.Subnet.With(record.Set("id", s.latest(id)))
	}
	return place
}

// references returns r with each of its references as the latest id.
func (s successors) references(kind *estate.Kind, r record.Record) record.Record {
	for _, reference := range kind.References {
		if id := r.Ref(reference.Field); id != "" {
			r = r.With(record.Set(reference.Field, s.latest(id)))
		}
	}
	return r
}
