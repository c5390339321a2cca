package demo

import (
	"net/http"
	"net/netip"
	"slices"
)

var subnetRequired = []string{"company", "network", "netmask", "cidr"}

func (t *Tenant) createSubnet(c *call) reply {
	if c.require(subnetRequired...) != nil {
		return errorPage(http.StatusInternalServerError)
	}
	return subnets.create(t, c, object{
		"parent": nil, "excludeFromScheduledScan": false, "scanNetworkAndBroadcast": false, "customProperties": []object{},
	})
}

func (t *Tenant) updateSubnet(c *call) reply {
	if err := c.require(subnetRequired...); err != nil && t.opts.Behaviour.SubnetPatchNeedsAll {
		return badRequest(err)
	}
	return subnets.update(t, c)
}

func (t *Tenant) deleteSubnet(c *call) reply {
	if r := subnets.find(c); r != nil {
		t.dropAddresses(c.company, r.id)
	}
	return subnets.delete(t, c)
}

func (t *Tenant) dropAddresses(c *company, subnetID string) {
	if !t.opts.Behaviour.SubnetDeleteKeepsAddresses {
		c.of(kindAddresses).removeIf(func(r *record) bool { return r.owner == subnetID })
	}
}

func (t *Tenant) createAddress(c *call) reply {
	if err := c.require("company", "ipSubnet", "ipAddress"); err != nil {
		return badRequest(err)
	}
	if c.company.of(kindSubnets).byID[c.params["subnet"]] == nil {
		return notFound()
	}
	if text(c.fields, "ipSubnet") != c.params["subnet"] {
		return failure(http.StatusBadRequest, "ipSubnet does not match the path")
	}
	if _, err := netip.ParseAddr(text(c.fields, "ipAddress")); err != nil {
		return failure(http.StatusBadRequest, "ipAddress is not valid")
	}
	if t.refusesDuplicate(c) {
		return failure(http.StatusConflict, "Duplicate ipAddress")
	}
	return addresses.create(t, c, object{"state": "reserved"})
}

func (t *Tenant) refusesDuplicate(c *call) bool {
	ip := text(c.fields, "ipAddress")
	return t.opts.Behaviour.RefuseDuplicateAddress && ip != "" &&
		slices.ContainsFunc(c.company.of(kindAddresses).ownedBy(c.params["subnet"]), func(r *record) bool {
			return r.ipAddress == ip && r.id != c.params["id"]
		})
}

func (t *Tenant) updateAddress(c *call) reply {
	r := addresses.find(c)
	if r == nil {
		return answer(object{"updated": nil})
	}
	if text(c.fields, "ipAddress") != r.ipAddress && t.refusesDuplicate(c) {
		return failure(http.StatusConflict, "Duplicate ipAddress")
	}
	return addresses.update(t, c)
}

func (t *Tenant) deleteAddress(c *call) reply {
	if addresses.find(c) == nil {
		return serverError()
	}
	return addresses.delete(t, c)
}

func (t *Tenant) createGroup(c *call) reply {
	if err := c.require("company", "name"); err != nil {
		return badRequest(err)
	}
	return groups.create(t, c, object{"type": "group", "parent": nil})
}

func (t *Tenant) updateGroup(c *call) reply {
	if err := c.require("id", "company"); err != nil {
		return badRequest(err)
	}
	return groups.update(t, c)
}

func (t *Tenant) deleteGroup(c *call) reply {
	if err := c.require("id", "company"); err != nil && t.opts.Behaviour.GroupDeleteNeedsBody {
		return badRequest(err)
	}
	rep := groups.delete(t, c)
	if rep.status == http.StatusOK && t.opts.Behaviour.GroupDeleteCascades {
		t.dropChildren(c.company, c.params["id"])
	}
	return rep
}

// dropChildren removes each group before descending, so a cycle of parents ends.
func (t *Tenant) dropChildren(c *company, groupID string) {
	for _, subnet := range c.of(kindSubnets).ownedBy(groupID) {
		t.dropAddresses(c, subnet.id)
		c.remove(kindSubnets, subnet.id)
	}
	for _, child := range c.of(kindGroups).ownedBy(groupID) {
		c.remove(kindGroups, child.id)
		t.dropChildren(c, child.id)
	}
}
