package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	longTime  = "2 January 2006, 15:04"
	shortTime = "2 Jan 15:04"
)

var (
	stamps = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	// failures matches a failure's code in brackets, or with its message to the end.
	failures = regexp.MustCompile(`(?s)\.? \(?(unauthorized|forbidden|not_[a-z]+|invalid_[a-z]+|rate_limited|bad_request|server_error|timeout|network_error)(\)|: .*)`)
	// forOperators matches a sentence about what to ask or set, or about a column that the page lacks.
	forOperators = regexp.MustCompile("`|LUMICS_|lumics_|^(Ask|Use a |Give |A narrower |A shorter |They are judged |score |local |Incidents come |What those share |Before a first look)")
	jargon       = strings.NewReplacer(
		"no SNMP samples", "no readings", " samples", " readings", "in the window", "in the period", "the window", "the period", "this window", "this period", "whole window", "whole period",
		", and is not shut", ", and was not switched off", ", and not shut", ", and not switched off", "with wasUnreachable", "that stopped answering",
		"topCpu", "processor load", "topMemory", "memory use", metrics.Uptime, "an uptime reading", metrics.CPU, "a processor reading", metrics.Memory, "a memory reading",
		"from since to seen", "between two checks", "There is no earlier look at", "Removals and details are not known, since there is no earlier record of",
		"There is no look at", "Earlier removals and details are not known, since there is no record of", " suspects", " possible cases", " suspect,", " possible case,",
		"no route gave their metrics", "their readings could not be fetched", "a part of the screen", "some readings", "in scope", "in this report",
		"interfaces covers only", "Links were read on only", "too many of snmp_common_interface", "too many links", "snmp_common_interface", "links", "snmp_common_volume", "disks",
	)
)

// plain rewrites a finding that was worded for an operator, with its times in the report's zone.
func (c *composer) plain(text string) string {
	return stamps.ReplaceAllStringFunc(jargon.Replace(text), func(stamp string) string {
		at, err := time.Parse(time.RFC3339, stamp)
		if err != nil {
			return stamp
		}
		return c.short(at)
	})
}

// plainCaveat keeps what a caveat says of the data, and leaves out what to do about it.
func (c *composer) plainCaveat(one caveat.Caveat) string {
	text := failures.ReplaceAllStringFunc(one.Text, func(failure string) string {
		reasons := map[fault.Code]string{fault.Timeout: "time ran out", fault.Forbidden: "access was refused", fault.Unauthorized: "access was refused"}
		return " (" + cmp.Or(reasons[fault.Code(failures.FindStringSubmatch(failure)[1])], "Lumics did not give an answer") + ")"
	})
	var kept []string
	for i, sentence := range strings.Split(strings.TrimRight(text, ".;"), ". ") {
		if i == 0 && one.Code.Incomplete() || !forOperators.MatchString(sentence) {
			kept = append(kept, sentence)
		}
	}
	if kept == nil {
		return ""
	}
	return c.plain(strings.Join(kept, ". ")) + "."
}

func (c *composer) short(at time.Time) string { return at.In(c.Zone).Format(shortTime) }

func (c *composer) period(w when.Window) string {
	return w.From.In(c.Zone).Format(longTime) + " to " + w.To.In(c.Zone).Format(longTime)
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

// first keeps the rows that a section has room for, and says how many there are.
func first[T any](s *section, all []T, most int, which string) []T {
	if len(all) <= most {
		return all
	}
	s.Notes = append(s.Notes, fmt.Sprintf("Shown: the %d %s, of %s.", most, which, number(len(all))))
	return all[:most]
}
