package demo

import (
	"fmt"
	"strings"
	"time"
)

// deviceRecord writes the JSON directly, which is several times faster than
// encoding maps. Every value is plain ASCII, for which %q is valid JSON.
func (e *estate) deviceRecord(d *devicePlan) *record {
	h := hash(e.seed, d.id)
	admin := userID(Username)
	created := e.start.Add(-history - time.Duration(pick(h, 500*24))*time.Hour)
	discovered := e.ago(time.Duration(60+pick(h+1, 1200)) * time.Minute)
	rack := fmt.Sprintf("%s, row %d, rack %d", d.site.city, 1+pick(h+2, 8), 1+pick(h+3, 24))
	credential := func(name string) string { return objectID(e.seed, e.company+name, 0) }

	b := fmt.Appendf(make([]byte, 0, 2304),
		`{"name":%q,"ipAddress":"%s","deviceType":%q,"collector":%q,"company":%q,"adminGroup":%q,`+
			`"location":%q,"description":"%s in %s","model":%q,"version":%q,"serialNumber":"SN%010X",`+
			`"priority":%d,"enabled":%t,"maintenanceMode":%t,`,
		d.name, d.ip, d.deviceType, d.collector, e.company, adminGroupID,
		d.site.city, d.purpose, d.site.city, d.model, d.version, h>>24,
		d.priority, !d.disabled, d.maintained)
	if d.maintained {
		b = append(b, `"maintenanceType":"disable-polling",`...)
	}
	b = fmt.Appendf(b,
		`"customProperties":[{"customProperty":%q,"value":"AT-%06d"},{"customProperty":%q,"value":%q},`+
			`{"customProperty":%q,"value":"%s-NETOPS"}],"modules":{`,
		credential("asset tag"), pick(h+4, 1e6), credential("rack"), rack,
		credential("cost centre"), strings.ToUpper(d.site.code))
	for i, key := range d.modules {
		if i > 0 {
			b = append(b, ',')
		}
		b = fmt.Appendf(b, `%q:{"module":%q,"enabled":true,`, key, moduleValue(key))
		switch key {
		case "ping":
			b = fmt.Appendf(b, `"intervalMs":60000,"timeoutMs":2000,"packetSize":56,"packetCount":3,"primary":true,"lastDiscovery":%q}`, discovered)
		case "snmp":
			b = fmt.Appendf(b,
				`"snmpVersion":"2c","credential":%q,"sysObjectID":"1.3.6.1.4.1.%d.1.%d","name":"%s.example.com",`+
					`"description":"%s, software version %s, release build, managed by network operations","location":%q,`+
					`"contact":"noc@example.com","port":161,"intervalMs":300000,"timeoutMs":5000,"retries":2,"maxRepetitions":25,`+
					`"useIfXTable":true,"primary":false,"lastDiscovery":%q}`,
				credential("snmp"), d.enterprise, 1+pick(hash(0, d.model), 3000), d.name, d.model, d.version, rack, discovered)
		case "deviceConfigs":
			b = fmt.Appendf(b,
				`"credential":%q,"enableCredential":%q,"protocol":"ssh","port":22,"snapshotItems":[`+
					`{"name":"running-config","command":"show running-config","enabled":true,"intervalMs":86400000},`+
					`{"name":"startup-config","command":"show startup-config","enabled":true,"intervalMs":86400000},`+
					`{"name":"inventory","command":"show inventory","enabled":true,"intervalMs":604800000}]}`,
				credential("ssh"), credential("enable"))
		case "http":
			b = fmt.Appendf(b, `"intervalMs":300000,"timeoutMs":10000,"followRedirects":true,"lastDiscovery":%q}`, discovered)
		default:
			b = append(b, `"port":514}`...)
		}
	}
	b = fmt.Appendf(b, `},"createdAt":%q,"createdBy":%q,"updatedAt":%q,"updatedBy":%q}`,
		stamp(created), admin, e.ago(time.Duration(48+pick(h+5, 200*24))*time.Hour), admin)

	return &record{
		id: d.id, body: b, rank: hash(0, d.id),
		name: d.name, owner: d.collector, ipAddress: d.ip.String(), modules: d.modules, createdAt: created,
		paused: d.disabled || d.maintained,
	}
}

// moduleValue returns the "module" field of the entry under a key of "modules".
func moduleValue(key string) string {
	if key == "deviceConfigs" {
		return "snapshots"
	}
	return key
}
