package demo

import (
	"maps"
	"slices"
)

// acrossCompanies lists a kind in every company, under Behaviour.AdminGroupsServed.
func (res resource) acrossCompanies(t *Tenant, c *call) reply {
	if !t.opts.Behaviour.AdminGroupsServed || c.params["group"] != adminGroupID || c.user.confinedTo != "" {
		return unrouted(c.header)
	}
	limit, err := c.number("limit", 0)
	if err != nil {
		return badRequest(err)
	}
	var records []*record
	for _, id := range slices.Sorted(maps.Keys(t.companies)) {
		records = append(records, t.companies[id].of(res.kind).all()...)
	}
	return listing(firstN(records, limit), res.listKey)
}
