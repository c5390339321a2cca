package gather_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
)

var errBroken = errors.New("broken")

// readLetter covers "c", fails on "f", and hangs on "h".
func readLetter(ctx context.Context, letter string) (string, error) {
	switch letter {
	case "f":
		return "", errBroken
	case "h":
		<-ctx.Done()
		return "", ctx.Err()
	}
	return strings.ToUpper(letter), nil
}

func TestEachReportsWhatItCovered(t *testing.T) {
	for _, c := range []struct {
		name, items string
		options     gather.Options
		// want has C for covered, F for failed and - for unread.
		want string
	}{
		{"a failure does not stop the rest", "cfc", gather.Options{}, "CFC"},
		{"the deadline leaves items unread", "chc", gather.Options{}, "C--"},
		{"most", "ccc", gather.Options{Most: 2}, "CC-"},
		{"giving up", "ffc", gather.Options{GiveUpAfter: 2}, "FF-"},
		{"no giving up after a success", "cffc", gather.Options{GiveUpAfter: 2}, "CFFC"},
		{"enough", "cc", gather.Options{Enough: func() bool { return true }}, "C-"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			report := gather.Each(ctx, strings.Split(c.items, ""), c.options, readLetter)
			var got strings.Builder
			for _, result := range report {
				got.WriteString(map[error]string{nil: result.Value, errBroken: "F", context.DeadlineExceeded: "-"}[result.Why()])
			}
			if got.String() != c.want || ctx.Err() != nil || len(report.Values()) != strings.Count(c.want, "C") || len(report.Values())+len(report.Missed()) != len(c.want) {
				t.Errorf("%s: got %s, want %s, in %v", c.name, got.String(), c.want, report)
			}
		})
	}
}

func TestAFailedPartBecomesACaveatWithItsRemedy(t *testing.T) {
	ctx, collected := caveat.Collect(t.Context())
	caveat.Add(ctx, caveat.Method.About("trend", "Worked out."))
	gone := fault.New(fault.NotFound, "Gone.").Advising(remedy.FindDevice, "")
	wait := gather.Part(ctx, "the devices", func() (int, error) { return 0, gone })
	for range 2 {
		_, _ = wait()
	}
	want := []caveat.Caveat{
		{Code: caveat.Unread, Subject: "the devices", Note: note.Missing{What: "the devices", Why: gone}, Remedy: remedy.Remedy{Action: remedy.FindDevice}},
		{Code: caveat.Method, Subject: "trend", Text: "Worked out."},
	}
	if diff := cmp.Diff(want, collected(), cmpopts.EquateComparable(note.Missing{})); diff != "" {
		t.Error(diff)
	}
}
