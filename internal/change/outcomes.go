package change

import (
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// maxNamed covers the largest batch or allocation.
const maxNamed = 256

func namesOf(steps []*journal.Step, most int) string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = step.Name
	}
	return fault.Some(names, most)
}

func (w *work) stepsWith(outcome journal.Outcome) []*journal.Step {
	return filter(w.entry.Steps, func(s *journal.Step) bool { return s.Outcome == outcome })
}

// explain says why steps of one outcome are not known to be applied, and what to do.
func (w *work) explain(steps []*journal.Step) *fault.Error {
	first := steps[0]
	answer := w.replies[first]
	if answer.err == nil {
		return fault.New(fault.Timeout, "They were held back, for lack of time or because an earlier step failed.")
	}
	cause := *fault.From(answer.err)
	switch {
	case first.Op == Revoke:
		return &cause
	case first.Outcome == journal.Unknown:
		cause.Code = fault.OutcomeUnknown
		return cause.Adding("It is still unknown for %s, since %s. Do not repeat it yet: lumics_list_changes looks again (changeId %s).", namesOf(steps, maxNamed), reason(answer.readErr), w.entry.ID)
	case first.Outcome == journal.NotApplied:
		if cause.Code == fault.OutcomeUnknown {
			cause.Code = fault.NotApplied
		}
		return cause.Adding("A read afterwards does not show it for %s, though a slow write may still land. It was not sent again; if you ask again, the first is looked for (changeId %s).", namesOf(steps, maxNamed), w.entry.ID)
	case first.Replaces != "" && cause.Code == fault.Forbidden:
		return cause.Adding("Undoing a delete means creating the %s again, and some roles may delete but not create. The journal keeps the record: someone whose role may create can run `lumics-mcp undo %s` with this config folder, or copy it from lumics_list_changes.",
			kindOf(first).Noun, w.entry.Undoes)
	}
	return &cause
}

// failure is the error of a change of which nothing is known to be applied.
func (w *work) failure() error { return w.explain(w.stepsWith(w.entry.Outcome())) }

// noteOutcomes says which steps of a change were not plainly applied.
func (w *work) noteOutcomes() {
	for _, outcome := range []journal.Outcome{journal.Unknown, journal.NotApplied, journal.Refused, journal.NotSent} {
		steps := w.stepsWith(outcome)
		if w.Op == Allocate {
			// An address that turned out to be taken is no failure, and the count says if it went unreplaced.
			steps = filter(steps, w.halts)
		}
		switch {
		case steps == nil:
		case steps[0].InDoubt():
			w.company.Doubt("%v", w.explain(steps))
		default:
			w.company.Doubt("Not applied: %s. %s", namesOf(steps, maxNamed), w.explain(steps).Message)
		}
	}
	if w.Op == Undo && w.entry.Outcome() != journal.Applied {
		w.company.Doubt("To go on with the rest, undo change %s again.", w.entry.Undoes)
	}
	if slices.ContainsFunc(w.stepsWith(journal.Applied), func(s *journal.Step) bool { return w.replies[s].err != nil }) {
		w.company.Note("Lumics's reply was lost or unclear, but a read afterwards shows the change. It was sent only once.")
	}
	if first := w.entry.Steps[0]; w.Op == Delete && kindOf(first) == estate.Group {
		if left := filter(first.Contents, func(held journal.Held) bool { return held.Survived }); left != nil {
			w.company.Note("Still there, without their parent: %s.", tally(left))
		}
	}
}
