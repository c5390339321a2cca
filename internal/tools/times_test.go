package tools_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// inChicago is a company there, with results as text and a sign-in that outlasts any window.
func inChicago(t *testing.T) *servertest.Fixture {
	t.Parallel()
	settings := config.Values{"OUTPUT_FORMAT": "compact", "TOKEN": "", "USERNAME": demo.Username, "PASSWORD": demo.Password}
	return servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}, Settings: settings})
}

func previewOf(times object) object {
	return withArgs(object{"deviceIds": "dal-core-sw-01", "dryRun": true}, times)
}

// Chicago's clocks go forward on 11 March 2035 and back on 4 November. London's go forward on 25 March.
func TestMaintenanceWhenTheClocksChange(t *testing.T) {
	f := inChicago(t)
	for phrase, times := range map[string]object{
		"does not exist on 2035-03-11 in America/Chicago": {"from": "2035-03-11T01:30-06:00", "until": "02:00"},
		"does not exist on 2035-03-25 in Europe/London":   {"from": "2035-03-25 01:15", "duration": "1h", "timezone": "Europe/London"},
		"2035-11-04T01:30:00-06:00 for the second":        {"from": "2035-11-03T23:00-05:00", "until": "1:30am"},
	} {
		f.Fails("schedule_maintenance", previewOf(times), fault.InvalidInput, phrase)
	}
	servertest.Contains(t, f.Text("schedule_maintenance", previewOf(object{"from": "2035-03-11 01:30", "until": "03:00"})),
		"from 2035-03-11T07:30:00Z until 2035-03-11T08:00:00Z", "from Sun 11 Mar 01:30 CST until Sun 11 Mar 03:00 CDT (America/Chicago)")
}

func TestAWindowsEndIsInItsStartsZone(t *testing.T) {
	f := inChicago(t)
	for phrase, times := range map[string]object{
		"from 2035-01-10T04:00:00Z until 2035-01-10T08:00:00Z":                     {"from": "2035-01-10T04:00Z", "until": "08:00"},
		"from Tue 10 Jul 22:00 BST until Wed 11 Jul 02:00 BST (Europe/London), or": {"from": "2035-07-10 22:00 Europe/London", "until": "2am"},
		"from 2035-07-10T22:00:00+09:00 until 2035-07-11T02:00:00+09:00":           {"from": "2035-07-10 22:00", "until": "02:00", "timezone": "Asia/Tokyo"},
		"(America/Chicago)": {"duration": "1h"},
	} {
		servertest.Contains(t, f.Text("schedule_maintenance", previewOf(times)), phrase)
	}
	f.Fails("schedule_maintenance", previewOf(object{"from": "2035-01-10T04:00Z", "until": "08:00", "timezone": "Asia/Tokyo"}), fault.InvalidInput, "could be in the start's zone")
	servertest.Contains(t, f.Text("find_events", object{"from": "2025-01-10T04:00Z", "to": "08:00"}), "2025-01-10T04:00:00Z to 2025-01-10T08:00:00Z")
}

func TestTimezoneSaysHowTimesAreReadAndShown(t *testing.T) {
	f := inChicago(t)
	yesterday := f.Now().UTC().Add(-15 * time.Hour).Format(time.DateOnly) // Tokyo is always nine hours ahead.
	servertest.Contains(t, f.Text("find_events", object{"from": "yesterday 2pm Asia/Tokyo", "to": "4pm"}), yesterday+"T05:00:00Z to "+yesterday+"T07:00:00Z")
	servertest.Contains(t, f.Text("find_events", object{"from": "2pm", "timezone": "Asia/Kolkata"}), "T14:00:00+05:30 to")
	servertest.Contains(t, f.Text("list_devices", object{"where": "updatedAt>2025-07-01 09:00", "timezone": "europe/london"}), "after 2025-07-01T09:00:00+01:00")
	inUTC := regexp.MustCompile(`\d:\d\d(\.\d+)?Z`)
	for tool, args := range map[string]object{
		"get_overview": {}, "find_events": {}, "compare_periods": {}, "inspect_device": {"deviceId": "dal-core-sw-01"}, "list_devices": {"fields": "updatedAt"},
		"analyze_metric":     {"deviceIds": "dal-core-sw-01", "property": demo.Memory, "chart": false},
		"get_device_metrics": {"deviceId": "dal-core-sw-01", "moduleType": "snmp", "properties": demo.Memory},
	} {
		if text := f.Text(tool, withArgs(args, object{"timezone": "Asia/Tokyo"})); inUTC.MatchString(text) || !strings.Contains(text, "+09:00") {
			t.Errorf("%s is not all in Tokyo's time: %s", tool, text)
		}
		if text := f.Text(tool, args); strings.Contains(text, "+09:00") {
			t.Errorf("%s stayed in Tokyo's time: %s", tool, text)
		}
	}
	for _, zone := range []string{"CST", "Local", "Mars/Olympus", "../../etc/passwd"} {
		f.Fails("get_overview", object{"timezone": zone}, fault.InvalidInput, "Europe/London")
	}
}

func TestEveryToolThatTakesATimeTakesAZone(t *testing.T) {
	for _, tool := range tools.All() {
		has := map[string]bool{}
		for _, p := range tool.Parameters() {
			has[p.Name] = true
		}
		if has["timezone"] != (has["from"] || has["to"] || has["lookback"] || has["until"] || has["date"] || has["where"] && has["companyId"] || tool.Name == "get_problem") {
			t.Errorf("%s: timezone is %v", tool.Name, has["timezone"])
		}
	}
}

func TestPeriodsAreThoseOfTheCalendar(t *testing.T) {
	f := inChicago(t)
	year, month, _ := f.Now().UTC().Add(9 * time.Hour).Date()
	first := func(month time.Month) string {
		return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) + "T00:00:00+09:00"
	}
	for phrase, window := range map[string]object{
		"2025-11-01T05:00:00Z to 2025-12-01T06:00:00Z": {"lookback": "2025-11"},
		"2025-01-01T06:00:00Z to 2025-04-01T05:00:00Z": {"from": "2025-Q1", "to": "Q1 2025"},
		first(month-1) + " to " + first(month):         {"lookback": "last month", "timezone": "Asia/Tokyo"},
	} {
		servertest.Contains(t, f.Text("find_events", window), phrase)
	}
	servertest.Contains(t, f.Text("list_devices", object{"where": "updatedAt=2025-W10"}), "from 2025-03-03T06:00:00Z to 2025-03-10T05:00:00Z")
	servertest.Contains(t, f.Text("compare_periods", object{"from": "this month", "to": "00:01", "against": "last month", "timezone": "Asia/Tokyo"}), "against "+first(month-1))
	f.Fails("find_events", object{"lookback": "last month", "to": "yesterday"}, fault.InvalidInput, "an end of its own")
}

func TestOnlyAZoneChangesARequestsDigest(t *testing.T) {
	t.Parallel()
	sum := sha256.Sum256([]byte(`["maintain",["dal-core-sw-01"],null,["","1h",""],""]`))
	for zone, same := range map[string]bool{"": true, "Europe/London": false} {
		folder, found := t.TempDir(), false
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 5}, Tending: true, Settings: config.Values{"CONFIG_DIR": folder}})
		maintain(f, "dal-core-sw-01", object{"duration": "1h", "timezone": zone})
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, fmt.Appendf(nil, "%x", sum[:16]))
			return nil
		})
		if found != same {
			t.Errorf("with timezone %q, the journal has the plain digest: %v", zone, found)
		}
	}
}
