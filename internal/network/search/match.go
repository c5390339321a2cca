package search

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// rank is how well a record matches; lower is better.
type rank int

const (
	exact rank = iota
	// related is a subnet around or inside what was asked for, or a name that starts with it.
	related
	inName
	inDetails
	noMatch
)

var rankNames = []string{"exact", "close", "in name", "in details"}

// term is what was searched for, in each form that it can be read as.
type term struct {
	text   string
	addr   netip.Addr
	prefix netip.Prefix
	// mac is a whole MAC address or a part of one, as bare digits.
	mac string
}

var (
	// Dotted octets count only when there are six, since fewer may be part of an IP address.
	macOctets = regexp.MustCompile(`^[0-9a-f]{1,2}(([:\- ][0-9a-f]{1,2}){2,5}|(\.[0-9a-f]{1,2}){5})$`)
	macWords  = regexp.MustCompile(`^([0-9a-f]{4}([.:\- ][0-9a-f]{4}){1,2}|[0-9a-f]{6}[.:\- ][0-9a-f]{6}|([0-9a-f]{2}){3,6})$`)
	macMarks  = regexp.MustCompile(`[.:\- ]`)
)

// macDigits reads a MAC in any spelling, with or without leading zeros, or gives "".
func macDigits(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if macWords.MatchString(text) {
		return macMarks.ReplaceAllString(text, "")
	}
	if !macOctets.MatchString(text) {
		return ""
	}
	octets := macMarks.Split(text, -1)
	for i, octet := range octets {
		octets[i] = strings.Repeat("0", 2-len(octet)) + octet
	}
	return strings.Join(octets, "")
}

// holdsOctets reports whether part is in mac, starting at an octet.
func holdsOctets(mac, part string) bool {
	for at := 0; at < len(mac); at += 2 {
		if strings.HasPrefix(mac[at:], part) {
			return true
		}
	}
	return false
}

func parseTerm(text string) term {
	t := term{text: strings.TrimFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`*", r) })}
	if addr, err := netip.ParseAddr(t.text); err == nil {
		t.addr = addr.Unmap().WithZone("")
	} else if prefix, err := netip.ParsePrefix(t.text); err == nil {
		t.prefix = prefix.Masked()
	} else {
		t.mac = macDigits(t.text)
	}
	return t
}

func (t term) rank(kind *estate.Kind, r record.Record) rank {
	if t.addr.IsValid() || t.prefix.IsValid() {
		return t.rankAddress(kind, r)
	}
	best := noMatch
	if t.mac != "" {
		if mac := macDigits(r.Text("macAddress")); mac == t.mac {
			return exact
		} else if holdsOctets(mac, t.mac) {
			best = related
		}
	}
	for _, name := range []string{kind.Label(r), r.Text("name"), r.Text("dnsName"), r.Text("ipAddress")} {
		name = strings.ToLower(name)
		switch {
		case name == t.text || r.ID() == t.text:
			return exact
		case strings.HasPrefix(name, t.text):
			best = min(best, related)
		case strings.Contains(name, t.text):
			best = min(best, inName)
		}
	}
	for _, field := range []string{"description", "location", "model", "serialNumber", "note", "vrf"} {
		if best == noMatch && strings.Contains(strings.ToLower(r.Text(field)), t.text) {
			best = inDetails
		}
	}
	return best
}

func (t term) rankAddress(kind *estate.Kind, r record.Record) rank {
	prefix, isRange := estate.Prefix(r)
	if named, err := netip.ParsePrefix(r.Text("name")); kind == estate.Group && err == nil {
		prefix, isRange = named, true
	}
	addr, _ := estate.Addr(r)
	switch {
	case isRange && prefix == t.prefix, t.addr.IsValid() && addr == t.addr:
		return exact
	case isRange && (prefix.Contains(t.addr) || prefix.Overlaps(t.prefix)):
		return related
	case t.prefix.Contains(addr), t.addr.IsValid() && r.Text("nat") == t.addr.String():
		return inDetails
	}
	return noMatch
}
