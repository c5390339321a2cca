package address

import (
	"encoding/hex"
	"net"
	"regexp"
	"strings"
)

var (
	// Dotted octets count only when there are six, since fewer may be part of an IP address.
	macOctets = regexp.MustCompile(`^[0-9a-f]{1,2}(([:\- ][0-9a-f]{1,2}){2,5}|(\.[0-9a-f]{1,2}){5})$`)
	macWords  = regexp.MustCompile(`^([0-9a-f]{4}([.:\- ][0-9a-f]{4}){1,2}|([0-9a-f]{4}\.){1,2}[0-9a-f]{2}|[0-9a-f]{6}[.:\- ][0-9a-f]{6}|([0-9a-f]{2}){3,6})$`)
	macMarks  = regexp.MustCompile(`[.:\- ]`)
	// macClientID is a MAC behind the hardware type 01, as DHCP servers print it.
	macClientID = regexp.MustCompile(`(?i)^01([0-9a-f]{2}(\.[0-9a-f]{4}){2}\.[0-9a-f]{2}|([:-][0-9a-f]{2}){6})$`)
	// longClientID is eight bytes or more, such as a DUID. Seven may be a MAC mistyped.
	longClientID = regexp.MustCompile(`(?i)^([0-9a-f]{2}([:-]?[0-9a-f]{2}){7,}|[0-9a-f]{4}(\.[0-9a-f]{4}){3,}(\.[0-9a-f]{2})?)$`)
	serialNumber = regexp.MustCompile(`^(\d{6}.?\d{6}|\d{4} \d{4} \d{4})$`)
)

// WholeMAC is the length of MACDigits for all of a MAC address.
const WholeMAC = 12

const zeroMAC = "000000000000"

// MACDigits reads a MAC, or three or more of its octets, in any spelling or from a DHCP client id. It gives bare digits, or "".
func MACDigits(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	// An audit reads a MAC for every address, and the usual forms need no pattern.
	if mac, err := net.ParseMAC(text); err == nil && 2*len(mac) == WholeMAC {
		return hex.EncodeToString(mac)
	}
	switch {
	case macWords.MatchString(text):
		return macMarks.ReplaceAllString(text, "")
	case macClientID.MatchString(text):
		return macMarks.ReplaceAllString(text[2:], "")
	case !macOctets.MatchString(text):
		return ""
	}
	octets := macMarks.Split(text, -1)
	for i, octet := range octets {
		octets[i] = strings.Repeat("0", 2-len(octet)) + octet
	}
	return strings.Join(octets, "")
}

// MACDigitsIn is MACDigits for the value of a field. Outside macAddress, twelve decimal digits need a MAC's spelling, since they may be a serial number.
func MACDigitsIn(field, value string) string {
	if !strings.EqualFold(field, "macAddress") && serialNumber.MatchString(strings.TrimSpace(value)) {
		return ""
	}
	return MACDigits(value)
}

// MAC gives the colon form of what stands in a MAC's place, or "" if that is no host's MAC.
func MAC(text string) string {
	digits := MACDigits(text)
	if len(digits) != WholeMAC || digits == zeroMAC {
		return ""
	}
	mac, _ := hex.DecodeString(digits) // They are hex digits.
	return net.HardwareAddr(mac).String()
}

// IsZeroMAC reports whether a text is the MAC that programs write for none.
func IsZeroMAC(text string) bool { return MACDigits(text) == zeroMAC }

// LacksMAC reports whether a text rightly stands in a MAC's place and holds none: all zeros, or another sort of client id.
func LacksMAC(text string) bool { return IsZeroMAC(text) || longClientID.MatchString(text) }
