package note

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// Served says that figures are of another span than the one asked for.
type Served struct {
	is
	Span when.Window
}

// ReadEarlier says that some devices' samples of a kind are from an earlier pass, the oldest of them by Age.
type ReadEarlier struct {
	is
	Kind    role.Kind
	Devices int
	Age     time.Duration
}

// Unread says that the samples of a kind were read on only some of the devices that have it.
type Unread struct {
	is
	Kind     role.Kind
	Read, Of int
	// Cause is the failure of a route, a timeout if time ran out, or empty if size was all that stood in the way.
	Cause fault.Code
	// Kept means that what was read counts towards the next answer.
	Kept bool
}

// SpansUnread says that some of the spans of a kind could not be read.
type SpansUnread struct {
	is
	Kind role.Kind
}

// ReadingOn says that what time left unread is being read in the background, and about how long that takes.
type ReadingOn struct {
	is
	Wait time.Duration
}

// MetricNamesUnread says that the metric names of a module could not be read.
type MetricNamesUnread struct {
	is
	Module string
	Cause  fault.Code
}

// ModelsUnread counts the devices whose types of component are not known yet.
type ModelsUnread struct {
	is
	Devices int
}

// RecordsUnread says that a kind's components lack their names, aliases and speeds.
type RecordsUnread struct {
	is
	Kind  role.Kind
	Cause fault.Code
}

// Unplaced counts the items whose device is not known.
type Unplaced struct {
	is
	Kind  role.Kind
	Items int
}

// NoMetric says that no metric was found for a kind, or for some of its roles.
type NoMetric struct {
	is
	Kind  role.Kind
	Roles []role.Role
}

// UnitInferred says that traffic is read in another unit than its name suggests.
type UnitInferred struct {
	is
	Unit role.Unit
}

// UnitUnclear says that links' traffic, or else their errors or discards, could be in either of two units.
type UnitUnclear struct {
	is
	Traffic bool
}

// IrregularPolls says that shorter gaps can be missed.
type IrregularPolls struct {
	is
	LeastGap time.Duration
}
