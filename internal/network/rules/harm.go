package rules

import (
	"cmp"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Harm orders problems, and means nothing by itself. Each device counts by its importance, and a link by what it carried.
func (in Incident) Harm() (harm float64) {
	for _, d := range in.Devices(nil) {
		harm += d.Importance
	}
	switch {
	case in.Check.Reach == Outage || in.Check.Rule == LinkDown:
		harm *= 8
	case in.Check.Standing == Failure && !in.Brief:
		harm *= 4
	}
	if in.Check.Kind == role.Links {
		var total float64
		for _, e := range in.Members {
			total += load(e.Carried)
		}
		harm *= total / float64(len(in.Devices(nil)))
	}
	return harm
}

// load is a half for 10 Mbit/s or an unknown rate, and gains a half for each tenfold. An idle port still counts for a little.
func load(bits float64) float64 {
	if math.IsNaN(bits) {
		return 0.5
	}
	// In steps, so that the order does not change with every poll.
	return max(math.Round(math.Log10(bits/1e6))/2, 0.125)
}

func carried(s *model.Series, e Episode) float64 {
	span := e.Window
	if slices.Contains(e.Check.Needs, role.State) {
		span = when.Window{From: e.From.Add(-ReturnsWithin), To: e.From}
	}
	return slices.MaxFunc([]float64{s.Over(role.TrafficIn, span).Mean, s.Over(role.TrafficOut, span).Mean}, cmp.Compare)
}

// byHarm puts first the problems that last, then those that are over, and last what was meant. Within each, most harm is first.
func byHarm(all []Incident) {
	type ranked struct {
		Incident
		class int
		harm  float64
	}
	order := make([]ranked, len(all))
	for i, in := range all {
		order[i] = ranked{in, slices.Index([]bool{in.Problem() && in.Open, in.Problem(), true}, true), in.Harm()}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		if order := cmp.Or(a.class-b.class, cmp.Compare(b.harm, a.harm)); order != 0 {
			return order
		}
		return WorstFirst(a.Episode, b.Episode)
	})
	for i := range all {
		all[i] = order[i].Incident
	}
}
