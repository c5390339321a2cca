package servertest

import (
	"cmp"
	"os"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// startVariable moves UsualStart, so that the suite can be tried at other times. It holds an RFC 3339 time.
const startVariable = "TEST_CLOCK_START"

// UsualStart is when a test's clock begins unless the test chooses: a Wednesday afternoon, on no round minute.
func UsualStart() time.Time {
	start, err := time.Parse(time.RFC3339, cmp.Or(os.Getenv(startVariable), "2026-07-15T14:23:17Z"))
	if err != nil {
		panic(startVariable + ": " + err.Error())
	}
	return start.UTC()
}

// ClockFrom returns a clock that begins at an instant and runs on from there.
func ClockFrom(start time.Time) func() time.Time {
	began := time.Now()
	return func() time.Time { return start.Add(time.Since(began)) }
}

// NewTenant is demo.New, on a clock from UsualStart unless the options have one.
// Every harness runs its server on its tenant's clock.
func NewTenant(options demo.Options) *demo.Tenant {
	if options.Now == nil {
		options.Now = ClockFrom(UsualStart())
	}
	return demo.New(options)
}

// Now is the time by the clock that the server and the tenant share.
func (f *Fixture) Now() time.Time { return f.Tenant.Now() }
