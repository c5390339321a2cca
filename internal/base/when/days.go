package when

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

// namedDay captures "last", the day, the days back of Grafana's now-1d/d, and an hour, a minute and am or pm.
var namedDay = regexp.MustCompile(`^(?:since )?(last )?(today|tonight|midnight|yesterday|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day|now(?:-(\d{1,4})d)?/d)` +
	`(?:,? (?:at )?(\d\d?)(?::([0-5]\d))? ?([ap]m)?)?$`)

// readNamed reads a match of namedDay. A weekday is the latest one, which is today unless it is "last".
func (c Clock) readNamed(what string, match []string) (Moment, error) {
	last, name, hourText, minuteText, half := match[1] != "", match[2], match[4], match[5], match[6]
	zone, err := c.zone()
	if err != nil {
		return Moment{}, err
	}
	now := c.Time().In(zone)
	back, _ := strconv.Atoi(match[3]) // No digits is today.
	if name == "yesterday" {
		back = 1
	}
	if name == "tomorrow" || name == "midnight" && c.Ahead {
		back = -1
	}
	for days := 1; days <= 7; days++ {
		if strings.EqualFold(((now.Weekday()+7-time.Weekday(days))%7).String(), name) && (days < 7 || last) {
			if back = days; c.Ahead && !last {
				back = days - 7
			}
		}
	}
	date := time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, time.UTC)
	if name == "tonight" && hourText == "" {
		return Moment{}, fault.Invalid("%s %q needs its time, as in tonight 22:00.", what, match[0])
	}
	if hourText == "" {
		return Moment{Start: dayStart(date, zone), End: dayStart(date.AddDate(0, 0, 1), zone), Relative: true}, nil
	}
	hour, _ := strconv.Atoi(hourText)
	minute, _ := strconv.Atoi(minuteText)
	if hour > 23 || half != "" && (hour < 1 || hour > 12) || half == "" && minuteText == "" {
		return Moment{}, fault.Invalid("%s %q has no clear time of day. Write it like yesterday 14:30 or yesterday 2pm.", what, match[0])
	}
	if name == "tonight" && half != "pm" && hour <= 12 {
		return Moment{}, fault.Invalid("%s %q could be on either of two days. Write it like today 22:00 or tomorrow 02:00.", what, match[0])
	}
	switch half {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	return Moment{Start: time.Date(date.Year(), date.Month(), date.Day(), hour, minute, 0, 0, zone).UTC(), Relative: true}, nil
}

var namedStretch = regexp.MustCompile(`^(?:since )?(last night|overnight|this week|this month)$`)

// A night runs between these hours.
const nightStart, nightEnd = 18, 8

// readStretch reads a name of namedStretch. A week begins on Monday.
func (c Clock) readStretch(name string) (Moment, error) {
	zone, err := c.zone()
	if err != nil {
		return Moment{}, err
	}
	now := c.Time().In(zone)
	year, month, today := now.Date()
	start := func(month time.Month, date int) time.Time {
		return dayStart(time.Date(year, month, date, 0, 0, 0, 0, time.UTC), zone)
	}
	switch name {
	case "this month":
		return Moment{Start: start(month, 1), End: start(month+1, 1), Relative: true}, nil
	case "this week":
		monday := today - int(now.Weekday()+6)%7
		return Moment{Start: start(month, monday), End: start(month, monday+7), Relative: true}, nil
	}
	evening, morning := time.Date(year, month, today-1, nightStart, 0, 0, 0, zone), time.Date(year, month, today, nightEnd, 0, 0, 0, zone)
	return Moment{Start: evening.UTC(), End: morning.UTC(), Relative: true}, nil
}

func (c Clock) zone() (*time.Location, error) {
	if c.Zone == nil {
		return time.UTC, nil
	}
	return c.Zone()
}

// dayStart is a date's first instant, also where daylight saving skips its midnight.
func dayStart(date time.Time, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() {
		_, start = start.ZoneBounds()
	}
	return start.UTC()
}
