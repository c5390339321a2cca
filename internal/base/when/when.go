// Package when is the one reader of times, zones and lengths of time, as people write them.
package when

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// leastEpochMs is in 1973. A smaller number is taken for seconds.
const leastEpochMs = 100_000_000_000

// Clock is what times are read against. Without a Zone, they are read in UTC.
type Clock struct {
	Now time.Time
	// Zone is asked only for a time that has none, since it may cost a request.
	Zone func() (*time.Location, error)
	// Chosen means that the caller named Zone, so it is no mere default.
	Chosen bool
	// Ahead is for planning: a weekday or a time of day is then the next one, and a bare length is from now.
	Ahead bool
	// start is set while a window's end is read.
	start time.Time
}

// Moment is an instant, or a stretch such as a day, which as an instant is its start. Its times are in UTC.
type Moment struct {
	Start time.Time
	// End is zero for an instant.
	End time.Time
	// Zone is the one written in the text, or nil.
	Zone *time.Location
	// Relative means that the text alone does not fix it, so a result should state it.
	Relative bool
	// Sliding means that it keeps its distance from now.
	Sliding bool
}

// Time is the clock's now, to the second.
func (c Clock) Time() time.Time { return c.Now.Truncate(time.Second).UTC() }

// refusal says why a text is no time. It reads on from the text's name.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

const errNoTime refusal = "is not a time. Give now-3h, 2pm, yesterday 14:30, last month, 2026-07-01, 2026-07-01T09:30Z or epoch milliseconds"

// Read reads any form in docs/input.md. what names the argument in an error.
func (c Clock) Read(what, text string) (Moment, error) {
	text = strings.Join(strings.Fields(text), " ")
	moment, err := c.read(text)
	if why, refused := errors.AsType[refusal](err); refused {
		return Moment{}, fault.Invalid("%s %q %v.", what, words.Clip(text, 60), why)
	}
	return moment, err
}

// After returns the clock for the end of what began at start: a time of day is the first from then on, and a time with no zone is in the start's.
func (c Clock) After(start Moment) Clock {
	end := c
	if end.start = start.Start; start.Zone == nil {
		return end
	}
	end.Zone = func() (*time.Location, error) {
		usual, err := c.zone()
		agree := err == nil && offsetAt(start.Start, usual) == offsetAt(start.Start, start.Zone)
		switch {
		case err != nil:
			return nil, err
		case agree && !isPlace(start.Zone.String()):
			// An offset does not say when the clocks change, and the place does.
			return usual, nil
		case c.Chosen && !agree:
			return nil, refuse("could be in the start's zone, %s, or in timezone, %s. Write its zone after it", start.Zone, usual)
		}
		return start.Zone, nil
	}
	return end
}

func (c Clock) zone() (*time.Location, error) {
	if c.Zone == nil {
		return time.UTC, nil
	}
	return c.Zone()
}

var (
	fromNow = regexp.MustCompile(`(?i)^(in |(?:now ?)?\+ ?)?(.+)$`)
	digits  = regexp.MustCompile(`^\d{1,18}$`)
)

func (c Clock) read(text string) (Moment, error) {
	body, zone, zoneErr := cutZone(text)
	place, err := c.parse(strings.TrimPrefix(strings.ToLower(body), "since "))
	switch {
	case errors.Is(err, errNoTime) && digits.MatchString(text):
		return readEpoch(text)
	case errors.Is(err, errNoTime):
		return c.readDistance(text)
	case err != nil || zoneErr != nil:
		return Moment{}, cmp.Or(err, zoneErr)
	}
	in := zone
	if in == nil {
		if in, err = c.zone(); err != nil {
			return Moment{}, err
		}
	}
	moment, err := place(in)
	moment.Zone, moment.Relative = zone, zone == nil && c.Zone != nil || !hasYear.MatchString(body)
	return moment, err
}

// readDistance reads now, or a length before or after it.
func (c Clock) readDistance(text string) (Moment, error) {
	length, err := ParseLookback(text)
	distance := -length
	if parts := fromNow.FindStringSubmatch(text); parts != nil && (parts[1] != "" || c.Ahead) {
		if ahead, bad := ParseLength(oneUnit.ReplaceAllString(parts[2], "1 $1")); bad == nil {
			distance, err = ahead, nil
		}
	}
	switch {
	case errors.Is(err, errMonths):
		return Moment{}, refusal(err.Error())
	case err != nil && !strings.EqualFold(text, "now"):
		return Moment{}, errNoTime
	}
	return Moment{Start: c.Time().Add(distance), Relative: true, Sliding: true}, nil
}

func readEpoch(text string) (Moment, error) {
	ms, _ := strconv.ParseInt(text, 10, 64) // Eighteen digits always fit.
	at := time.UnixMilli(ms).UTC()
	switch {
	case ms < leastEpochMs/1000:
		return Moment{}, refuse("is not a time. Write a date like 2026-07-01, a time of day like 22:00, or a length with its unit, like 24h")
	case ms < leastEpochMs:
		return Moment{}, refuse("is too small for epoch milliseconds. If it is epoch seconds, give %s000; write a date like 2026-07-01", text)
	case at.Year() > 9999:
		return Moment{}, errNoTime
	}
	return Moment{Start: at}, nil
}
