package verify

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// reporting is how the devices have been heard from since the work.
type reporting struct {
	// heard has the devices that were polled enough to be compared, by id.
	heard map[string]heard
	// tooFew names those that may yet be.
	tooFew []string
	// returned names those of the heard that were silent just before the work.
	returned []string
	paused   []Difference
}

type heard struct {
	cadence time.Duration
	// heardAtStart means that it was also polled just before the work.
	heardAtStart bool
}

// reportingOf leaves out a device that has no series if the reads were partial, since they say so themselves.
func (p periods) reportingOf(found *health.Assessment, partial bool) reporting {
	r := reporting{heard: map[string]heard{}}
	mains := map[*model.Device]*health.Item{}
	for _, item := range found.Items {
		// Of a device's web checks, any will do.
		if known := mains[item.Device]; item.Kind == item.Device.Main && (known == nil || item.Sampled(p.after) > known.Sampled(p.after)) {
			mains[item.Device] = item
		}
	}
	for _, d := range found.Devices {
		switch main := mains[d]; {
		case d.Resting() || d.Main == "":
			result := Unsure
			if p.work.From.Sub(d.Updated) > day && (main == nil || len(main.In(found.Window)) == 0) {
				result = Before
			}
			r.paused = append(r.paused, Difference{Result: result, Issue: Paused, Item: &model.Item{ID: d.ID, Device: d}})
		case main != nil && slices.ContainsFunc(main.Episodes, func(e rules.Episode) bool { return e.Open && e.Check.Rule == rules.Silent }):
			// Its silence is a difference of its own.
		case main != nil && main.Age == 0 && p.enough(main.Series):
			if r.heard[d.ID] = (heard{main.Cadence, p.heardAtStart(main)}); !r.heard[d.ID].heardAtStart {
				r.returned = append(r.returned, d.Name)
			}
		case main != nil || !partial:
			r.tooFew = append(r.tooFew, d.Name)
		}
	}
	return r
}

// enough allows for a last poll whose time has not all passed.
func (p periods) enough(s *model.Series) bool {
	sampled := s.Sampled(p.after)
	return p.after.Length() >= leastAfter && sampled > 0 && sampled > (leastPolls-1)*s.Cadence+s.Cadence/2
}

func (p periods) heardAtStart(main *health.Item) bool {
	return !slices.ContainsFunc(main.Episodes, func(e rules.Episode) bool {
		return e.Check.Rule == rules.Silent && e.Overlaps(p.lead()) && p.work.From.Sub(e.From) >= leastAfter
	})
}

func (r reporting) note(ctx context.Context, p periods) {
	if r.tooFew != nil {
		caveat.Add(ctx, caveat.Unjudged.Of("samples", note.TooFewSince{Names: r.tooFew, Polls: leastPolls, Least: leastAfter, NoTime: p.after.Length() < time.Minute}))
	}
	if r.returned != nil {
		caveat.Add(ctx, caveat.Method.Of("samples", note.SilentAtStart{Names: r.returned}))
	}
}
