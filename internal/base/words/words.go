// Package words shapes the lists, counts and names that go into messages.
package words

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
)

// Nearest returns up to n of the names, those most like the wrong one first.
func Nearest(wrong string, names []string, n int) []string {
	wrong = naming.Fold(Clip(wrong, 100))
	distance := make(map[string]int, len(names))
	for _, name := range names {
		lower := naming.Fold(name)
		distance[name] = levenshtein.ComputeDistance(wrong, lower)
		if !strings.Contains(lower, wrong) && !strings.Contains(wrong, lower) {
			distance[name] += 100
		}
	}
	ranked := slices.Clone(names)
	slices.SortFunc(ranked, func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
	ranked = slices.Compact(ranked)
	return ranked[:min(n, len(ranked))]
}

// Some joins the first n items and counts the rest.
func Some(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}

// Clip shortens text to at most size bytes, marking the cut.
func Clip(text string, size int) string {
	const mark = "..."
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, size-len(mark))], "") + mark
}

// Count writes a number with its noun: "1 device", "2 addresses".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	case len(noun) > 1 && noun[len(noun)-1] == 'y' && !strings.ContainsAny(noun[len(noun)-2:], "aeiou"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Truth reads 1/0, true/false, yes/no or on/off, in any case.
func Truth(word string) (truth, known bool) {
	switch strings.ToLower(word) {
	case "1", "true", "yes", "on":
		return true, true
	case "0", "false", "no", "off":
		return false, true
	}
	return false, false
}

// Round keeps the digits of a measurement that mean something: none after the
// point from 1000 up, two from 1 up, and three significant ones below that.
// From 99 to 100 it keeps three and rounds down, so that 99.996% never shows as 100.
func Round(value float64) float64 {
	if value > 99 && value < 100 {
		return math.Floor(value*1000+1e-6) / 1000
	}
	format, digits := byte('g'), 3
	if size := math.Abs(value); size >= 1000 {
		format, digits = 'f', 0
	} else if size >= 1 {
		format, digits = 'f', 2
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, format, digits, 64), 64) // It was just formatted.
	return rounded
}

// Span writes a length of time to about two units: "45 min", "4 h 10 min", "3 d 2 h".
func Span(length time.Duration) string {
	minutes := int(length.Round(time.Minute) / time.Minute)
	large, small, units := minutes/60, minutes%60, [2]string{"h", "min"}
	if hours := (minutes + 30) / 60; hours >= 48 {
		large, small, units = hours/24, hours%24, [2]string{"d", "h"}
	}
	switch {
	case large == 0:
		return fmt.Sprintf("%d %s", small, units[1])
	case small == 0:
		return fmt.Sprintf("%d %s", large, units[0])
	}
	return fmt.Sprintf("%d %s %d %s", large, units[0], small, units[1])
}

// Rate writes bits a second with their prefix: "1 Gbit/s", "960 Mbit/s".
func Rate(bits float64) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	for ; bits >= 999.5 && len(prefixes) > 1; prefixes = prefixes[1:] {
		bits /= 1000
	}
	return fmt.Sprintf("%.3g %sbit/s", bits, prefixes[0])
}
