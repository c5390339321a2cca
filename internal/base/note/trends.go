package note

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

// DeviceLeftOut says that one of the devices asked about could not be read.
type DeviceLeftOut struct {
	is
	Device string
	Why    *fault.Error
}

// NoSamples says that an item was not polled in the window.
type NoSamples struct {
	is
	Item string
}

// MetricLacking says that an item was polled, and has no value of a metric. Unknown is set if no other item is known to have one.
type MetricLacking struct {
	is
	Item, Metric string
	Unknown      *fault.Error
}

// LostPings says that a device's round trips have gaps where it gave no reply.
type LostPings struct {
	is
	Device string
}

// FewPoints says that a series is too short for a trend, or for anything to be unusual.
type FewPoints struct {
	is
	Device string
	Points int
}

// NoPercentile says that p95 is left out for want of five-minute means. Longest is set if the window was too long to read them.
type NoPercentile struct {
	is
	Longest time.Duration
}

// PaceChanged says that a trend is not that of the whole window. Earlier is the pace a day before it.
type PaceChanged struct {
	is
	Device  string
	Earlier float64
	Since   time.Time
}

// LevelUnconfirmed says that a series stepped early in the window, and nothing before it shows which level is usual.
type LevelUnconfirmed struct {
	is
	Device string
}

// FindingsCut says that only the largest of a device's gaps, or else of its unusual stretches, are listed.
type FindingsCut struct {
	is
	Device     string
	Gaps       bool
	Shown, All int
}

// LinksUnforecast says that most links have no speed, and so get no forecast.
type LinksUnforecast struct{ is }

// NoRecentSamples names the devices of which all or part gets no forecast.
type NoRecentSamples struct {
	is
	Devices []string
}

// NoFigures says that nothing in scope has enough figures of a metric. Metric is empty if nothing is polled for any.
type NoFigures struct {
	is
	Metric string
}

// ForecastWindow says that a forecast's window was cut to Used, or else is shorter than a weekly cycle Needs.
type ForecastWindow struct {
	is
	Used, Needs time.Duration
}

// RisesUnconfirmed counts the rises whose series were not read. The soonest is so many days from the threshold.
type RisesUnconfirmed struct {
	is
	Count   int
	Soonest float64
}

// RisesTooThin names the devices with a rise whose series has too little for a trend.
type RisesTooThin struct {
	is
	Devices []string
}

// PeriodsOverlap says that Lumics widened two periods until they are largely the same.
type PeriodsOverlap struct{ is }

// LevelsAhead says what a level at a horizon is. Seasonless counts those that rest on less than a year.
type LevelsAhead struct {
	is
	Confidence, Seasonless int
}

// LevelsLeft counts the items that there was no time to project.
type LevelsLeft struct {
	is
	Items int
}

// PastTooShort counts the items with less past than a horizon Needs, and names their devices. Longest is the most that any has.
type PastTooShort struct {
	is
	Items          int
	Devices        []string
	Longest, Needs time.Duration
}

// EarlierPastUnread says that levels rest on less than Lumics may have, from so long Before now.
type EarlierPastUnread struct {
	is
	Before time.Duration
}

// PastWidened says that Lumics gave means of other spans than the weeks that were asked for.
type PastWidened struct{ is }

// SubnetsUncounted names the subnets that have no recent count of used addresses.
type SubnetsUncounted struct {
	is
	Names []string
}

// SubnetsStale names the subnets whose count has stood still, and that were not scanned For so long.
type SubnetsStale struct {
	is
	Names []string
	For   time.Duration
}

// CountsUnread says that the history of subnets' counts is Off, was Damaged, or else failed.
type CountsUnread struct {
	is
	Off, Damaged bool
}

// CountsTooFew names the subnets that were counted on at most so many Days. A forecast Needs counts over so many.
type CountsTooFew struct {
	is
	Names       []string
	Days, Needs int
}
