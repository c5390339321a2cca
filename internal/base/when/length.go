package when

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	century = 100 * 365 * day
)

var (
	lengthPart = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([A-Za-z]+)[\s,]*`)
	isoLength  = regexp.MustCompile(`^P((?:[\d.]+[YMWD])*)(?:T((?:[\d.]+[HMS])+))?$`)
	units      = map[time.Duration]string{
		time.Second: " s sec secs second seconds ",
		time.Minute: " m min mins minute minutes ",
		time.Hour:   " h hr hrs hour hours ",
		day:         " d day days ",
		7 * day:     " w wk wks week weeks ",
		30 * day:    " mo mos mon month months ",
		365 * day:   " y yr yrs year years ",
	}
	errLength = errors.New("is not a length of time: write it like 15m, 6h, 7d or 2w")
	errMonths = errors.New("could mean minutes or months: write 1m for a minute, or 1mo or 30d for a month")
)

// ParseLength reads a length of time such as 15m, 1h30m, "2 weeks" or PT1H, from
// a second to a century. A month is 30 days and a year 365. The error reads on from the text's name.
func ParseLength(text string) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if iso := isoLength.FindStringSubmatch(strings.ToUpper(rest)); iso != nil {
		rest = strings.ToLower(strings.ReplaceAll(iso[1], "M", "mo") + iso[2])
	}
	var total float64
	for rest != "" {
		part := lengthPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, errLength
		}
		if part[2] == "M" {
			return 0, errMonths
		}
		var unit time.Duration
		for length, names := range units {
			if strings.Contains(names, " "+strings.ToLower(part[2])+" ") {
				unit = length
			}
		}
		count, err := strconv.ParseFloat(part[1], 64)
		if err != nil || unit == 0 {
			return 0, errLength
		}
		total += count * float64(unit)
		rest = rest[len(part[0]):]
	}
	if total < float64(time.Second) || total > float64(century) {
		return 0, errLength
	}
	return time.Duration(total), nil
}

var (
	backwards = regexp.MustCompile(`(?i)^(?:now\s*-|-|(?:the\s+)?(?:last|past)\s)?\s*(.*?)(?:\s+ago)?$`)
	oneUnit   = regexp.MustCompile(`(?i)^(?:an?\s+)?(minute|hour|day|week|month|year)$`)
)

// ParseLookback is ParseLength for a length that reaches back, as in -1h, now-3h, "last 7 days" or "an hour ago".
func ParseLookback(text string) (time.Duration, error) {
	length := backwards.ReplaceAllString(strings.TrimSpace(text), "$1")
	return ParseLength(oneUnit.ReplaceAllString(length, "1 $1"))
}
