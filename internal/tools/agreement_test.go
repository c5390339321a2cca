package tools_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var agreementSeeds = flag.Int("seeds", 0, "run TestEveryToolTellsWhatWasPlanted with this many seeds by each route, and every tool in every window")

var agreementRoutes = []struct {
	name      string
	behaviour demo.Behaviour
}{
	{"usual", demo.Behaviour{}},
	{"noComponentSummaries", demo.Behaviour{SummariesOmitComponents: true}},
	{"noCompanySeries", demo.Behaviour{CompanyMetricsDown: true}},
	{"byDevice", demo.Behaviour{SummariesOmitComponents: true, CompanyMetricsDown: true, SummariesSnap: true, OmitWindowEcho: true}},
}

// Without -seeds, each route and cadence has a seed of its own, the overview is asked about every window, and the other tools about one.
func TestEveryToolTellsWhatWasPlanted(t *testing.T) {
	t.Parallel()
	turn := 0
	for _, every := range []time.Duration{5 * time.Minute, time.Minute} {
		for _, route := range agreementRoutes {
			route.behaviour.PollEvery = every
			first, count, inFull := 0, *agreementSeeds, agreementWindows
			if count == 0 {
				// The second cadence is one seed further on, so that each route has an outage once.
				first, count, inFull = turn+turn/len(agreementRoutes), 1, agreementWindows[(turn+2)%len(agreementWindows):][:1]
			}
			turn++
			for seed := first; seed < first+count; seed++ {
				t.Run(fmt.Sprintf("%s/%.0fm/seed%d", route.name, every.Minutes(), seed), func(t *testing.T) {
					t.Parallel()
					expectAgreement(t, route.behaviour, uint64(seed), inFull)
				})
			}
		}
	}
}

func expectAgreement(t *testing.T, behaviour demo.Behaviour, seed uint64, inFull []time.Duration) {
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40, Healthy: true, Seed: seed, Behaviour: behaviour}})
	planted := sabotage(f.Tenant, behaviour.PollEvery, seed)
	t.Logf("now is %s", f.Tenant.Start().UTC().Format(time.DateTime))
	for _, p := range planted.truth {
		t.Log("planted", p)
	}
	var shorter []shownProblem
	for _, lookback := range agreementWindows {
		check := newCrossCheck(t, f, lookback, planted.truth)
		shown := check.overview()
		for _, earlier := range shorter {
			if !slices.ContainsFunc(shown, earlier.isSameAs) {
				check.errorf("get_overview", "hides or changes %s, which a shorter window shows", earlier)
			}
		}
		shorter = shown
		if !slices.Contains(inFull, lookback) {
			continue
		}
		check.summary()
		check.health()
		check.events()
		check.inspectTroubled()
		check.inspect(deviceRef(planted.untouched[0]).Name)
		report, _ := check.report()
		least, most := planted.availability(lookback)
		if got := report.Get("data.availabilityPercent").Num; got < least || got > most {
			check.errorf("create_report", "availabilityPercent is %v, want %.3f to %.3f", got, least, most)
		}
	}
}

// isSameAs allows an incident to name other devices.
func (s shownProblem) isSameAs(other shownProblem) bool {
	return s.issue == other.issue && s.devices == other.devices && (s.devices > 1 || s.device == other.device && s.item == other.item) &&
		s.From.Equal(other.From) && s.To.Equal(other.To)
}
