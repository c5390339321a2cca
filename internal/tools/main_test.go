package tools_test

import (
	"flag"
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"
)

// TestMain keeps the cores busy while some tests wait on the clock, and collects the simulated tenants' garbage less often.
func TestMain(m *testing.M) {
	debug.SetGCPercent(400)
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2)) // The command line still wins.
	m.Run()
}
