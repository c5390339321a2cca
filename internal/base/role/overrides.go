package role

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Overrides are the user's own meanings, by a metric's name in lower case, with or without its group.
type Overrides map[string]Override

type Override struct {
	// Name is as the user wrote it.
	Name string
	Meaning
}

var (
	rates   = []Unit{OctetsPerSecond, BitsPerSecond, KilobitsPerSecond, MegabitsPerSecond, OctetCounter}
	packets = []Unit{PacketsPerSecond, PacketCounter}
	// units are those that each role can have, the usual one first.
	units = map[Role][]Unit{
		TrafficIn: rates, TrafficOut: rates, ErrorsIn: packets, ErrorsOut: packets, DiscardsIn: packets, DiscardsOut: packets,
		State: {""}, AdminState: {""}, Speed: {BitsPerSecond, KilobitsPerSecond, MegabitsPerSecond},
		Loss: {Percent, Fraction}, RoundTrip: {Milliseconds, Seconds, Microseconds},
		ResponseTime: {Milliseconds, Seconds, Microseconds}, StatusCode: {""},
		Used: {Percent, Fraction, Bytes, Blocks}, Size: {Bytes, Blocks}, BlockSize: {Bytes}, None: {""},
	}
	otherSpellings = map[string]Unit{"bytes/s": OctetsPerSecond, "bit/s": BitsPerSecond, "bps": BitsPerSecond, "kbps": KilobitsPerSecond, "mbps": MegabitsPerSecond, "%": Percent}
)

// ParseOverrides reads entries such as "Calculated.rx=trafficIn:bits/s", separated by commas, semicolons or lines.
func ParseOverrides(text string) (Overrides, error) {
	overrides := Overrides{}
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;\r\n", r) }) {
		if entry = strings.Trim(entry, " \t\"'"); entry == "" {
			continue
		}
		name, meaning, _ := strings.Cut(entry, "=")
		name = strings.TrimSpace(name)
		roleName, unitName, _ := strings.Cut(meaning, ":")
		roles := slices.Sorted(maps.Keys(units))
		role, known := spelled(roles, roleName)
		if !known || name == "" || strings.ContainsAny(name, " \t") {
			return nil, fmt.Errorf("has %q: write metric=role or metric=role:unit, such as Calculated.rx=trafficIn:bits/s. The roles are %s", words.Clip(entry, 80), strings.Trim(fmt.Sprint(roles), "[]"))
		}
		unit, known := spelled(units[role], unitName)
		if other := otherSpellings[strings.ToLower(strings.TrimSpace(unitName))]; other != "" {
			unit, known = other, slices.Contains(units[role], other)
		}
		if strings.TrimSpace(unitName) == "" {
			unit, known = units[role][0], true
		}
		if !known {
			return nil, fmt.Errorf("has %q, but the units of %s are %q", words.Clip(entry, 80), role, units[role])
		}
		overrides[strings.ToLower(name)] = Override{name, Meaning{Role: role, Unit: unit}}
	}
	return overrides, nil
}

func spelled[Word ~string](known []Word, text string) (Word, bool) {
	at := slices.IndexFunc(known, func(word Word) bool { return strings.EqualFold(string(word), strings.TrimSpace(text)) })
	if at < 0 {
		return "", false
	}
	return known[at], true
}
