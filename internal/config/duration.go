package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const century = 100 * 365 * 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([A-Za-z]+)\s*`)
	durationUnits = map[time.Duration]string{
		time.Second:        " s sec secs second seconds ",
		time.Minute:        " m min mins minute minutes ",
		time.Hour:          " h hr hrs hour hours ",
		24 * time.Hour:     " d day days ",
		7 * 24 * time.Hour: " w wk week weeks ",
	}
	errDuration = errors.New("is not a length of time: write it like 15m, 6h, 7d or 2w")
)

// ParseDuration reads a length of time such as 15m, 7d, 1h30m or "2 weeks", from a second to a century.
func ParseDuration(text string) (time.Duration, error) {
	var total float64
	for rest := strings.TrimSpace(text); rest != ""; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, errDuration
		}
		if part[2] == "M" {
			return 0, errors.New("could mean minutes or months: write 1m for a minute, or 30d for a month")
		}
		var unit time.Duration
		for length, names := range durationUnits {
			if strings.Contains(names, " "+strings.ToLower(part[2])+" ") {
				unit = length
			}
		}
		count, err := strconv.ParseFloat(part[1], 64)
		if err != nil || unit == 0 {
			return 0, errDuration
		}
		total += count * float64(unit)
		rest = rest[len(part[0]):]
	}
	if total < float64(time.Second) || total > float64(century) {
		return 0, errDuration
	}
	return time.Duration(total), nil
}
