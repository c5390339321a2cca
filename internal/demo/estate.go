package demo

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// site is a location. Its addresses are in 10.<number>.0.0/16.
type site struct {
	number     int
	code, city string
}

var otherSites = []site{{200, "osl", "Oslo"}}

const (
	otherDevices = 4
	// maxSiteDevices keeps a site's devices within its blocks.
	maxSiteDevices = 2500
)

func mainSites(deviceCount int) []site {
	names := []string{
		"dal Dallas", "chi Chicago", "fra Frankfurt", "lon London", "sin Singapore",
		"nyc New York", "sea Seattle", "ams Amsterdam", "tok Tokyo", "syd Sydney",
		"tor Toronto", "par Paris", "mad Madrid", "dub Dublin", "mum Mumbai",
		"den Denver", "atl Atlanta", "sto Stockholm", "mil Milan", "seo Seoul",
	}
	sites := make([]site, max(min(deviceCount, max(5, 4+deviceCount/1250), len(names)), (deviceCount+maxSiteDevices-1)/maxSiteDevices))
	for i := range sites {
		code, city, _ := strings.Cut(names[i%len(names)], " ")
		if round := i/len(names) + 1; round > 1 {
			code, city = fmt.Sprint(code, round), fmt.Sprint(city, " ", round)
		}
		sites[i] = site{i + 1, code, city}
	}
	return sites
}

// addr returns the address at an offset from 10.<site>.<third>.0.
func (s site) addr(third, offset int) netip.Addr {
	n := third<<8 + offset
	return netip.AddrFrom4([4]byte{10, byte(s.number), byte(n >> 8), byte(n)})
}

// The third octets at which a site's device subnets begin. Each can grow to a /20.
const (
	networkBlock  = 0
	serverBlock   = 16
	wirelessBlock = 32
)

// profile is a sort of device.
type profile struct {
	code, deviceType, model, version, purpose string
	enterprise                                int // of its sysObjectID
	block, priority, interfaces               int
	modules                                   []string
}

var (
	managed = []string{"ping", "snmp", "deviceConfigs"}
	polled  = []string{"ping", "snmp"}

	coreSwitch   = &profile{"core-sw", "switch", "Catalyst 9500-48Y4C", "17.9.5", "Core switch", 9, networkBlock, 9, 52, managed}
	accessSwitch = &profile{"acc-sw", "switch", "Catalyst 9300-48P", "17.9.4", "Access switch", 9, networkBlock, 5, 66, managed}
	edgeRouter   = &profile{"edge-rtr", "router", "MX204", "22.4R3", "WAN edge router", 2636, networkBlock, 10, 24, managed}
	firewall     = &profile{"fw", "firewall", "PA-3410", "11.1.4", "Perimeter firewall", 25461, networkBlock, 10, 3, []string{"ping", "snmp", "deviceConfigs", "syslog"}}
	balancer     = &profile{"fw", "firewall", "BIG-IP i4800", "17.1.1", "Perimeter firewall", 3375, networkBlock, 10, 3, firewall.modules}
	appServer    = &profile{"app-srv", "server", "PowerEdge R660", "Ubuntu 24.04", "Application server", 8072, serverBlock, 6, 1, []string{"ping", "snmp", "http"}}
	dbServer     = &profile{"db-srv", "server", "PowerEdge R760", "RHEL 9.4", "Database server", 8072, serverBlock, 8, 2, polled}
	accessPoint  = &profile{"ap", "ap", "AP-635", "10.4.1", "Wireless access point", 14823, wirelessBlock, 3, 1, managed}
	powerSupply  = &profile{"ups", "default", "Smart-UPS SRT 5000", "15.1", "Rack UPS", 318, serverBlock, 4, 1, polled}
	printer      = &profile{"prn", "default", "LaserJet M611", "5.7", "Office printer", 11, serverBlock, 0, 0, []string{"ping"}}

	// A site gets firstProfiles once and then laterProfiles over and over.
	firstProfiles = []*profile{coreSwitch, edgeRouter, firewall, appServer, accessSwitch, accessPoint, dbServer, powerSupply, coreSwitch}
	laterProfiles = []*profile{
		accessSwitch, accessPoint, appServer, accessSwitch, accessPoint, dbServer, accessSwitch, accessPoint,
		printer, accessSwitch, edgeRouter, accessPoint, appServer, accessSwitch, firewall,
	}
)

// devicePlan is a device before it is encoded.
type devicePlan struct {
	*profile
	id, name, collector  string
	site                 site
	ip                   netip.Addr
	disabled, maintained bool
	missingFromIPAM      bool
	estate               *estate
	oneFewer             []componentType
	added                []part
}

// estate is the plan from which a company's records are generated.
type estate struct {
	seed       uint64
	behaviour  Behaviour
	start      time.Time
	company    string
	sites      []site
	devices    []*devicePlan
	collectors []*draft
	groups     []*draft
	subnets    []*subnetPlan
	drafted    int
}

// draft is a record that is still open to change.
type draft struct {
	id     string
	fields object
}

func (d *draft) ref() Ref { return Ref{ID: d.id, Name: text(d.fields, "name")} }

func (e *estate) draft(fields object) *draft {
	e.drafted++
	fields["company"] = e.company
	return &draft{objectID(e.seed, e.company, e.drafted), fields}
}

func (e *estate) ago(d time.Duration) string { return stamp(e.start.Add(-d)) }

func (t *Tenant) generate(customer Customer) *company {
	companyID, deviceCount, sites, planted := customer.ID, customer.Devices, mainSites(customer.Devices), &t.planted
	if companyID == OtherCompanyID {
		sites = otherSites
	} else if companyID != CompanyID {
		planted = new(Planted)
	}
	e := &estate{seed: t.opts.Seed, behaviour: t.opts.Behaviour, start: t.start, company: companyID, sites: sites}
	for _, s := range sites {
		e.addCollector(s, 1)
	}
	e.planDevices(deviceCount)
	if companyID != CompanyID && companyID != OtherCompanyID {
		// One name of its own, by which a person can tell whose it is.
		e.collectors[0].fields["name"] = strings.ToLower(strings.Fields(customer.Name)[0]) + "-collector-01"
	}
	e.avoidRoundComponentCounts()
	c := newCompany(companyID)
	c.components, c.now = e.components, t.opts.Now
	c.plans, c.pauses = make(map[string]*devicePlan, deviceCount), map[string][]Span{}
	troubled := deviceCount >= minPlanted && !customer.Healthy
	if troubled {
		e.plantInventory(planted)
		p := planter{e, t.stories, c.pauses}
		p.plantDevices(planted)
		p.plantComponents(planted)
		p.plantPast()
		p.plantOutage(planted)
	}
	e.planIPAM()
	if troubled {
		e.plantIPAM(planted)
	}
	if companyID == CompanyID {
		e.addClients(t.opts.Addresses)
	}
	e.avoidRoundCounts()

	deviceRecords := make([]*record, len(e.devices))
	for i, d := range e.devices {
		deviceRecords[i] = e.deviceRecord(d)
		c.plans[d.id] = d
	}
	c.kinds[kindDevices] = newCollection(kindDevices, deviceRecords)
	subnetDrafts, addressDrafts := e.ipamDrafts()
	for kind, drafts := range map[string][]*draft{
		kindCollectors: e.collectors, kindGroups: e.groups, kindSubnets: subnetDrafts, kindAddresses: addressDrafts,
	} {
		records := make([]*record, len(drafts))
		for i, d := range drafts {
			records[i] = newRecord(kind, d.id, d.fields)
		}
		c.kinds[kind] = newCollection(kind, records)
	}
	e.subnets = nil // the estate outlives this call, but only for its devices
	return c
}

func (e *estate) addCollector(s site, n int) *draft {
	admin := userID(Username)
	d := e.draft(object{
		"name": fmt.Sprintf("%s-collector-%02d", s.code, n), "description": "Collector for " + s.city,
		"location": s.city, "ipAddress": s.addr(serverBlock, 4+n).String(), "version": "4.12.2",
		"user": objectID(e.seed, "collector user "+s.code, n), "adminGroup": adminGroupID, "needsRestart": false,
		"osConfig":  object{"ntpServers": []string{"ntp1.example.com", "ntp2.example.com"}, "timezone": "UTC"},
		"createdAt": e.ago(900 * day), "createdBy": admin, "updatedAt": e.ago(21 * day), "updatedBy": admin,
	})
	e.collectors = append(e.collectors, d)
	return d
}

// firstHost is the offset of a subnet's first device; those below are for infrastructure.
const firstHost = 10

func (e *estate) planDevices(count int) {
	type named struct {
		site    int
		profile *profile
	}
	ordinals := map[named]int{}
	hosts := map[netip.Addr]int{}
	for i := range count {
		at := i % len(e.sites)
		n := i / len(e.sites)
		var p *profile
		if n < len(firstProfiles) {
			p = firstProfiles[n]
		} else {
			p = laterProfiles[(n-len(firstProfiles))%len(laterProfiles)]
		}
		s := e.sites[at]
		if p == firewall && s.code == "chi" {
			p = balancer
		}
		network := s.addr(p.block, 0)
		ordinals[named{at, p}]++
		e.devices = append(e.devices, &devicePlan{
			profile: p, estate: e, site: s, collector: e.collectors[at].id,
			id:   objectID(e.seed, e.company+" device", i),
			name: fmt.Sprintf("%s-%s-%02d", s.code, p.code, ordinals[named{at, p}]),
			ip:   s.addr(p.block, firstHost+hosts[network]),
		})
		hosts[network]++
	}
}

// isRound reports a length that a client would take for a silently cut list.
func isRound(n int) bool { return slices.Contains([]int{100, 500, 1000}, n) }
