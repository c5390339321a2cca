package search

import (
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

func TestRank(t *testing.T) {
	address := record.Of(record.Set("id", "aaaaaaaaaaaaaaaaaaaaaa07"), record.Set("name", "Core-SW-01"), record.Set("ipAddress", "fe80::1"), record.Set("macAddress", "00-1A-2B-3C-4D-5E"), record.Set("note", "Rack 4"))
	for text, want := range map[string]rank{
		"core-sw-01": exact, "`core-sw-01`\r\n": exact, "\u00a0core-sw-01": exact, "core*": related, "sw-01": inName, "rack 4": inDetails, "edge": noMatch,
		"FE80:0::1": exact, "fe80::1%eth0": exact, "fe80::/64": inDetails, "fe80::2": noMatch,
		"00.1a.2b.3c.4d.5e": exact, "001a2b": related, "3c:4d:5e": related, "2b3c.4d5e": related, "01:a2:b3": noMatch,
	} {
		if got := parseTerm(text).rank(estate.Address, address); got != want {
			t.Errorf("%q ranks %d, want %d", text, got, want)
		}
	}
	if mac := parseTerm("10.4.2").mac; mac != "" {
		t.Errorf("part of an IP address was read as the MAC %s", mac)
	}
}

func FuzzParseTerm(f *testing.F) {
	for _, seed := range []string{"", "*", " 'Core-SW' \n", "10.4.2.17", "10.4.2.17/24", "::ffff:10.4.2.17", "fe80::1%eth0", "0:1a:2b:3c:4d:5e", "001A.2B3C.4D5E", "1:2:3:4:5:6:7:8", "İ\xff"} {
		f.Add(seed)
	}
	octets := regexp.MustCompile(`^(([0-9a-f]{2}){3,6})?$`)
	f.Fuzz(func(t *testing.T, text string) {
		got := parseTerm(text)
		if again := parseTerm(got.text); again != got {
			t.Errorf("%+v reads again as %+v", got, again)
		}
		if !octets.MatchString(got.mac) || got.mac != "" && (got.addr.IsValid() || got.prefix.IsValid()) {
			t.Errorf("%+v has a malformed or second reading", got)
		}
		if mac, err := net.ParseMAC(strings.TrimSpace(text)); err == nil && len(mac) == 6 && got.mac != fmt.Sprintf("%x", []byte(mac)) {
			t.Errorf("%s was read as %+v", mac, got)
		}
		kind, sought := estate.Address, record.Of(record.Set("name", got.text))
		switch {
		case got.addr.IsValid():
			sought = record.Of(record.Set("ipAddress", got.addr))
		case got.prefix.IsValid():
			kind, sought = estate.Subnet, record.Of(record.Set("network", got.prefix.Addr()), record.Set("cidr", got.prefix.Bits()))
		}
		if rank := got.rank(kind, sought); rank != exact {
			t.Errorf("%+v ranks %d against %s", got, rank, sought)
		}
	})
}
