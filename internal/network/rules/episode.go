package rules

import (
	"cmp"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Episode is one item's time in one trouble. It begins at the first poll in trouble, and ends at the first that is not.
type Episode struct {
	*model.Item
	Check Check
	// Window ends now for one that is Open. It has no length for a reboot.
	when.Window
	Open bool
	// Earlier means that it began at some time before From.
	Earlier bool
	// Precision is how far its times may be off, or 0 if they are those of polls.
	Precision time.Duration
	// Lasted is the time in trouble, without the breaks, and Cadence that between polls.
	Lasted, Cadence time.Duration
	// Repeats counts its spells, if it flaps.
	Repeats int
	// Mean and Peak are in the rule's unit. Direction is that of a link's traffic.
	Mean, Peak float64
	Direction  string
	// Word is what a component last said of its fault, or nil.
	Word *model.Word
	// Brief is shorter than its limit asks, and Lapsed went on until it ceased to count.
	Brief, Lapsed bool
	// Planned lies in maintenance, and Inferred has the times of another device that looked the same.
	Planned, Inferred bool

	// certain counts however short it is.
	certain bool
	// before is the start of the last sample before it, or zero if it may have begun before the series.
	before time.Time
	// edges are the roll-ups in which it begins and ends.
	edges []when.Window
}

// Key is what an episode is about. No name, window or time is part of it.
type Key struct {
	Company, Device, Item string
	Rule                  Issue
}

func (e Episode) Key() Key { return Key{e.Device.Company, e.Device.ID, e.ID, e.Check.Issue} }

// Is reports whether two sightings are of one episode, however closely each was timed.
func (e Episode) Is(other Episode) bool {
	return e.Key() == other.Key() && e.Widened(e.Precision+other.Precision+jitter).Overlaps(other.Window)
}

// Issue is what results call it.
func (e Episode) Issue() Issue {
	switch {
	case e.Brief:
		return e.Check.Brief
	case e.Open:
		return e.Check.Issue
	}
	return cmp.Or(e.Check.Cleared, e.Check.Issue)
}

// Problem reports whether nobody meant it.
func (e Episode) Problem() bool { return !e.Planned && e.Check.Standing <= Failure }

// Rough reports whether its times are less exact than two polls.
func (e Episode) Rough() bool { return e.Precision > 2*max(e.Cadence, briefDip) }

// WorstFirst puts what is open before what is over, and then goes by rule. Of one rule the highest is first, or else the latest.
func WorstFirst(a, b Episode) int {
	rank := func(e Episode) int {
		rank := Severity(e.Check.Rule)
		for _, lesser := range []bool{!e.Problem(), !e.Problem(), e.Brief, !e.Open} {
			if lesser {
				rank += len(All)
			}
		}
		return rank
	}
	if order := rank(a) - rank(b); order != 0 {
		return order
	}
	if a.Open && a.Check.Level > 0 && a.Mean != b.Mean {
		return cmp.Compare(b.Mean, a.Mean)
	}
	return cmp.Or(b.From.Compare(a.From), naming.Compare(a.Device.Name, b.Device.Name), naming.Compare(a.Name, b.Name))
}
