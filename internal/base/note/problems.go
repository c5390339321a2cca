package note

import "time"

// RulesUnread says that none of a company's rules could be applied.
type RulesUnread struct {
	is
	Path, Why string
}

// RuleMistakes names the rules that are left out, by their lines.
type RuleMistakes struct {
	is
	Path  string
	Lines []int
	Whys  []string
}

// NotRemembered says that the file of problems cannot be used.
type NotRemembered struct {
	is
	Why string
}

// SetAside counts the problems that people have put out of the way. Hidden means that the answer leaves them out.
type SetAside struct {
	is
	Acknowledged, Muted, Planned, UnderOwnLimit int
	Hidden                                      bool
}

// OnlyHere says that a local change leaves Lumics as it is.
type OnlyHere struct{ is }

// NotFoundAgain says that a problem is only remembered, and that the samples do not show it.
type NotFoundAgain struct{ is }

// Moved says what a window was set against, and how many smaller moves are left out.
type Moved struct {
	is
	Length time.Duration
	More   int
}

// Chosen says that a name stood for one of several problems.
type Chosen struct {
	is
	Of     int
	Within time.Duration
	// Partly means that not all could be judged, so there may be others.
	Partly bool
}

// FirstOf says that a table which gives context is shortened.
type FirstOf struct {
	is
	Table     string
	Shown, Of int
}

// EditsUnseen says that the local copy does not reach back to a problem.
type EditsUnseen struct{ is }

// RulesAstray names the rules, or the devices in them, that match nothing.
type RulesAstray struct {
	is
	Lines []int
	// Names has, for each line, the device that is unknown, or "" for the whole rule.
	Names []string
}
