package change

import (
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

// request is the step as Lumics wants it, with the fields that each route needs besides those that change.
func (s Step) request(company *estate.Company) lumics.Request {
	route, id, owner := company.Route(s.Set), record.Set("id", s.ID), record.Set("company", company.ID)
	switch s.Op {
	case Create:
		body := s.After.With(owner)
		if s.Set.Kind == estate.Address {
			body = body.With(record.Set("ipSubnet", s.Set.Subnet.ID()))
		}
		return route.Create(body)
	case Delete:
		if s.Set.Kind == estate.Group {
			return route.Delete(s.ID, record.Of(id, owner))
		}
		return route.Delete(s.ID, record.Record{})
	case Discovery:
		field := s.After.Fields()[0]
		module := strings.TrimSuffix(strings.TrimPrefix(field.Name, "modules."), ".lastDiscovery")
		return route.SetLastDiscovery(s.ID, module, field.Value.Str)
	}
	body := s.After
	switch s.Set.Kind {
	case estate.Device:
		body = body.With(id)
	case estate.Group:
		body = body.With(id, owner)
	case estate.Component:
		body = body.With(owner)
	case estate.Subnet:
		body = s.current.Select("network", "netmask", "cidr").With(body.Fields()...).With(owner)
	}
	return route.Update(s.ID, body)
}

// DiscoveryStamp writes the date of a Discovery intent.
func DiscoveryStamp(t time.Time) string { return lumics.DiscoveryStamp(t) }
