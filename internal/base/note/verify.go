package note

import "time"

// TooFewSince names the devices that have had fewer than Polls, or less than Least, since some work. NoTime means that it ends now.
type TooFewSince struct {
	is
	Names  []string
	Polls  int
	Least  time.Duration
	NoTime bool
}

// Blurred says that Lumics's means mix the time after some work with other time. Until is when they will cease to, or zero.
type Blurred struct {
	is
	Until time.Time
}

// ByMeansAlone counts the items whose difference was not confirmed poll by poll.
type ByMeansAlone struct {
	is
	Items int
}

// NotAsExpected has what some work was expected to do, and was not seen to.
type NotAsExpected struct {
	is
	Entries []string
}

// JudgedEarlier says that a verdict is of how things stood some time After the work, and not of now.
type JudgedEarlier struct {
	is
	After time.Duration
}

// BeganWithPause says that some work is taken to begin with its maintenance.
type BeganWithPause struct{ is }

// Undecided says why a verdict is unknown: for some of its rows, or since nothing in scope was polled.
type Undecided struct {
	is
	NothingPolled bool
}

// DevicesGone counts the devices of a maintenance window that Lumics no longer lists.
type DevicesGone struct {
	is
	Devices int
}

// RecordsByStamps says that the local copy has no look from before some work.
type RecordsByStamps struct{ is }

// SilentAtStart names the devices that report now, and did not just before some work.
type SilentAtStart struct {
	is
	Names []string
}

// HarmMayBeUnrelated counts the harm that began Over some time after some work, and that whose start is not known.
type HarmMayBeUnrelated struct {
	is
	Late, Untimed, Of int
	Over              time.Duration
}
