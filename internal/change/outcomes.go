package change

import (
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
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
	return words.Some(names, most)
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
		return cause.Adding("It is still unknown for %s, since %s.", namesOf(steps, maxNamed), reason(answer.readErr)).Advising(remedy.LookAgain, w.entry.ID)
	case first.Outcome == journal.NotApplied:
		if cause.Code == fault.OutcomeUnknown {
			cause.Code = fault.NotApplied
		}
		return cause.Adding("A read afterwards does not show it for %s, though a slow write may still land. It was not sent again; if you ask again, the first is looked for (changeId %s).", namesOf(steps, maxNamed), w.entry.ID)
	case first.Replaces != "" && cause.Code == fault.Forbidden:
		return cause.Adding("Undoing a delete means creating the %s again, and some roles may delete but not create.", kindOf(first).Noun).Advising(remedy.UndoAsAnotherRole, w.entry.Undoes)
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
			w.say(caveat.Unapplied.About(w.entry.ID, "%v", w.explain(steps)).Because(w.explain(steps)))
		default:
			w.say(caveat.Unapplied.About(w.entry.ID, "Not applied: %s. %s", namesOf(steps, maxNamed), w.explain(steps).Message).Because(w.explain(steps)))
		}
	}
	if w.Op == Undo && w.entry.Outcome() != journal.Applied {
		w.say(caveat.Unapplied.About(w.entry.ID, "To go on with the rest, undo change %s again.", w.entry.Undoes))
	}
	if slices.ContainsFunc(w.stepsWith(journal.Applied), func(s *journal.Step) bool { return w.replies[s].err != nil }) {
		w.say(caveat.State.About(w.entry.ID, "Lumics's reply was lost or unclear, but a read afterwards shows the change. It was sent only once."))
	}
	if first := w.entry.Steps[0]; w.Op == Delete && kindOf(first) == estate.Group {
		if left := filter(first.Contents, func(held journal.Held) bool { return held.Survived }); left != nil {
			w.say(caveat.Consequence.About(first.Name, "Still there, without their parent: %s.", tally(left)))
		}
	}
}
