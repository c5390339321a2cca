package change

import (
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

// shown is the step as a result gives it. written is the record in Lumics's reply, or zero for a preview.
func (s Step) shown(company *estate.Company, names estate.Names, written record.Record) record.Record {
	switch {
	case s.Op == Delete:
		return names.Add(s.Before)
	case s.Op == Create && written.IsZero():
		return names.Add(s.After)
	case s.Op == Create:
		return names.Add(written)
	}
	changes := []record.Record{}
	for _, asked := range s.After.Fields() {
		from, to := s.Before.Get(asked.Name), asked.Value
		if stored := written.Get(asked.Name); !written.IsZero() && !same(stored, to) {
			if !stored.Exists() {
				stored = null
			}
			company.Doubt("For %s of %s, Lumics's reply shows %s, not the %s asked for.", asked.Name, s.Name, fault.Clip(stored.Raw, 80), fault.Clip(to.Raw, 80))
			if to = stored; same(from, to) {
				continue
			}
		}
		change := record.Of(record.Set("field", asked.Name), record.Field{Name: "from", Value: from}, record.Field{Name: "to", Value: to})
		for _, side := range []string{"from", "to"} {
			if name := names.Of(change.Ref(side)); name != "" {
				change = change.With(record.Set(side+"Name", name))
			}
		}
		changes = append(changes, change)
	}
	name := s.Name
	if !written.IsZero() && (written.Text("name") != "" || s.Set.Kind == estate.Subnet && written.Text("network") != "") {
		name = s.Set.Kind.Label(written)
	}
	return record.Of(record.Set("id", s.ID), record.Set("name", name), record.Set("changes", changes))
}
