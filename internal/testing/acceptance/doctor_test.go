package acceptance

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/install/doctor"
)

// diagnose returns a line for each check, and requires a fix for each failure.
func (m *machine) diagnose(status int) string {
	m.t.Helper()
	var report struct {
		OK     bool
		Checks []doctor.Check
	}
	if err := json.Unmarshal([]byte(m.pipe(status, "", "doctor --json")), &report); err != nil || report.OK != (status == 0) {
		m.t.Fatalf("doctor gave %v, %v", report, err)
	}
	var lines []string
	for _, check := range report.Checks {
		if check.Status == doctor.Failed && check.Fix == "" {
			m.t.Errorf("%v has no fix", check)
		}
		lines = append(lines, strings.Join([]string{check.Name, string(check.Status), check.Detail, check.Fix}, " "))
	}
	return strings.Join(lines, "\n")
}

func TestDoctorChecksTheServer(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	untrusted := httptest.NewUnstartedServer(s.tenant)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	m := s.with("LUMICS_TOKEN="+s.tenant.Token(), "LUMICS_MAX_RETRIES=0")
	s.says(m.with("LUMICS_TOKEN="+s.tenant.Mint(demo.Username, time.Hour)).diagnose(0), "token warning")
	for variable, want := range map[string]string{
		"LUMICS_TIMEOUT_MS=soon":                                   "settings failed LUMICS_TIMEOUT_MS",
		"LUMICS_TOKEN=" + s.tenant.Mint(demo.Username, -time.Hour): "token failed The Lumics token expired",
		"LUMICS_BASE_URL=http://127.0.0.1:1/api/v1":                "connection failed",
		"LUMICS_BASE_URL=" + untrusted.URL + "/api/v1":             "certificate",
		"LUMICS_COMPANY_ID=" + strings.Repeat("0", 24):             "company failed",
	} {
		s.says(m.with(variable).diagnose(1), want)
	}
}

func TestDoctorChecksEachEntry(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.setUp("")
	s.says(s.diagnose(0), "settings ok", "keyring skipped", "token ok", "connection ok", "company ok", "cursor ok")
	for content, want := range map[string]string{
		"{}":    "is gone",
		"{\n,}": "line 2",
		strings.Replace(s.files()[cursorConfig], "lumics-acceptance", "moved", 1): "does not start",
	} {
		s.put(cursorConfig, content)
		s.says(s.diagnose(1), "cursor failed", want, "--client cursor")
	}
	s.says(s.pipe(1, "", "doctor"), "cursor: ", "Fix: ")
}

func TestDoctorAPIOnlyReadsAndIsSafeToShare(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{SummarizeAnswers: true})
	m := s.with("LUMICS_TOKEN=" + s.tenant.Token())
	device := s.tenant.Records("devices")[0]
	text, asJSON := m.pipe(0, "", "doctor --api"), m.pipe(0, "", "doctor --api --json")
	s.says(text, "ceiling")
	if !json.Valid([]byte(asJSON)) {
		t.Errorf("not JSON: %s", asJSON)
	}
	refused := s.withPassword("wrong").with("LUMICS_CONFIG_DIR=" + t.TempDir())
	for _, request := range s.tenant.Requests() {
		if request.Method != http.MethodGet {
			t.Errorf("it sent %s %s", request.Method, request.Path)
		}
	}
	s.lacks(text+asJSON+refused.pipe(1, "", "doctor --api"), demo.Username, demo.CompanyName, demo.CompanyID, "127.0.0.1", device["name"].(string), device["id"].(string))
}
