package acceptance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const (
	maxMedianChars = 4000
	liveLatency    = 1500 * time.Millisecond
)

// mistakes compares a JSON result with the answer.
func (q question) mistakes(result string) (wrong []string) {
	for path, want := range q.want {
		got := gjson.Get(result, "data."+path)
		right := got.String() == fmt.Sprint(want)
		switch want := want.(type) {
		case float64:
			right = math.Abs(got.Num-want) <= want/50
		case time.Time:
			date, _ := time.Parse(time.DateOnly, got.Str)
			right = date.Add(12*time.Hour).Sub(want).Abs() < 36*time.Hour
		case []string:
			right = slices.EqualFunc(got.Array(), want, func(a gjson.Result, b string) bool { return a.Str == b })
		}
		if !right {
			wrong = append(wrong, fmt.Sprintf("%s is %s, want %v", path, got.Raw, want))
		}
	}
	return wrong
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestOperatorsQuestionsTakeOneCall(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{Devices: 2000})
	m := newMachine(t).signedIn(tenant)
	compact, exact := connect(t, m.command(binary), ""), connect(t, m.with("LUMICS_OUTPUT_FORMAT=json").command(binary), "")
	var sizes []int
	var all, notes int
	for _, q := range questions(tenant) {
		result := callText(t, exact, q.tool, q.args)
		// An audit, or a search for free addresses, is incomplete if an earlier question has filled the copy for it.
		copied := (q.tool == "audit_ipam" || q.tool == "find_free_ips") && strings.Contains(result, "rests on the local copy")
		if wrong := q.mistakes(result); wrong != nil || !gjson.Get(result, "complete").Bool() && !copied {
			t.Errorf("%s %q\n%s", q.text, wrong, result)
		}
		text := callText(t, compact, q.tool, q.args)
		sizes, all = append(sizes, len(text)), all+len(text)
		for line := range strings.Lines(text) {
			// A real tenant's answers lack the demo's own note.
			if strings.HasPrefix(line, "note: Demo data") {
				all -= len(line)
			} else if strings.HasPrefix(line, "note: ") {
				notes += len(line)
				t.Log(q.tool, line)
			}
		}
	}
	if t.Logf("notes are %d of %d characters", notes, all); notes*10 >= all {
		t.Error("that is not under a tenth")
	}
	if median(sizes) >= maxMedianChars {
		t.Errorf("the median result has %d characters", median(sizes))
	}
}

// BenchmarkQuestions prints its figures. Each question gets a new server, so nothing is cached.
// A pattern such as Questions/2000$/get_overview picks a size and a tool.
func BenchmarkQuestions(b *testing.B) {
	for _, devices := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			var table strings.Builder
			var sizes []int
			for i, q := range questions(demo.New(demo.Options{})) {
				b.Run(q.tool, func(b *testing.B) {
					for b.Loop() {
						row, size := timeQuestion(b, devices, i)
						sizes = append(sizes, size)
						table.WriteString(row)
					}
				})
			}
			if sizes != nil {
				fmt.Printf("\n%sThe median result has %d characters.\n", &table, median(sizes))
			}
		})
	}
}

func timeQuestion(b *testing.B, devices, index int) (row string, size int) {
	tenant := demo.New(demo.Options{Devices: devices, Latency: liveLatency, Record: true})
	q := questions(tenant)[index]
	m := newMachine(b).signedIn(tenant)
	exact := connect(b, m.with("LUMICS_OUTPUT_FORMAT=json").command(binary), servertest.Modern)
	defer exact.Close()
	started := time.Now()
	result := callText(b, exact, q.tool, q.args)
	took := time.Since(started)
	requests := len(tenant.Requests())

	compact := connect(b, m.command(binary), servertest.Modern)
	defer compact.Close()
	size = len(callText(b, compact, q.tool, q.args))
	right := q.mistakes(result) == nil
	return fmt.Sprintf("| %s | `%s` | %d | %d | %.1f | right: %t, complete: %s |\n", q.text, q.tool, size, requests, took.Seconds(), right, gjson.Get(result, "complete")), size
}
