package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/table"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// The headers of an address, a MAC and a VRF, as table.Key spells them, the surest first.
const (
	AddressHeaders = "ipaddress ip ipaddr ipv4address ipv4 clientipaddress clientip hostip hostaddress address ipv6address"
	MACHeaders     = "macaddress mac macaddr hardwareaddress hardwareaddr hwaddress hwaddr physicaladdress ethernetaddress clientid uniqueid"
	VRFHeaders     = "vrf vrfname"
)

// Sighting is an address that is on the network.
type Sighting struct {
	Line int
	Addr netip.Addr
	// MAC is in colon form. It is empty if the input gives none, as is VRF.
	MAC, VRF string
}

// Sightings is what an ARP table, a lease list or a spreadsheet says.
type Sightings struct {
	Entries []Sighting
	// Unclear numbers the lines that have an address or a MAC, but not one of each.
	Unclear []int
	// Hostless counts incomplete, broadcast and multicast entries, and Other the lines with no address or MAC at all.
	Hostless, Other int
	Notes           []string
}

// ReadSightings takes any line with one address and one MAC for an entry, whoever printed it.
// Where a table has a header, that says which of several addresses is meant, and the MAC may be missing.
func ReadSightings(source table.Source) (seen Sightings, _ error) {
	headers := map[string][]string{"ip": strings.Fields(AddressHeaders), "mac": strings.Fields(MACHeaders), "vrf": strings.Fields(VRFHeaders)}
	found, err := source.Table(func(header string) string {
		for field, keys := range headers {
			if slices.Contains(keys, table.Key(header)) {
				return field
			}
		}
		return ""
	})
	if err != nil {
		return seen, err
	}
	column := func(field string) int {
		for _, key := range headers[field] {
			if at := slices.IndexFunc(found.Header.Cells, func(header string) bool { return table.Key(header) == key }); at >= 0 {
				return at
			}
		}
		return -1
	}
	if ip, mac, vrf := column("ip"), column("mac"), column("vrf"); ip >= 0 && !found.Aligned {
		seen.Notes = found.Notes
		for _, row := range found.Rows {
			seen.addRow(row, row.Cell(ip), row.Cell(mac), row.Cell(vrf))
		}
		return seen, nil
	}
	lines, err := source.Lines()
	for _, line := range lines {
		seen.addLine(line.Number, strings.Join(line.Cells, " "))
	}
	return seen, err
}

var (
	token      = regexp.MustCompile(`[\pL\d_][\pL\d_.:/%-]*`)
	unanswered = regexp.MustCompile(`(?i)\b(incomplete|failed)\b`)
	dottedQuad = regexp.MustCompile(`\d\.\d+\.\d+\.\d`)
	// clientID is a MAC behind the hardware type 01, as DHCP servers print it.
	clientID = regexp.MustCompile(`(?i)^01([0-9a-f]{2}(\.[0-9a-f]{4}){2}\.[0-9a-f]{2}|([:-][0-9a-f]{2}){6})$`)
)

// ReadMAC gives the colon form of a MAC or of a DHCP client id that holds one, or "".
func ReadMAC(text string) string {
	if clientID.MatchString(text) {
		text = strings.NewReplacer(".", "", ":", "", "-", "").Replace(text[2:])
	}
	mac, _ := ParseMAC(text) // What is no MAC stays empty.
	return mac.String()
}

// scan finds a line's distinct addresses and MACs. Twelve bare digits may be a name, so they count only when there is no other MAC.
func scan(line string) (addrs []netip.Addr, macs []string) {
	var bare []string
	for _, word := range token.FindAllString(line, -1) {
		word = strings.TrimRight(word, ".:")
		if addr := address.Read(word).Addr; addr.IsValid() {
			addrs = append(addrs, addr)
		} else if len(word) < len("0:0:0:0:0:0") {
			continue
		} else if mac := ReadMAC(word); mac != "" && strings.ContainsAny(word, ".:-") {
			macs = append(macs, mac)
		} else if mac != "" {
			bare = append(bare, mac)
		}
	}
	if macs == nil {
		macs = bare
	}
	return slices.Compact(addrs), slices.Compact(macs)
}

func (s *Sightings) addLine(number int, line string) {
	switch addrs, macs := scan(line); {
	case len(addrs) == 1 && len(macs) == 1:
		s.add(Sighting{Line: number, Addr: addrs[0], MAC: macs[0]})
	case len(addrs) == 1 && macs == nil && unanswered.MatchString(line):
		s.Hostless++
	case address.Read(line).Addr.IsValid():
		s.add(Sighting{Line: number, Addr: address.Read(line).Addr})
	case addrs == nil && macs == nil && !dottedQuad.MatchString(line):
		s.Other++
	default:
		s.Unclear = append(s.Unclear, number)
	}
}

func (s *Sightings) addRow(row table.Row, ip, mac, vrf string) {
	entry, line := Sighting{Line: row.Number, Addr: address.Read(ip).Addr, MAC: ReadMAC(mac)}, strings.Join(row.Cells, " ")
	if !table.IsBlank(vrf) {
		entry.VRF = vrf
	}
	if entry.MAC == "" {
		if _, macs := scan(line); len(macs) == 1 {
			entry.MAC = macs[0]
		}
	}
	switch {
	case slices.ContainsFunc(row.Cells, func(cell string) bool { return row.Flaw != "" && strings.Contains(cell, "\n") }):
		// An open quote has swallowed the lines after it.
		s.Unclear = append(s.Unclear, row.Number)
	case entry.Addr.IsValid() && (entry.MAC != "" || table.IsBlank(mac) && !unanswered.MatchString(line)):
		s.add(entry)
	case ip == "" && entry.MAC != "":
		s.Unclear = append(s.Unclear, row.Number)
	default:
		s.addLine(row.Number, line)
	}
}

func (s *Sightings) add(entry Sighting) {
	if entry.Addr.IsMulticast() || entry.Addr.IsUnspecified() || entry.MAC == "ff:ff:ff:ff:ff:ff" || entry.MAC == "00:00:00:00:00:00" {
		s.Hostless++
	} else {
		s.Entries = append(s.Entries, entry)
	}
}

// Account says what came of every line.
func (s Sightings) Account() string {
	return fmt.Sprintf("Lines: %d read as entries, %d not understood, %d incomplete or broadcast, %d with no address.", len(s.Entries), len(s.Unclear), s.Hostless, s.Other)
}

// Doubt names the lines that were not understood, or is empty.
func (s Sightings) Doubt() string {
	if s.Unclear == nil {
		return ""
	}
	return fmt.Sprintf("Left out %s without exactly one address and one MAC: %s.", words.Count(len(s.Unclear), "line"), words.Some(table.Numbers(s.Unclear), 20))
}

// inOrder sorts entries by address, and gives each pair of address and MAC once.
func (s Sightings) inOrder() []Sighting {
	compare := func(a, b Sighting) int {
		return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.VRF, b.VRF), cmp.Compare(a.MAC, b.MAC))
	}
	return slices.CompactFunc(slices.SortedStableFunc(slices.Values(s.Entries), compare), func(a, b Sighting) bool { return compare(a, b) == 0 })
}
