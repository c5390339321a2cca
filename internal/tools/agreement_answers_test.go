package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// issueHomes gives each issue its kind in find_events, and the areas that it may have in check_health.
var issueHomes = map[string]struct{ kind, areas string }{
	"silent": {"gap", "device reachability"}, "pollingGap": {"gap", "device reachability"},
	"unreachable": {"loss", "reachability"}, "wasUnreachable": {"loss", "reachability"},
	"packetLoss": {"loss", "reachability"}, "slow": {"loss", "reachability"},
	"rebooted": {"reboot", "device"}, "agentRestarted": {"reboot", "device"},
	"highCpu": {"spike", "device"}, "highMemory": {"spike", "device"},
	"linkDown": {"link", "interfaces"}, "linkWasDown": {"link", "interfaces"},
	"saturated": {"traffic", "interfaces"}, "linkErrors": {"traffic", "interfaces"}, "linkDiscards": {"traffic", "interfaces"},
	"volumeFull":     {"storage", "storage"},
	"componentNotOk": {"hardware", "hardware"}, "componentWasNotOk": {"hardware", "hardware"},
	"httpDown": {"http", "http"}, "httpSlow": {"http", "http"},
}

// shownProblem is a row of any tool's answer.
type shownProblem struct {
	issue, device, item string
	demo.Span
	devices int
	row     gjson.Result
}

func (s shownProblem) String() string { return s.row.Raw }

func shownIn(rows gjson.Result, since, until string) (shown []shownProblem) {
	for _, row := range rows.Array() {
		shown = append(shown, shownProblem{
			issue: row.Get("issue").Str, device: row.Get("device").Str, item: row.Get("item").Str,
			Span: demo.Span{From: row.Get(since).Time(), To: row.Get(until).Time()}, devices: int(row.Get("devices").Int()), row: row,
		})
	}
	return shown
}

// isAbout compares all but the times. A web check may be told of its device or of its endpoint.
func (s shownProblem) isAbout(p trueProblem) bool {
	if p.members != nil {
		return s.issue == p.issue && s.devices == len(p.members) && strings.Contains(s.row.Get("detail").Str, p.site) &&
			slices.ContainsFunc(p.members, func(member trueProblem) bool { return strings.Contains(s.device, member.device) })
	}
	return s.issue == p.issue && s.devices <= 1 && s.device == p.device && (s.item == p.item || s.item == "" && issueHomes[p.issue].kind == "http")
}

// crossCheck holds the answers for one window to the truth, and to each other.
type crossCheck struct {
	t        *testing.T
	f        *servertest.Fixture
	lookback time.Duration
	truth    []trueProblem
	// told has the times that were first given for each problem of the truth.
	told map[int]demo.Span
}

// newCrossCheck keeps those of the problems that reach into the window.
func newCrossCheck(t *testing.T, f *servertest.Fixture, lookback time.Duration, all []trueProblem) crossCheck {
	from := f.Tenant.Start().Add(-lookback)
	truth := slices.DeleteFunc(slices.Clone(all), func(p trueProblem) bool { return !p.open() && p.To.Before(from) })
	return crossCheck{t, f, lookback, truth, map[int]demo.Span{}}
}

func (c crossCheck) errorf(tool, format string, args ...any) {
	c.t.Helper()
	c.t.Errorf("%s over %s: %s", tool, words.Span(c.lookback), fmt.Sprintf(format, args...))
}

func (c crossCheck) args(more object) object {
	return withArgs(object{"lookback": fmt.Sprintf("%.0fm", c.lookback.Minutes())}, more)
}

func (c crossCheck) ask(tool string, more object) gjson.Result {
	c.t.Helper()
	result := c.f.JSON(tool, c.args(more))
	if !result.Get("complete").Bool() {
		c.errorf(tool, "not complete: %s", result.Get("notes").Raw)
	}
	return result
}

// expectRows wants one row for each problem of the truth, and no other.
func (c crossCheck) expectRows(tool string, shown []shownProblem) {
	c.t.Helper()
	rest := slices.Clone(shown)
	for i, p := range c.truth {
		at := slices.IndexFunc(rest, func(s shownProblem) bool { return s.isAbout(p) })
		if at < 0 {
			c.errorf(tool, "missing %s", p)
			continue
		}
		s := rest[at]
		rest = slices.Delete(rest, at, at+1)
		switch first, told := c.told[i]; {
		case !p.admits(s.Span) || s.row.Get("within").Exists():
			c.errorf(tool, "wrong times in %s, want %s", s, p)
		case !told:
			c.told[i] = s.Span
		case !first.From.Equal(s.From) || !first.To.Equal(s.To):
			c.errorf(tool, "%s, where another tool has %v", s, first)
		}
	}
	for _, s := range rest {
		c.errorf(tool, "untrue %s", s)
	}
}

func (c crossCheck) overview() []shownProblem {
	c.t.Helper()
	const tool = "get_overview"
	result := c.ask(tool, nil)
	shown, cleared := shownIn(result.Get("data.attention"), "since", "until"), false
	for i := range shown {
		s := &shown[i]
		if s.device = s.row.Get("name").Str; s.devices <= 1 {
			s.device, s.item, _ = strings.Cut(s.device, " ")
		}
		if cleared && s.To.IsZero() && issueHomes[s.issue].kind != "reboot" {
			c.errorf(tool, "%s is open, and comes after one that has cleared", s)
		}
		cleared = cleared || !s.To.IsZero()
	}
	c.expectRows(tool, shown)

	surplus := map[string]int64{}
	for issue, count := range result.Get("data.counts").Map() {
		surplus[issue] = count.Int()
	}
	delete(surplus, "inMaintenance")
	for _, p := range c.truth {
		surplus[p.issue] -= int64(max(1, len(p.members)))
	}
	for issue, by := range surplus {
		if by != 0 {
			c.errorf(tool, "the count of %s is off by %+d", issue, by)
		}
	}
	return shown
}

// summaryOf asks a server of its own, since a JSON result has no summary.
func summaryOf(t *testing.T, tenant *demo.Tenant, tool string, args object) string {
	t.Helper()
	f := servertest.Start(t, servertest.Options{Tenant: tenant, Settings: config.Values{"OUTPUT_FORMAT": "compact"}})
	summary, _, _ := strings.Cut(f.Text(tool, args), "\n")
	return summary
}

func (c crossCheck) summary() {
	c.t.Helper()
	const tool = "get_overview"
	if got, want := summaryOf(c.t, c.f.Tenant, tool, c.args(nil)), fmt.Sprintf(" %d to look at", len(c.truth)); !strings.Contains(got, want) {
		c.errorf(tool, "the summary is %q, want%s", got, want)
	}
}

func (c crossCheck) health() {
	c.t.Helper()
	const tool = "check_health"
	shown := shownIn(c.ask(tool, object{"limit": 100}).Get("data"), "since", "until")
	c.expectRows(tool, shown)
	for _, s := range shown {
		if home, known := issueHomes[s.issue]; known && !slices.Contains(strings.Fields(home.areas), s.row.Get("area").Str) {
			c.errorf(tool, "%s is not in the area %s", s, home.areas)
		}
	}
}

func (c crossCheck) events() {
	c.t.Helper()
	const tool = "find_events"
	// Maintenance that began in the window is an event, and no problem.
	shown := slices.DeleteFunc(shownIn(c.ask(tool, object{"limit": 100}).Get("data"), "start", "end"), func(s shownProblem) bool {
		return s.issue == "inMaintenance" && s.From.After(c.f.Tenant.Start().Add(-c.lookback))
	})
	c.expectRows(tool, shown)
	for _, s := range shown {
		if home, known := issueHomes[s.issue]; known && s.row.Get("kind").Str != home.kind {
			c.errorf(tool, "%s is not of the kind %s", s, home.kind)
		}
	}
}

// inspect wants a device's own times, even where it is part of an incident.
func (c crossCheck) inspect(device string) {
	c.t.Helper()
	own := crossCheck{c.t, c.f, c.lookback, nil, map[int]demo.Span{}}
	for i, p := range c.truth {
		for _, one := range p.perDevice() {
			if one.device != device {
				continue
			}
			if first, told := c.told[i]; told && p.members == nil {
				own.told[len(own.truth)] = first
			}
			own.truth = append(own.truth, one)
		}
	}
	shown := shownIn(c.ask("inspect_device", object{"deviceId": device}).Get("data.problems"), "since", "until")
	for i := range shown {
		shown[i].device = device
	}
	own.expectRows("inspect_device "+device, shown)
}

// inspectTroubled inspects each device that has a problem, and the first of each incident.
func (c crossCheck) inspectTroubled() {
	c.t.Helper()
	var devices []string
	for _, p := range c.truth {
		devices = append(devices, p.perDevice()[0].device)
	}
	slices.Sort(devices)
	for _, device := range slices.Compact(devices) {
		c.inspect(device)
	}
}

func (c crossCheck) report() (gjson.Result, reportPage) {
	c.t.Helper()
	const tool = "create_report"
	result, page := makeReport(c.t, c.f, c.args(object{"fileName": fmt.Sprintf("last-%.0f-minutes", c.lookback.Minutes())}))
	if notes := result.Get("notes").Raw; strings.Contains(notes, "Missing:") || strings.Contains(notes, "Not judged:") {
		c.errorf(tool, "not complete: %s", notes)
	}
	open := slices.DeleteFunc(slices.Clone(c.truth), func(p trueProblem) bool { return !p.open() })
	for fact, want := range map[string]int{"needAttention": len(open), "incidents": len(c.truth)} {
		if got := result.Get("data." + fact); !got.Exists() || int(got.Int()) != want {
			c.errorf(tool, "%s is %q, want %d", fact, got.Raw, want)
		}
	}
	for _, p := range open {
		if section := page["What needs attention"]; !strings.Contains(section, p.place()) {
			c.errorf(tool, "missing %s in: %s", p, section)
		}
	}
	return result, page
}

func (c crossCheck) everyTool() {
	c.t.Helper()
	c.overview()
	c.summary()
	c.health()
	c.events()
	c.inspectTroubled()
	c.report()
}
