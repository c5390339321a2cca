package demo

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// subnetPlan is a subnet with its addresses.
type subnetPlan struct {
	*draft
	prefix    netip.Prefix
	addresses []*draft
	lag       int // by how many usedCount trails the addresses
	unscanned bool
}

func (s *subnetPlan) ref() Ref { return Ref{ID: s.id, Name: s.prefix.String()} }

// scannedAgo is the age of a current scan.
const scannedAgo = 3 * time.Hour

func (e *estate) planIPAM() {
	supernet := e.draft(object{"name": "Corporate", "description": "10.0.0.0/8", "type": "supernet", "parent": nil})
	e.groups = append(e.groups, supernet)
	for _, s := range e.sites {
		e.groups = append(e.groups, e.draft(object{
			"name": s.city, "description": fmt.Sprintf("10.%d.0.0/16", s.number), "type": "group", "parent": supernet.id,
		}))
	}
	for at := range e.sites {
		e.planDeviceSubnet(at, networkBlock, "network management")
		servers := e.planDeviceSubnet(at, serverBlock, "servers")
		for _, c := range e.collectors {
			if ip := netip.MustParseAddr(text(c.fields, "ipAddress")); servers.prefix.Contains(ip) {
				e.addAddress(servers, ip, text(c.fields, "name"))
			}
		}
		e.planDeviceSubnet(at, wirelessBlock, "wireless")
		e.planClientSubnet(at, 48, "users", "pc", 23).lag = 2
		e.planClientSubnet(at, 64, "voice", "phone", 11)
		e.planClientSubnet(at, 80, "guests", "guest", 4)
	}
	if e.company == CompanyID {
		e.planOddSubnets()
	}
}

// addSubnet adds a subnet to the site at an index.
func (e *estate) addSubnet(at int, prefix netip.Prefix, purpose string) *subnetPlan {
	mask := net.IP(net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen()))
	s := &subnetPlan{prefix: prefix, draft: e.draft(object{
		"network": prefix.Addr().String(), "netmask": mask.String(), "cidr": prefix.Bits(),
		"description": e.sites[at].city + " " + purpose, "parent": e.groups[at+1].id, "collector": e.collectors[at].id,
		"excludeFromScheduledScan": false, "scanNetworkAndBroadcast": false, "customProperties": []object{},
		"lastScan": e.ago(scannedAgo), "scanProgress": 100,
	})}
	e.subnets = append(e.subnets, s)
	return s
}

func (e *estate) addVLAN(at, third, bits int, purpose string) *subnetPlan {
	where := e.sites[at]
	s := e.addSubnet(at, netip.PrefixFrom(where.addr(third, 0), bits), purpose)
	s.fields["vlan"] = 100 + third
	gateway := e.addAddress(s, where.addr(third, 1), fmt.Sprintf("%s-gw-vlan%d", where.code, 100+third))
	gateway.fields["description"] = "Default gateway"
	return s
}

func (e *estate) planDeviceSubnet(at, block int, purpose string) *subnetPlan {
	var members []*devicePlan
	for i := at; i < len(e.devices); i += len(e.sites) {
		if e.devices[i].block == block {
			members = append(members, e.devices[i])
		}
	}
	bits := 24
	for (firstHost+len(members))*10 > 7<<(32-bits) { // at most 70% full
		bits--
	}
	s := e.addVLAN(at, block, bits, purpose)
	for _, d := range members {
		if !d.missingFromIPAM {
			e.addAddress(s, d.ip, d.name)
		}
	}
	return s
}

func (e *estate) planClientSubnet(at, third int, purpose, host string, count int) *subnetPlan {
	s := e.addVLAN(at, third, 24, purpose)
	e.addHosts(s, e.sites[at].addr(third, 20), e.sites[at].code+"-"+host, count)
	e.reserve(s, e.sites[at].addr(third, 2), "Standby gateway")
	return s
}

// addClients adds subnets of clients, site by site, until there are so many addresses in all.
func (e *estate) addClients(total int) {
	const firstThird, lastThird, perSubnet = 129, 199, 200
	for _, s := range e.subnets {
		total -= len(s.addresses)
	}
	for n := 0; total > 0; n++ {
		at, third := n%len(e.sites), firstThird+n/len(e.sites)
		if third > lastThird {
			panic(fmt.Sprintf("demo: Addresses is %d more than %d sites hold", total, len(e.sites)))
		}
		s := e.addVLAN(at, third, 24, fmt.Sprint("clients ", third))
		e.addHosts(s, e.sites[at].addr(third, 20), fmt.Sprintf("%s-client%d", e.sites[at].code, third), min(total, perSubnet)-1)
		total -= len(s.addresses)
	}
}

// planOddSubnets adds the legitimate shapes that address arithmetic gets wrong.
func (e *estate) planOddSubnets() {
	add := func(prefix, purpose, first, host string, count int) *subnetPlan {
		s := e.addSubnet(0, netip.MustParsePrefix(prefix), purpose)
		e.addHosts(s, netip.MustParseAddr(first), "dal-"+host, count)
		return s
	}
	add("10.1.255.0/30", "carrier link", "10.1.255.1", "carrier", 1)
	add("10.1.255.4/31", "point-to-point link", "10.1.255.4", "p2p", 1)
	add("2001:db8:1::/64", "IPv6 services", "2001:db8:1::10", "v6", 3)
	e.addSubnet(0, netip.MustParsePrefix("10.1.96.0/22"), "DMZ block")
	add("10.1.97.0/24", "DMZ web tier", "10.1.97.10", "dmz", 5)
	for _, vrf := range []string{"blue", "red"} {
		add("10.1.128.0/24", "tenant "+vrf, "10.1.128.10", vrf, 3).fields["vrf"] = vrf
	}
}

func (e *estate) addHosts(s *subnetPlan, ip netip.Addr, name string, count int) {
	for i := range count {
		e.addAddress(s, ip, fmt.Sprintf("%s-%02d", name, i+1))
		ip = ip.Next()
	}
}

// addAddress adds an address that answered the last scan.
func (e *estate) addAddress(s *subnetPlan, ip netip.Addr, name string) *draft {
	n := e.drafted // keeps MACs unique
	firstUp := e.ago(time.Duration(200+pick(hash(e.seed, name), 500)) * day)
	d := e.draft(object{
		"ipAddress": ip.String(), "ipSubnet": s.id, "name": name, "dnsName": name + ".example.com", "state": "used",
		"macAddress": fmt.Sprintf("02:4c:%02x:%02x:%02x:%02x", pick(hash(e.seed, name), 256), n>>16, n>>8&255, n&255),
		"scanHistory": object{
			"firstUp": firstUp, "lastScan": s.fields["lastScan"], "lastStatus": "up",
			"statusChanges": []object{{"newStatus": "up", "time": firstUp}},
		},
	})
	s.addresses = append(s.addresses, d)
	return d
}

func (e *estate) reserve(s *subnetPlan, ip netip.Addr, description string) {
	s.addresses = append(s.addresses, e.draft(object{
		"ipAddress": ip.String(), "ipSubnet": s.id, "state": "reserved", "description": description,
	}))
}

// subnetAt returns the first subnet that holds an address.
func (e *estate) subnetAt(ip netip.Addr) *subnetPlan {
	return e.subnets[slices.IndexFunc(e.subnets, func(s *subnetPlan) bool { return s.prefix.Contains(ip) })]
}

func (e *estate) avoidRoundCounts() {
	total := 0
	for _, s := range e.subnets {
		if isRound(len(s.addresses)) {
			e.reserve(s, s.prefix.Addr().Next().Next(), "Standby gateway")
		}
		total += len(s.addresses)
	}
	if isRound(total) {
		ip := e.sites[0].addr(80, 3)
		e.reserve(e.subnetAt(ip), ip, "Captive portal")
	}
}

// ipamDrafts fills in the counts and returns every subnet and address.
func (e *estate) ipamDrafts() (subnetDrafts, addressDrafts []*draft) {
	for _, s := range e.subnets {
		// An IPv6 range is too large to scan.
		if s.unscanned || s.prefix.Addr().Is6() {
			delete(s.fields, "lastScan")
			delete(s.fields, "scanProgress")
			s.fields["excludeFromScheduledScan"] = s.prefix.Addr().Is6()
			for _, a := range s.addresses {
				delete(a.fields, "scanHistory")
			}
		} else {
			size := 1 << (32 - s.prefix.Bits())
			if size > 2 {
				size -= 2
			}
			s.fields["addressCount"] = size
			s.fields["usedCount"] = len(s.addresses) - s.lag
		}
		subnetDrafts = append(subnetDrafts, s.draft)
		addressDrafts = append(addressDrafts, s.addresses...)
	}
	return subnetDrafts, addressDrafts
}
