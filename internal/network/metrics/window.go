// Package metrics reads time windows, series and summaries, and works out statistics.
package metrics

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

const (
	day       = 24 * time.Hour
	maxWindow = 366 * day
	// leastEpochMs is in 1973. A smaller number is taken for seconds.
	leastEpochMs = 100_000_000_000
)

type Window struct{ From, To time.Time }

func (w Window) Length() time.Duration { return w.To.Sub(w.From) }

func (w Window) String() string { return record.Stamp(w.From) + " to " + record.Stamp(w.To) }

func (w Window) query() url.Values {
	return url.Values{"fromMs": {strconv.FormatInt(w.From.UnixMilli(), 10)}, "toMs": {strconv.FormatInt(w.To.UnixMilli(), 10)}}
}

// NewWindow applies the window rules. With neither lookback nor from, the window is usual long.
func NewWindow(lookback, from, to string, usual time.Duration, now time.Time) (w Window, err error) {
	if lookback != "" && from != "" {
		return w, fault.Invalid("from and lookback both set the start. Give one of them.")
	}
	w.To = now.Truncate(time.Second)
	if to != "" {
		if w.To, err = ParseTime("to", to); err != nil {
			return w, err
		}
	}
	if lookback != "" {
		if usual, err = config.ParseDuration(lookback); err != nil {
			return w, fault.Invalid("lookback %q %v.", words.Clip(lookback, 40), err)
		}
	}
	w.From = w.To.Add(-usual)
	if from != "" {
		if w.From, err = ParseTime("from", from); err != nil {
			return w, err
		}
	}
	switch {
	case w.To.After(now.Add(day)) || w.From.After(now.Add(day)):
		return w, fault.Invalid("The window %s is more than 24 hours ahead; it is now %s. Check the year, or use lookback.", w, record.Stamp(now))
	case !w.From.Before(w.To):
		return w, fault.Invalid("from (%s) is not before to (%s). Swap or widen them; a bare date is midnight UTC, so a whole day ends on the next date.", record.Stamp(w.From), record.Stamp(w.To))
	case w.Length() > maxWindow:
		return w, fault.Invalid("The window %s is over 366 days. Ask for it in parts.", w)
	}
	return w, nil
}

var (
	digits = regexp.MustCompile(`^\d{1,18}$`)
	// timestamp captures the date, the time to the minute, the seconds and the zone.
	timestamp = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$`)
)

// ParseTime reads a bare date, a timestamp with a zone, or epoch milliseconds. what names the argument in an error.
func ParseTime(what, text string) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if digits.MatchString(text) {
		ms, _ := strconv.ParseInt(text, 10, 64) // Eighteen digits always fit.
		if ms < leastEpochMs {
			return time.Time{}, fault.Invalid("%s %s is too small for epoch milliseconds. If it is epoch seconds, give %[2]s000; write a date like 2026-07-01.", what, text)
		}
		if t := time.UnixMilli(ms).UTC(); t.Year() <= 9999 {
			return t, nil
		}
	}
	if t, err := time.Parse(time.DateOnly, text); err == nil {
		return t, nil
	}
	if parts := timestamp.FindStringSubmatch(text); parts != nil {
		local := parts[1] + "T" + parts[2] + cmp.Or(parts[3], ":00")
		if parts[4] == "" {
			return time.Time{}, fault.Invalid("%s %q has no time zone. Give %sZ for UTC, or an offset such as -05:00.", what, words.Clip(text, 60), words.Clip(local, 60))
		}
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-01-02T15:04:05"+zone, local+strings.Replace(parts[4], "UTC", "Z", 1)); err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, fault.Invalid("%s %q is not a time. Give a date (2026-07-01), a timestamp with a zone (2026-07-01T09:30:00Z) or epoch milliseconds.", what, words.Clip(text, 60))
}
