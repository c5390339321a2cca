package rules_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// start is minute 0 of every case.
var start = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

func minute(n float64) time.Time { return start.Add(time.Duration(n * float64(time.Minute))) }

// TestEachRuleOnItsCases runs testdata/ISSUE.txt, whose form testdata/README.md gives.
func TestEachRuleOnItsCases(t *testing.T) {
	for _, check := range rules.All {
		text, err := os.ReadFile(filepath.Join("testdata", string(check.Issue)+".txt"))
		cases := strings.Split(string(text), "== ")[1:]
		if err != nil || len(cases) < 2 {
			t.Errorf("%s needs at least two cases: %v", check.Issue, err)
		}
		for _, text := range cases {
			title, body, _ := strings.Cut(text, "\n")
			t.Run(string(check.Issue)+"/"+title, func(t *testing.T) {
				series, window, want := parseCase(t, check, body)
				if got := describe(check.Judge(series, window)); !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func describe(verdict rules.Verdict) (lines []string) {
	for _, e := range verdict.Episodes {
		line := fmt.Sprintf("%s %.0f-", e.Issue(), e.From.Sub(start).Minutes())
		if !e.Open {
			line += fmt.Sprintf("%.0f", e.To.Sub(start).Minutes())
		}
		marks := []string{line}
		for _, mark := range []struct {
			text  string
			holds bool
		}{{e.Direction, e.Direction != ""}, {fmt.Sprint("x", e.Repeats), e.Repeats > 0}, {"rough", e.Rough()}, {"earlier", e.Earlier}, {"lapsed", e.Lapsed}} {
			if mark.holds {
				marks = append(marks, mark.text)
			}
		}
		lines = append(lines, strings.Join(marks, " "))
	}
	if verdict.Doubts != nil {
		lines = append(lines, "closer")
	}
	return lines
}

func parseCase(t *testing.T, check rules.Check, body string) (s *model.Series, window when.Window, want []string) {
	t.Helper()
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	s = &model.Series{Item: model.Item{Device: &model.Device{Main: role.Devices}}, Kind: cmp.Or(check.Kind, role.Devices), Cadence: 5 * time.Minute}
	window.From = start
	var columns [][]string
	for line := range strings.Lines(body) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "":
		case "want":
			want = append(want, value)
		case "cadence":
			s.Cadence = minute(number(value)).Sub(start)
		case "from":
			window.From = minute(number(value))
		case "created":
			s.Device.Created = minute(number(value))
		case "linkSpeed":
			s.Speed = number(value)
		case "unmonitored":
			s.Unmonitored = true
		default:
			s.Roles, columns = append(s.Roles, role.Role(key)), append(columns, expand(strings.Fields(value), number))
		}
	}
	window.To = start
	for i, first := range columns[0] {
		sample := model.Sample{At: window.To, Width: s.Cadence, Polls: 1}
		if _, size, rolledUp := strings.Cut(first, "@"); rolledUp {
			width, missed, _ := strings.Cut(size, "-")
			sample.Width, sample.Missed, sample.Polls = minute(number(width)).Sub(start), minute(number(cmp.Or(missed, "0"))).Sub(start), 0
		}
		if window.To = sample.Span().To; strings.HasPrefix(first, "_") {
			continue
		}
		for _, column := range columns {
			value, _, _ := strings.Cut(column[i], "@")
			if mean, peak, differ := strings.Cut(value, "<"); differ {
				sample.Figures = append(sample.Figures, model.Figure{Mean: number(mean), Min: math.NaN(), Max: number(peak)})
			} else {
				sample.Figures = append(sample.Figures, model.Exactly(number(strings.Replace(value, "?", "NaN", 1))))
			}
		}
		s.Samples = append(s.Samples, sample)
	}
	s.MarkRead(when.Window{From: start, To: window.To})
	return s, window, want
}

// expand writes out 7x3 as 7 7 7, and 1+2x3 as 1 3 5.
func expand(tokens []string, number func(string) float64) (all []string) {
	for _, token := range tokens {
		value, times, _ := strings.Cut(token, "x")
		first, step, grows := strings.Cut(value, "+")
		for i := range int(number(cmp.Or(times, "1"))) {
			if grows {
				value = fmt.Sprintf("%f", number(first)+float64(i)*number(step))
			}
			all = append(all, value)
		}
	}
	return all
}
