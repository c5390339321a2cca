package verify

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// at is a time of Wednesday 15 July 2026, or of another day for an hour outside 0 to 23.
func at(hour, minute int) time.Time { return time.Date(2026, 7, 15, hour, minute, 0, 0, time.UTC) }

// morning has work from 02:10 to 04:00, and is asked about at 09:00.
var morning = periodsOf(when.Window{From: at(2, 10), To: at(4, 0)}, at(9, 0), time.UTC)

func TestPeriods(t *testing.T) {
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	clocksBack := time.Date(2026, 10, 25, 3, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		periods
		want string
	}{
		"the morning after": {morning, "15 01:00-02:00, 15 08:00-09:00, 14 08:00-09:00, 08 08:00-09:00"},
		"just after":        {periodsOf(morning.work, at(4, 20), time.UTC), "15 01:00-02:00, 15 04:00-04:20, 14 04:00-04:20, 08 04:00-04:20"},
		"a week later":      {periodsOf(morning.work, at(7*24, 0), time.UTC), "15 01:00-02:00, 16 03:00-04:00, 14 03:00-04:00, 09 03:00-04:00"},
		"eight days of work": {
			periodsOf(when.Window{From: at(-8*24+2, 0), To: at(4, 0)}, at(9, 0), time.UTC), "07 01:00-02:00, 15 08:00-09:00, 06 08:00-09:00, 01 08:00-09:00",
		},
		"the clocks went back": {
			periodsOf(when.Window{From: clocksBack, To: clocksBack.Add(time.Hour)}, clocksBack.Add(6*time.Hour), london), "25 02:00-03:00, 25 08:00-09:00, 24 07:00-08:00, 18 07:00-08:00",
		},
	} {
		var got []string
		for _, w := range []when.Window{c.before, c.after, c.dayAgo, c.weekAgo} {
			got = append(got, w.From.Format("02 15:04")+w.To.Format("-15:04"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %s, want %s", name, strings.Join(got, ", "), c.want)
		}
	}
}

var none = math.NaN()

// rolledUp has a role's means a week before, a week ago, a day ago, before and after. Each is steady, but for after's peak.
func rolledUp(r role.Role, peak float64, means ...float64) *model.Series {
	s := &model.Series{Item: model.Item{Name: "port", Device: &model.Device{}}, Roles: []role.Role{r}}
	for i, span := range []when.Window{morning.weekBefore, morning.weekAgo, morning.dayAgo, morning.before, morning.after} {
		figure := model.Exactly(means[i])
		if span == morning.after {
			figure.Max = max(peak, figure.Max)
		}
		if s.MarkRead(span); figure.Known() {
			s.Samples = append(s.Samples, model.Sample{At: span.From, Width: span.Length(), Figures: []model.Figure{figure}})
		}
	}
	return s
}

func TestCompare(t *testing.T) {
	const m = 1e6
	for name, c := range map[string]struct {
		*model.Series
		want string
	}{
		"the morning rise":                {rolledUp(role.TrafficIn, 0, 10*m, 80*m, 85*m, 10*m, 82*m), ""},
		"a rise that did not come":        {rolledUp(role.TrafficIn, 0, 10*m, 80*m, 85*m, 10*m, 10*m), "harm trafficFell"},
		"quiet as a week ago":             {rolledUp(role.TrafficIn, 0, 10*m, 12*m, 85*m, 10*m, 11*m), ""},
		"already a tenth before":          {rolledUp(role.TrafficIn, 0, 10*m, 80*m, 85*m, 1*m, 8*m), ""},
		"bursts that reach the usual":     {rolledUp(role.TrafficIn, 90*m, 10*m, 80*m, 85*m, 10*m, 20*m), ""},
		"stopped":                         {rolledUp(role.TrafficOut, 0, 10*m, 80*m, 85*m, 10*m, 300), "harm trafficStopped"},
		"stopped, and idle every night":   {rolledUp(role.TrafficIn, 0, 0, 80*m, 85*m, 0, 0), "harm trafficStopped"},
		"a trickle stopped":               {rolledUp(role.TrafficIn, 0, 9e3, 9e3, 9e3, 9e3, 0), ""},
		"rose":                            {rolledUp(role.TrafficIn, 0, 10*m, 80*m, 85*m, 10*m, 400*m), "noted trafficRose"},
		"a new link fell":                 {rolledUp(role.TrafficIn, 0, none, none, none, 50*m, 10*m), "unknown trafficFell"},
		"a new link stopped":              {rolledUp(role.TrafficIn, 0, none, none, none, 50*m, 0), "harm trafficStopped"},
		"no longer polled":                {rolledUp(role.TrafficIn, 0, 10*m, 80*m, 85*m, 10*m, none), "harm vanished"},
		"not polled before either":        {rolledUp(role.TrafficIn, 0, 10*m, 80*m, 85*m, none, none), ""},
		"new errors":                      {rolledUp(role.ErrorsIn, 0, 0, 0, 0, 0, 0.1), "harm moreErrors"},
		"errors on a new link":            {rolledUp(role.ErrorsOut, 0, none, none, none, none, 0.1), "harm moreErrors"},
		"errors in one poll of twelve":    {rolledUp(role.ErrorsIn, 1.2, 0, 0, 0, 0, 0.1), ""},
		"errors as every morning":         {rolledUp(role.ErrorsIn, 0, 0, 0.08, 0.1, 0, 0.1), ""},
		"old errors that grew":            {rolledUp(role.ErrorsIn, 0, 3, 3, 3, 3, 40), "harm moreErrors"},
		"a longer path":                   {rolledUp(role.RoundTrip, 0, 10, 12, 12, 10, 25), "harm slower"},
		"twice as slow, by a millisecond": {rolledUp(role.RoundTrip, 0, 1, 1, 1, 1, 2), ""},
		"one slow poll":                   {rolledUp(role.RoundTrip, 250, 10, 10, 10, 10, 30), ""},
	} {
		var got []string
		for _, d := range morning.compare(c.Series, 5*time.Minute) {
			got = append(got, fmt.Sprint(d.Result, " ", d.Issue))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

// episode is open if it ends when morning is asked about.
func episode(rule *rules.Rule, from, to time.Time) rules.Episode {
	return rules.Episode{
		Item: &model.Item{Device: &model.Device{}}, Check: rules.Named(rule.Issue), Window: when.Window{From: from, To: to},
		Open: to.Equal(morning.after.To), Lasted: to.Sub(from), Cadence: 5 * time.Minute,
	}
}

func TestTroubles(t *testing.T) {
	now, down := morning.after.To, rules.LinkDown
	rough, planned, justResumed := episode(down, at(2, 0), now), episode(down, at(3, 0), now), episode(rules.Silent, at(2, 15), now)
	rough.Precision, planned.Planned, justResumed.Device.Updated = time.Hour, true, at(8, 55)
	for name, c := range map[string]struct {
		episodes []rules.Episode
		want     []Result
	}{
		"down since the work":       {[]rules.Episode{episode(down, at(3, 0), now)}, []Result{Harm}},
		"down since planned time":   {[]rules.Episode{planned}, []Result{Harm}},
		"down only in it":           {[]rules.Episode{episode(down, at(3, 0), at(4, 5))}, nil},
		"back late":                 {[]rules.Episode{episode(down, at(3, 0), at(5, 0))}, []Result{Cleared}},
		"down before":               {[]rules.Episode{episode(down, at(2, 5), now)}, []Result{Before}},
		"down before, and up in it": {[]rules.Episode{episode(down, at(1, 0), at(3, 0)), episode(down, at(3, 30), now)}, []Result{Before}},
		"mended, and down again":    {[]rules.Episode{episode(down, at(1, 0), at(3, 0)), episode(down, at(7, 0), now)}, []Result{Harm}},
		"a blip before":             {[]rules.Episode{episode(down, at(1, 45), at(1, 50)), episode(down, at(3, 0), now)}, []Result{Harm}},
		"roughly timed":             {[]rules.Episode{rough}, []Result{Unsure}},
		"polled again only now":     {[]rules.Episode{justResumed}, []Result{Unsure}},
		"one busy poll":             {[]rules.Episode{episode(rules.HighCPU, at(8, 55), now)}, []Result{Noted}},
		"two reboots":               {[]rules.Episode{episode(rules.Rebooted, at(2, 0), at(2, 0)), episode(rules.Rebooted, at(3, 0), at(3, 0))}, []Result{Harm, Before}},
	} {
		var got []Result
		for _, d := range morning.troubles(c.episodes) {
			got = append(got, d.Result)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestExpectations(t *testing.T) {
	port := &model.Item{Name: "Serial0/0:1", Alias: "WAN to Leeds", Device: &model.Device{ID: "d1", Name: "lon-rtr-01", Address: "2001:db8::1"}}
	for text, want := range map[string]Result{
		"LON-RTR-01": Expected, "d1": Expected, "2001:db8::1": Expected, "lon-*": Expected, "lon-rtr-01:serial0/0:1": Expected, "*:*wan*": Expected,
		"lon-rtr-0": Harm, "lon-rtr-01:Serial0/0": Harm, "lon-rtr-01:": Harm, ":Serial0/0:1": Harm, "reboot": Harm, "lon-rtr-01:reboot": Harm, " ": Harm,
	} {
		differences := []Difference{{Result: Harm, Issue: TrafficStopped, Item: port}, {Result: Unsure, Issue: TrafficUnread, Item: port}}
		if expectationsOf([]string{text}, at(4, 0)).excuse(differences); differences[0].Result != want || differences[1].Result != Unsure {
			t.Errorf("%q makes them %s and %s", text, differences[0].Result, differences[1].Result)
		}
	}
}

func TestWithItsPause(t *testing.T) {
	pause := func(on, off time.Time) []rules.Switch { return []rules.Switch{{At: on, On: true}, {At: off}} }
	switches := map[string][]rules.Switch{
		"its own": pause(at(1, 30), at(4, 0)), "over before": pause(at(0, 0), at(1, 0)), "of last week": pause(at(-100, 0), at(3, 0)),
	}
	if got := WithItsPause(morning.work, switches); got != (when.Window{From: at(1, 30), To: at(4, 0)}) {
		t.Errorf("the work is %s", got)
	}
}

func TestFoldedGivesLikeDifferencesOnce(t *testing.T) {
	o, device := &Outcome{}, &model.Device{ID: "d1"}
	for port := range 5 {
		o.Differences = append(o.Differences, Difference{Result: Harm, Issue: TrafficStopped, Item: &model.Item{Name: fmt.Sprint("eth", port), Device: device}})
	}
	o.Differences[4].Result = Expected
	if folded := o.Folded(); len(folded) != 2 || len(folded[0].Alike) != 3 || folded[1].Name != "eth4" {
		t.Errorf("folded to %+v", folded)
	}
}
