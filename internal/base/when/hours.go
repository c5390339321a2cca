package when

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Hours are the times of the week in which a service is due, by the clock on the wall. Nil means all.
type Hours []shift

// shift begins on some days. It ends on the next if to is not after from.
type shift struct {
	days     [7]bool
	from, to time.Duration
}

const (
	dayWord  = `[a-z]{3,9}`
	timeWord = `\d{1,2}(?:[:.]\d\d)?(?: ?[ap]m)?`
)

var (
	hoursPart = regexp.MustCompile(`^[\s,;]*(?:(` + dayWord + `)(?:-(` + dayWord + `))?|(` + timeWord + `)-(` + timeWord + `))(?:[\s,;:]+|$)`)
	dash      = regexp.MustCompile(`\s*(?:[-–—]|\bto\b)\s*`)
	dayGroups = map[string][2]string{"weekdays": {"mon", "fri"}, "weekends": {"sat", "sun"}, "daily": {"mon", "sun"}}
)

// ParseHours reads days and then times, as in "Mon-Fri 08:00-18:00; Sat 9am-1pm". Either may be left out. The error reads on from the text's name.
func ParseHours(text string) (hours Hours, _ error) {
	text = dash.ReplaceAllString(strings.Join(strings.Fields(strings.ToLower(text)), " "), "-")
	if slices.Contains([]string{"", "24x7", "24/7", "always"}, text) {
		return nil, nil
	}
	// days are those that the next times are for, and timed whether they have had any.
	var days [7]bool
	timed := false
	for text != "" {
		part := hoursPart.FindStringSubmatch(text)
		if part == nil {
			return nil, errors.New("must be days and times, such as Mon-Fri 08:00-18:00")
		}
		var err error
		if text = text[len(part[0]):]; part[1] == "" {
			hours, err = hours.with(days, part[3], part[4])
			timed = true
		} else {
			if timed {
				days, timed = [7]bool{}, false
			}
			err = addDays(&days, part[1], part[2])
		}
		if err == nil && !timed && (text == "" || strings.Contains(strings.TrimLeft(part[0], " ,;"), ";")) {
			hours, err = hours.with(days, "00:00", "24:00")
			timed = true
		}
		if err != nil {
			return nil, err
		}
	}
	// Days after times would otherwise widen the hours without a word.
	if len(hours) > 1 && hours[0].days == ([7]bool{}) && hours[len(hours)-1].days != ([7]bool{}) {
		return nil, errors.New("must have its days before their times, as in Mon-Fri 08:00-18:00")
	}
	return hours, nil
}

func addDays(days *[7]bool, first, last string) error {
	if group, named := dayGroups[first]; named && last == "" {
		first, last = group[0], group[1]
	}
	var ends [2]int
	for i, name := range []string{first, cmp.Or(last, first)} {
		if ends[i] = slices.IndexFunc([]int{0, 1, 2, 3, 4, 5, 6}, func(d int) bool { return strings.HasPrefix(strings.ToLower(time.Weekday(d).String())+"s", name) }); ends[i] < 0 {
			return fmt.Errorf("has %q, which is no day of the week; a zone goes in timezone", name)
		}
	}
	for d := ends[0]; d <= ends[0]+(ends[1]-ends[0]+7)%7; d++ {
		days[d%7] = true
	}
	return nil
}

func (h Hours) with(days [7]bool, from, to string) (Hours, error) {
	var ends [2]time.Duration
	for i, text := range []string{from, to} {
		var err error
		switch text = strings.ReplaceAll(text, ".", ":"); {
		case text == "24:00":
			ends[i] = day
		case !strings.ContainsAny(text, ":m"):
			return nil, fmt.Errorf("has %s, which may be morning or evening; write 08:00-18:00 or 8am-6pm", text)
		case bareTime.MatchString(text):
			ends[i], err = parseTimeOfDay(text)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			return nil, fmt.Errorf("has %s, which is no time of day", text)
		}
	}
	// 9:00-5:00 is far more often a slip than a shift of twenty hours.
	if ends[1] < ends[0] && ends[0] < 12*time.Hour && ends[1] > 0 && !strings.Contains(to, "m") && !strings.HasPrefix(to, "0") {
		return nil, fmt.Errorf("ends at %s, before it begins; write 17:00 or 5pm for the afternoon, or 05:00 for the next morning", to)
	}
	return append(h, shift{days, ends[0], ends[1]}), nil
}

// Of gives the hours that lie in a window, as Union does.
func (h Hours) Of(w Window, zone *time.Location) []Window {
	if h == nil {
		return []Window{w}
	}
	var all []Window
	for date := dateAt(w.From, zone).plus(0, -1); !date.After(dateAt(w.To, zone).Time); date = date.plus(0, 1) {
		at := func(sinceMidnight time.Duration) time.Time {
			return time.Date(date.Year(), date.Month(), date.Day(), 0, int(sinceMidnight.Minutes()), 0, 0, zone).UTC()
		}
		for _, s := range h {
			if s.to <= s.from {
				s.to += day
			}
			if s.days[date.Weekday()] || s.days == [7]bool{} {
				all = append(all, Window{at(s.from), at(s.to)}.Within(w))
			}
		}
	}
	return Without(all, nil)
}
