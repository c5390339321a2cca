// Package when is the one reader of times and lengths of time, as people write them.
package when

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// leastEpochMs is in 1973. A smaller number is taken for seconds.
const leastEpochMs = 100_000_000_000

// Clock is what relative times and named days are read against. The zero Clock is now, in UTC.
type Clock struct {
	Now time.Time
	// Zone is asked only for a named day, since it may cost a request.
	Zone func() (*time.Location, error)
	// Ahead is for planning: a weekday or a time of day is then the next one, and a bare length is from now.
	Ahead bool
}

// Moment is an instant, or a stretch such as a day, which as an instant is its start. Its times are in UTC.
type Moment struct {
	Start time.Time
	// End is zero for an instant.
	End time.Time
	// Relative means that the text alone does not fix it, so a result should state it.
	Relative bool
}

// Time is the clock's now, to the second.
func (c Clock) Time() time.Time { return cmp.Or(c.Now, time.Now()).Truncate(time.Second).UTC() }

// Read reads a date (in UTC), a timestamp with a zone, epoch milliseconds, a
// time before now, or a named day (in the clock's zone). what names the argument in an error.
func (c Clock) Read(what, text string) (Moment, error) {
	text = strings.Join(strings.Fields(text), " ")
	if strings.EqualFold(text, "now") {
		return Moment{Start: c.Time(), Relative: true}, nil
	}
	if parts := fromNow.FindStringSubmatch(strings.ToLower(text)); parts != nil && (parts[1] != "" || c.Ahead) {
		if length, err := ParseLookback(parts[2]); err == nil && !strings.ContainsAny(parts[2], "-") && !strings.Contains(parts[2], "ago") {
			return Moment{Start: c.Time().Add(length), Relative: true}, nil
		}
	}
	length, err := ParseLookback(text)
	if err == nil {
		return Moment{Start: c.Time().Add(-length), Relative: true}, nil
	}
	if errors.Is(err, errMonths) {
		return Moment{}, fault.Invalid("%s %q %v.", what, words.Clip(text, 60), err)
	}
	if named := namedDay.FindStringSubmatch(strings.ToLower(text)); named != nil {
		return c.readNamed(what, named)
	}
	if named := namedDay.FindStringSubmatch("today " + strings.ToLower(text)); named != nil && c.Ahead && named[5]+named[6] != "" {
		moment, err := c.readNamed(what, named)
		if named[2] = "tomorrow"; err == nil && moment.Start.Before(c.Time()) {
			return c.readNamed(what, named)
		}
		return moment, err
	}
	if named := namedStretch.FindStringSubmatch(strings.ToLower(text)); named != nil && !c.Ahead {
		return c.readStretch(named[1])
	}
	return readFixed(what, text)
}

var (
	fromNow = regexp.MustCompile(`^(in |(?:now ?)?\+ ?)?(.+)$`)
	digits  = regexp.MustCompile(`^\d{1,18}$`)
	// timestamp captures the date, the time to the minute, the seconds and the zone.
	timestamp   = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "1/2/2006", "2/1/2006", "2.1.2006", "2-Jan-2006",
		"Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006",
	}
)

func readFixed(what, text string) (Moment, error) {
	if digits.MatchString(text) {
		ms, _ := strconv.ParseInt(text, 10, 64) // Eighteen digits always fit.
		if ms < leastEpochMs/1000 {
			return Moment{}, fault.Invalid("%s %s is not a time. Write a date like 2026-07-01, or a length with its unit, like 24h.", what, text)
		}
		if ms < leastEpochMs {
			return Moment{}, fault.Invalid("%s %s is too small for epoch milliseconds. If it is epoch seconds, give %[2]s000; write a date like 2026-07-01.", what, text)
		}
		if t := time.UnixMilli(ms).UTC(); t.Year() <= 9999 {
			return Moment{Start: t}, nil
		}
	}
	var date Moment
	for _, layout := range dateLayouts {
		t, err := time.Parse(layout, strings.ReplaceAll(text, ",", ""))
		if err != nil {
			continue
		}
		if !date.End.IsZero() && !t.Equal(date.Start) {
			return Moment{}, fault.Invalid("%s %q could be %s or %s. Give the one that is meant.", what, text, date.Start.Format(time.DateOnly), t.Format(time.DateOnly))
		}
		date = Moment{Start: t, End: t.AddDate(0, 0, 1)}
	}
	if !date.End.IsZero() {
		return date, nil
	}
	if month, err := time.Parse("2006-01", text); err == nil {
		return Moment{Start: month, End: month.AddDate(0, 1, 0)}, nil
	}
	if parts := timestamp.FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		local := parts[1] + "T" + parts[2] + cmp.Or(parts[3], ":00")
		if parts[4] == "" {
			return Moment{}, fault.Invalid("%s %q has no time zone. Give %sZ for UTC, or an offset such as -05:00.", what, words.Clip(text, 60), words.Clip(local, 60))
		}
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-01-02T15:04:05"+zone, local+strings.NewReplacer("UTC", "Z", "GMT", "Z").Replace(parts[4])); err == nil {
				return Moment{Start: t.UTC()}, nil
			}
		}
	}
	return Moment{}, fault.Invalid("%s %q is not a time. Give now-3h, yesterday, a date (2026-07-01), a timestamp with a zone (2026-07-01T09:30:00Z) or epoch milliseconds.", what, words.Clip(text, 60))
}
