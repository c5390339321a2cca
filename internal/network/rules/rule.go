// Package rules defines each trouble once, as a pure function from a series to episodes, and makes incidents of the
// episodes that share a cause. It reads nothing, looks at no clock and writes no sentence.
package rules

import (
	"cmp"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Issue names a trouble in results.
type Issue string

// Event is the sort under which a timeline files a rule's episodes.
type Event string

// Rule is one definition of a trouble.
type Rule struct {
	// Issue is its name, and that of its episodes. Cleared, if set, is that of one that is over, and Brief that of one
	// which is shorter than its limit asks.
	Issue, Cleared, Brief Issue
	// Kind is that of the series that it judges. Empty means each device's main one.
	Kind  role.Kind
	Event Event
	// Needs are roles of which a series must have one. Their lack is told, unless the rule is Optional.
	Needs    []role.Role
	Optional bool
	// Measure and Unit word its episodes and its limit, such as "CPU" and "%".
	Measure, Unit string
	// Eval judges a series as of now.
	Eval func(s *model.Series, limit Limit, now time.Time) Finding
	// Past is how far back an estate-wide look tells whether what lasted all through a window is a trouble at all.
	Past     time.Duration
	Standing Standing
	// Reach says how far its cause can go.
	Reach Reach
}

// Standing is how much a rule's episodes matter.
type Standing int

const (
	// Trouble is a problem.
	Trouble Standing = iota
	// Failure is one in which a service has failed, or is about to.
	Failure
	// Deliberate is no problem, since someone did it.
	Deliberate
	// Curiosity is none either, and only a timeline looks for it.
	Curiosity
)

// Reach is how far the cause of an episode can go.
type Reach int

const (
	// OfItem has a cause of its own.
	OfItem Reach = iota
	// Spreads can begin together on devices of one place, and can be a symptom of an outage.
	Spreads
	// Shared spreads, and devices of one place whose roll-ups show it alike had it at the same times.
	Shared
	// Outage is shared, and means that a device is out of reach.
	Outage
)

// Limit is when a rule's trouble counts.
type Limit struct {
	// Level is in the rule's Unit, as is Rise, which is over what is usual for the item.
	Level, Rise float64
	// For is how long it must last, and Polls for how many polls.
	For   time.Duration
	Polls int
	// SetBy is the id of the person's rule that chose it, if one did. What a Muted limit finds is set aside.
	SetBy string
	Muted bool
}

// Check is a rule with its limit.
type Check struct {
	*Rule
	Limit
}

// Applies reports whether the check judges a series.
func (c Check) Applies(s *model.Series) bool { return s.Kind == cmp.Or(c.Kind, s.Device.Main) }

// Finding is what a rule makes of a series.
type Finding struct {
	Episodes []Episode
	// Doubts are the roll-ups that may hide an episode, and Breaks those within one that may hide a break.
	Doubts, Breaks []when.Window
	// Settled means that a closer look would only time the episodes better.
	Settled bool
}
