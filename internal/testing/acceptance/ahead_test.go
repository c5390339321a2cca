//go:build linux

package acceptance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestSyncReadsAheadWithinItsLimits(t *testing.T) {
	tenant, folder := demo.New(demo.Options{Devices: 6, Record: true}), t.TempDir()
	m := newMachine(t).signedIn(tenant).with("LUMICS_CONFIG_DIR="+folder, "LUMICS_BACKGROUND_MB=1000", "LUMICS_BACKGROUND_RATE=1000")
	sync := func(m *machine, reads bool, args ...string) string {
		t.Helper()
		tenant.ResetRequests()
		said := m.lumics(0, append([]string{"sync"}, args...)...)
		if slices.ContainsFunc(tenant.Requests(), func(r demo.Request) bool { return strings.Contains(r.Path, "/metrics/") }) != reads {
			t.Errorf("samples read should be %v: %s", reads, said)
		}
		return said
	}
	sync(m.with("LUMICS_STORE_MB=0"), false, "--full")
	sync(m.with("LUMICS_BACKGROUND_MB=0"), false)
	if said := sync(m, false, "--demo"); strings.Contains(said, "ahead") {
		t.Error(said)
	}

	unlock, err := disk.Lock(t.Context(), filepath.Join(folder, "samples", "background.lock"))
	if err != nil {
		t.Fatal(err)
	}
	servertest.Contains(t, sync(m, false), "another process is reading")
	unlock()

	// A day to come stands for a clock set back, and cannot end during the test.
	spent := `{"version":1,"day":"` + time.Now().AddDate(0, 0, 2).Format(time.RFC3339) + `","bytes":2000000}`
	if err := os.WriteFile(filepath.Join(folder, "samples", "spent.json"), []byte(spent), 0o600); err != nil {
		t.Fatal(err)
	}
	servertest.Contains(t, sync(m.with("LUMICS_BACKGROUND_MB=1"), false), "today's 1 MB (LUMICS_BACKGROUND_MB) are spent")

	said := sync(m, true)
	t.Log(said)
	servertest.Contains(t, said, "6 of 6 questions", "Samples were read ahead in", " MB.")
	servertest.Contains(t, sync(m, false), "Samples are next read ahead after")
	servertest.Contains(t, m.with("LUMICS_BACKGROUND_MB=0", "LUMICS_BACKGROUND_RATE=0.001").lumics(0, "sync", "--full"), "Samples were read ahead in")
}

func TestASyncEndsMaintenanceWhileItReadsAhead(t *testing.T) {
	s := writableSite(t)
	// At this rate the pass outlasts the test.
	c := s.with("LUMICS_BACKGROUND_MB=1000", "LUMICS_BACKGROUND_RATE=0.001").console("sync")
	c.expect("0 of 6 questions")
	s.openWindow("duration=3s")
	eventually(t, "the window is ended", func() bool { return !s.patientIsInMaintenance() })
}
