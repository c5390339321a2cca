package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

const (
	longTime  = "2 January 2006, 15:04"
	shortTime = "2 Jan 15:04"
)

func (c *composer) short(at time.Time) string { return at.In(c.Zone).Format(shortTime) }

func (c *composer) period(w when.Window) string {
	return w.From.In(c.Zone).Format(longTime) + " to " + w.To.In(c.Zone).Format(longTime)
}

// calendar names the window if it is a whole month, and is empty otherwise.
func (c *composer) calendar() string {
	from := c.Window.From.In(c.Zone)
	if first := time.Date(from.Year(), from.Month(), 1, 0, 0, 0, 0, c.Zone); first.Equal(from) && first.AddDate(0, 1, 0).Equal(c.Window.To) {
		return from.Format("January 2006")
	}
	return ""
}

// number groups the thousands of a count.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	return number(n) + strings.TrimPrefix(words.Count(n, noun), strconv.Itoa(n))
}

func percent(value float64) string { return fmt.Sprintf("%.0f%%", value) }

// joined leaves out the parts that are empty.
func joined(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// room is how many rows a table may have that has some on a page.
func (c *composer) room(onPage int) int {
	if c.Workbook {
		return math.MaxInt
	}
	return onPage
}

// first keeps the rows that a section has room for, and says how many there are.
func first[T any](s *section, all []T, most int, which string) []T {
	if len(all) <= most {
		return all
	}
	s.Notes = append(s.Notes, fmt.Sprintf("Shown: the %d %s, of %s.", most, which, number(len(all))))
	return all[:most]
}

func amount(value float64, unit string) string {
	switch unit {
	case "%":
		return percent(value)
	case "bit/s":
		return words.Rate(value)
	}
	return strings.TrimSpace(fmt.Sprintf("%.0f %s", value, unit))
}

func counted(n int) cell { return cell{Text: number(n), Number: new(float64(n))} }

func share(value float64) cell { return cell{Text: percent(value), Number: new(words.Round(value))} }

func rate(bits float64) cell { return cell{Text: words.Rate(bits), Number: new(math.Round(bits))} }
