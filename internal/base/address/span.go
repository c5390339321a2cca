package address

import (
	"net/netip"
	"regexp"
	"strings"

	"go4.org/netipx"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

var fromTo = regexp.MustCompile(`(?i)^([\da-f.:]+?)(?:\s*(?:[-–—]|\.{2,3})\s*|\s+to\s+)(\d[\d.]*|[\da-f:.]*:[\da-f:.]*|[\da-f]{1,4})$`)

// Span reads the addresses from one to another, of which the second may be only its last parts: 10.4.2.2-9.
// It is invalid for text of another form, and an error if the second is no address.
func Span(text string) (netipx.IPRange, error) {
	parts := fromTo.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return netipx.IPRange{}, nil
	}
	from, to := readAddr(parts[1]), readAddr(parts[2])
	if !from.IsValid() || from.Is4() && !strings.ContainsAny(parts[2][:1], "0123456789") {
		return netipx.IPRange{}, Check(parts[1])
	}
	if !to.IsValid() {
		to = completed(from, parts[2])
	}
	if to.Less(from) {
		from, to = to, from
	}
	span := netipx.IPRangeFrom(from, to)
	if !span.IsValid() {
		return span, fault.Invalid("%q is not a range of addresses. Write it like 10.4.2.2-10.4.2.9, or 10.4.2.2-9.", text)
	}
	return span, nil
}

// completed is an address with its last parts replaced.
func completed(addr netip.Addr, last string) netip.Addr {
	mark := "."
	if addr.Is6() {
		mark = ":"
	}
	parts := strings.Split(addr.StringExpanded(), mark)
	kept := max(0, len(parts)-1-strings.Count(last, mark))
	return readAddr(strings.Join(append(parts[:kept], last), mark))
}

// Encloses reports whether inner is outer or a part of it.
func Encloses(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Overlaps(inner)
}
