package note

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// Unpinged counts the devices that have no availability.
type Unpinged struct {
	is
	Devices int
}

// AvailabilityMethod says how availability is counted, and with Groups how that of several devices is.
type AvailabilityMethod struct {
	is
	Groups bool
}

// NoFiveMinutes counts the rows whose percentile is only bounded.
type NoFiveMinutes struct {
	is
	Rows int
}

// LinksUnread says that only some links were read one by one.
type LinksUnread struct {
	is
	Read, Of int
}

// SlowPolls says that a percentile is of means over the time between polls.
type SlowPolls struct {
	is
	Cadence time.Duration
}

// UsageMethod says how a percentile is taken, and with Groups how that of several links is.
type UsageMethod struct {
	is
	Percentile float64
	Groups     bool
}

// PortsUnsampled counts the ports that may be idle or not.
type PortsUnsampled struct {
	is
	Ports int
}

// LastUseSought says how far back an idle port's last use was sought.
type LastUseSought struct {
	is
	Since time.Time
}

// VerdictUnknown counts the rows that may have met their target or missed it.
type VerdictUnknown struct {
	is
	Rows int
}

// Excluded says how the spans that were to be left out of a window were read.
type Excluded struct {
	is
	Spans  []when.Window
	Window when.Window
}
