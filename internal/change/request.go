package change

import (
	"cmp"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// request is one step, or a batch's, as Lumics wants it, with the fields that each route needs besides those that change.
func (w *work) request(steps []*journal.Step) lumics.Request {
	s := steps[0]
	route, id, owner := w.company.Route(setOf(s.Place)), record.Set("id", s.ID), record.Set("company", w.company.ID())
	if w.entry.Batch {
		ids := make([]string, len(steps))
		for i, step := range steps {
			ids[i] = step.ID
		}
		return route.UpdateBatch(ids, cmp.Or(w.batchBody, s.After))
	}
	switch s.Op {
	case Create:
		body := s.After.With(owner)
		if kindOf(s) == estate.Address {
			body = body.With(record.Set("ipSubnet", s.Subnet.ID()))
		}
		return route.Create(body)
	case Delete:
		if kindOf(s) == estate.Group {
			return route.Delete(s.ID, record.Of(id, owner))
		}
		return route.Delete(s.ID, record.Record{})
	case Discovery:
		field := s.After.Fields()[0]
		module := strings.TrimSuffix(strings.TrimPrefix(field.Name, "modules."), ".lastDiscovery")
		return route.SetLastDiscovery(s.ID, module, field.Value.Str)
	}
	body := s.After
	switch kindOf(s) {
	case estate.Device:
		body = body.With(id)
	case estate.Group:
		body = body.With(id, owner)
	case estate.Component:
		body = body.With(owner)
	case estate.Subnet:
		body = w.current[s.ID].Select("network", "netmask", "cidr").With(body.Fields()...).With(owner)
	}
	return route.Update(s.ID, body)
}

// DiscoveryStamp writes the date of a Discovery intent.
func DiscoveryStamp(t time.Time) string { return lumics.DiscoveryStamp(t) }
