package note

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
)

// Unsettled names the items that needed a closer look and got none.
type Unsettled struct {
	is
	Names []string
}

// NoUptime names the devices whose reboots cannot be told.
type NoUptime struct {
	is
	Names []string
}

// WrongSpeeds names the links that carry far more than their speed.
type WrongSpeeds struct {
	is
	Names []string
}

// NoSpeeds says that most links have no known speed.
type NoSpeeds struct {
	is
	Links, Of int
}

// NoSizes counts the volumes whose use is not known as a share of their size.
type NoSizes struct {
	is
	Volumes int
}

// ShutUnknown says that a link which is down may have been shut.
type ShutUnknown struct{ is }

// RecordsAsNow says that a past window's records are today's.
type RecordsAsNow struct{ is }

// NoSubnet says that no subnet holds a device's address.
type NoSubnet struct{ is }

// SeveralVRFs says that a device's address is in more than one VRF.
type SeveralVRFs struct{ is }

// NothingOfKind says that no device in scope has anything of a kind to judge.
type NothingOfKind struct {
	is
	Kind role.Kind
	// Item is the name that was asked for, if one was.
	Item string
}

// Limits are those that an area's rules applied, by the rules' names.
type Limits struct {
	is
	Rules []string
}

// BadReadings counts the impossible readings that were left out.
type BadReadings struct {
	is
	Count int
}

// UptimeWrapped says that a low uptime is no reboot.
type UptimeWrapped struct{ is }

// ShortWindow says that a longer window was Used, or else that the window is shorter than the time between polls.
type ShortWindow struct {
	is
	Used, Cadence time.Duration
}
