package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

func episode(d *model.Device, issue rules.Issue, from, to float64, open bool) rules.Episode {
	return rules.Episode{Item: &model.Item{ID: d.ID, Device: d}, Check: rules.Named(issue), Window: when.Window{From: minute(from), To: minute(to)}, Open: open, Cadence: 5 * time.Minute}
}

func devicesAt(site, collector string, first, count int) (all []*model.Device) {
	for i := first; i < first+count; i++ {
		all = append(all, &model.Device{ID: fmt.Sprint(i), Name: fmt.Sprint("sw", i), Site: site, Collector: collector, Rank: i, Importance: 1, Main: role.Devices})
	}
	return all
}

func TestEpisodesWithOneCauseAreOneIncident(t *testing.T) {
	leeds, york := devicesAt("Leeds", "a", 0, 4), devicesAt("York", "b", 4, 2)
	var all []rules.Episode
	for i, d := range leeds[:3] {
		all = append(all, episode(d, "silent", 100+float64(i), 145+float64(i), false), episode(d, "unreachable", 100+float64(i), 145+float64(i), false))
	}
	all = append(all,
		episode(leeds[1], "rebooted", 143, 143, false),
		episode(leeds[3], "silent", 101, 600, true), // It never came back.
		episode(leeds[0], "highCpu", 100, 145, false),
		episode(york[0], "silent", 100, 145, false), // Another place.
		episode(york[1], "silent", 300, 600, true), episode(york[1], "unreachable", 560, 600, true),
	)
	var got []string
	for _, in := range rules.Group(all, slices.Concat(leeds, york)) {
		got = append(got, fmt.Sprint(in.Issue(), " ", in.Device.Name, " ", len(in.Devices(nil)), "/", len(in.Members)))
	}
	want := []string{"unreachable sw5 1/2", "silent sw3 1/1", "wasUnreachable sw0 3/7", "pollingGap sw4 1/1", "highCpu sw0 1/1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheTimeInMaintenanceIsPlanned(t *testing.T) {
	window := when.Window{From: minute(0), To: minute(1000)}
	on, off := func(at float64) rules.Switch { return rules.Switch{At: minute(at), On: true} }, func(at float64) rules.Switch { return rules.Switch{At: minute(at)} }
	for name, c := range map[string]struct {
		resting  bool
		switches []rules.Switch
		silent   [2]float64
		want     string
	}{
		"paused today, after yesterday's outage": {true, []rules.Switch{on(900)}, [2]float64{100, 145}, "100-145"},
		"paused in the middle of an outage":      {true, []rules.Switch{on(900)}, [2]float64{700, 1000}, "700-900 planned 900-1000"},
		"paused at a time that nobody saw":       {true, nil, [2]float64{700, 1000}, "planned 700-1000"},
		"a window that ended":                    {false, []rules.Switch{on(100), off(200)}, [2]float64{102, 203}, "planned 102-203"},
		"not back after its window":              {false, []rules.Switch{on(100), off(200)}, [2]float64{102, 1000}, "planned 102-200 200-1000"},
		"only its end was seen":                  {false, []rules.Switch{off(200)}, [2]float64{102, 203}, "planned 102-203"},
	} {
		d := &model.Device{Maintenance: c.resting}
		episodes := []rules.Episode{episode(d, "silent", c.silent[0], c.silent[1], c.silent[1] == 1000)}
		var got []string
		for _, e := range rules.WithPlanned(episodes, rules.PlannedSpans(d, c.switches, episodes, window, window.To), window) {
			got = append(got, fmt.Sprintf("%s%.0f-%.0f", map[bool]string{true: "planned "}[e.Planned], e.From.Sub(start).Minutes(), e.To.Sub(start).Minutes()))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAvailabilityIsOfTheSampledTime(t *testing.T) {
	pings, window, _ := parseCase(t, rules.Named("unreachable"), "loss: 0x540 100x72 _x864 0x540")
	if u := rules.UptimeOf(pings.Device, pings, nil, []when.Window{window}); u.Availability() != 93.75 || u.Unknown != 72*time.Hour {
		t.Errorf("three of seven days unsampled and six hours down give %+v", u)
	}
	if u := rules.UptimeOf(pings.Device, pings, []when.Window{{From: minute(2700), To: minute(3060)}}, []when.Window{window}); u.Availability() != 100 || u.Planned != 6*time.Hour {
		t.Errorf("with those hours planned, %+v", u)
	}
}
