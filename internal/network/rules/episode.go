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
	// Spared is one that only the built-in limit finds, and not the higher one of its Check.
	Spared bool
	// LastSeen is set if nothing could be read of it from then to its To.
	LastSeen time.Time
	// Carried is a link's traffic in bits a second, over the episode or, if it is down, the hour before. It is NaN if unknown.
	Carried float64
	Known   Known

	// certain counts however short it is.
	certain bool
	// before is the start of the last sample before it, or zero if it may have begun before the series.
	before time.Time
	// unended means that its samples stop while it is in trouble.
	unended bool
	// edges are the roll-ups in which it begins and ends.
	edges []when.Window
}

// Known is what is remembered of the problem that an episode is a part of.
type Known struct {
	// ID is empty for what is no problem.
	ID string
	// Ack is nil unless someone has acknowledged it.
	Ack *Ack
}

// Ack is a person's word that they know of a problem.
type Ack struct {
	By, Note string
	// Until is zero if it has no end.
	At, Until time.Time
	Standing  AckStanding
}

// AckStanding says whether an Ack holds, or why not.
type AckStanding int

const (
	Holds AckStanding = iota
	Expired
	Cleared
	Worsened
)

// Aside is why a problem is set aside, or empty.
type Aside string

const (
	Acknowledged  Aside = "acknowledged"
	Muted         Aside = "muted"
	PlannedAside  Aside = "planned"
	UnderOwnLimit Aside = "underOwnLimit"
)

// Aside is Acknowledged while an Ack holds.
func (k Known) Aside() Aside {
	if k.Ack != nil && k.Ack.Standing == Holds {
		return Acknowledged
	}
	return ""
}

// Aside says why a person has set it aside, if one has.
func (e Episode) Aside() Aside {
	switch {
	case e.Spared:
		return UnderOwnLimit
	case e.Check.Muted && e.Planned:
		return PlannedAside
	case e.Check.Muted:
		return Muted
	}
	return e.Known.Aside()
}

// Key is what an episode is about. No name, window or time is part of it.
type Key struct {
	Company, Device, Item string
	Rule                  Issue
}

func (e Episode) Key() Key { return Key{e.Device.Company, e.Device.ID, e.ID, e.Check.Issue} }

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

// Problem reports whether nobody meant it. One that a person's rule calls planned still is one, which is set aside.
func (e Episode) Problem() bool { return (!e.Planned || e.Check.Muted) && e.Check.Standing <= Failure }

// Active reports whether it is a problem that nobody has set aside.
func (e Episode) Active() bool { return e.Problem() && e.Aside() == "" }

// Lasts reports whether a trouble that ended at some time, or has not, is not yet over. One that flaps may return.
func Lasts(open bool, repeats int, ended, now time.Time) bool {
	return open || repeats > 0 && now.Sub(ended) < ReturnsWithin
}

// LeaveOpen keeps an episode open if its samples stop in trouble, for a device that has gone silent.
func (e *Episode) LeaveOpen(now time.Time) {
	if e.unended && !e.Lapsed {
		e.LastSeen, e.To, e.Open = e.To, now, true
	}
}

// Rough reports whether its times are less exact than two polls.
func (e Episode) Rough() bool { return e.Precision > 2*max(e.Cadence, briefDip) }

// WorstFirst puts what is open before what is over, and then goes by rule. Of one rule the highest is first, or else the latest.
func WorstFirst(a, b Episode) int {
	rank := func(e Episode) int {
		rank := Severity(e.Check.Rule)
		for _, lesser := range []bool{!e.Problem(), !e.Problem(), !e.Active(), !e.Active(), e.Brief, !e.Open} {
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
