// Package role says what a metric's name means. Lumics documents none, so every meaning here is an assumption.
package role

import (
	"regexp"
	"strings"
)

type Role string

const (
	TrafficIn   Role = "trafficIn"
	TrafficOut  Role = "trafficOut"
	ErrorsIn    Role = "errorsIn"
	ErrorsOut   Role = "errorsOut"
	DiscardsIn  Role = "discardsIn"
	DiscardsOut Role = "discardsOut"
	// State and AdminState are an interface's, as IF-MIB numbers them: 1 is up.
	State        Role = "state"
	AdminState   Role = "adminState"
	Speed        Role = "speed"
	Loss         Role = "loss"
	RoundTrip    Role = "roundTrip"
	Used         Role = "used"
	Size         Role = "size"
	BlockSize    Role = "blockSize"
	ResponseTime Role = "responseTime"
	StatusCode   Role = "statusCode"
	// None takes a meaning away from a name.
	None Role = "none"
)

type Unit string

const (
	OctetsPerSecond   Unit = "octets/s"
	BitsPerSecond     Unit = "bits/s"
	KilobitsPerSecond Unit = "kbit/s"
	MegabitsPerSecond Unit = "Mbit/s"
	OctetCounter      Unit = "octets"
	PacketsPerSecond  Unit = "packets/s"
	PacketCounter     Unit = "packets"
	Percent           Unit = "percent"
	Fraction          Unit = "fraction"
	Microseconds      Unit = "us"
	Milliseconds      Unit = "ms"
	Seconds           Unit = "s"
	Bytes             Unit = "bytes"
	Blocks            Unit = "blocks"
)

// Counter reports whether values only grow, so that their rate is what matters.
func (u Unit) Counter() bool { return u == OctetCounter || u == PacketCounter }

// Phrase is the unit as a sentence has it.
func (u Unit) Phrase() string {
	if u.Counter() {
		return "a count of " + string(u)
	}
	return string(u)
}

// Scale turns a value, or a counter's rate, into bits a second, percent or milliseconds.
func (u Unit) Scale() float64 {
	switch u {
	case OctetsPerSecond, OctetCounter:
		return 8
	case KilobitsPerSecond, Seconds:
		return 1e3
	case MegabitsPerSecond:
		return 1e6
	case Fraction:
		return 100
	case Microseconds:
		return 1e-3
	}
	return 1
}

// Meaning is what one metric measures. The zero Meaning is unknown.
type Meaning struct {
	Role Role
	Unit Unit
	// Rank orders the names that could fill one role, the best lowest. The user's own word is 0.
	Rank int
}

func (m Meaning) Overridden() bool { return m.Role != "" && m.Rank == 0 }

// AsCounter is the meaning of the same metric, if it turns out only to grow.
func (m Meaning) AsCounter() Meaning {
	switch m.Unit {
	case OctetsPerSecond:
		m.Unit = OctetCounter
	case PacketsPerSecond:
		m.Unit = PacketCounter
	}
	return m
}

type entry struct {
	role Role
	unit Unit
	// on matches the module and item type, joined by a space, and name the metric without its group.
	on, name *regexp.Regexp
}

func row(role Role, unit Unit, on, name string) entry {
	return entry{role, unit, regexp.MustCompile("(?i)" + on), regexp.MustCompile("(?i)^(" + name + ")$")}
}

// Of returns the meaning of a property such as Calculated.ifInOctets.
func Of(module, itemType, property string, overrides Overrides) Meaning {
	group, name, _ := strings.Cut(property, ".")
	for _, key := range []string{property, name} {
		if given, found := overrides[strings.ToLower(key)]; found && (group != "status" || key == property) {
			return given.Meaning
		}
	}
	for i, e := range table() {
		if !e.name.MatchString(name) || !e.on.MatchString(module+" "+itemType) {
			continue
		}
		meaning := Meaning{e.role, e.unit, 2 * (i + 1)}
		switch {
		case group == "status" && e.role != State && e.role != AdminState:
			return Meaning{}
		case strings.HasPrefix(group, "Counter"):
			meaning = meaning.AsCounter()
			meaning.Rank += 2 * len(table())
		case group == "status":
			// Summaries hold numbers and no statuses.
			meaning.Rank++
		}
		return meaning
	}
	return Meaning{}
}
