// Package model is the one shape of samples, whatever route gave them.
//
// Figures are in bits a second, percent, milliseconds, seconds of uptime, bytes, or packets a second.
package model

import (
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
)

// Device is what its record says of a device that is measured.
type Device struct {
	Company, ID, Name, Type  string
	Site, Collector, Address string
	// Created and Updated are zero if the record has none.
	Created, Updated      time.Time
	Disabled, Maintenance bool
	// Unpolled means that its resting is known to stop its polls.
	Unpolled bool
	// Rank is its place by importance among the devices in scope, the first lowest.
	Rank int
	// Importance is 1 for an ordinary device, and more by its type and priority.
	Importance float64
	// Main is the kind of sample whose absence makes it silent, or empty if nothing polls it.
	Main role.Kind
}

// Resting reports whether someone has paused its polling.
func (d *Device) Resting() bool { return d.Disabled || d.Maintenance }

// Item is a component, or a device itself.
type Item struct {
	// ID is the device's for the device itself, which has no Name.
	ID, Name, Alias string
	Device          *Device
	// Speed is a link's, in bits a second, or 0 if it is unknown or Nominal.
	Speed float64
	// Nominal means that no wire bounds its traffic, as on a loopback.
	Nominal     bool
	Unmonitored bool
	// Shut is what a link's record says, for a tenant whose metrics do not.
	Shut bool
}

// Label is the device's name, and after it a component's.
func (i *Item) Label() string { return strings.TrimSpace(i.Device.Name + " " + i.Name) }

// The values of role.State, as IF-MIB numbers them.
const (
	Up             = 1
	Down           = 2
	Dormant        = 5
	NotPresent     = 6
	LowerLayerDown = 7
)

// The values of role.Status. What is not fitted is Sound.
const (
	Sound   = 0
	Warning = 1
	Failed  = 2
)

// NoReply is the loss of a poll that had no reply, allowing for rounding.
const NoReply = 99.5
