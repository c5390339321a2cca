package demo

import "slices"

// Yesterday gives CompanyID's records, by kind, as they were before a few changes that someone has made since.
func (t *Tenant) Yesterday() map[string][]map[string]any {
	all := map[string][]map[string]any{}
	for _, kind := range []string{kindDevices, kindCollectors, kindSubnets, kindGroups, kindAddresses} {
		all[kind] = t.Records(kind)
	}
	for _, device := range all[kindDevices] {
		switch device["name"] {
		case "fra-fw-01":
			device["version"] = "11.1.2"
		case "dal-acc-sw-01":
			device["version"] = "17.6.5"
		case t.planted.Maintenance.Name:
			device["maintenanceMode"] = false
			delete(device, "maintenanceType")
		}
	}
	all[kindDevices] = append(all[kindDevices], object{"id": objectID(t.opts.Seed, "retired", 0), "name": "chi-old-sw-09", "ipAddress": "10.2.0.99", "deviceType": "switch", "location": "Chicago"})
	all[kindAddresses] = slices.DeleteFunc(all[kindAddresses], func(address object) bool { return address["id"] == t.planted.DuplicateAddress[1].ID })
	return all
}
