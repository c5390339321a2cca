package change

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// sendShare leaves the rest of a call's time for reading back.
	sendShare = 0.75
	// roundsPerWave is how many requests, for each that may be in flight, are journalled and sent together.
	roundsPerWave = 2
)

// reply is what is known of a step that was sent.
type reply struct {
	// record is the step's record as Lumics then showed it, if it did.
	record record.Record
	// err is why the request failed, and readErr why that could not be settled.
	err, readErr error
	// asked is the step's After, before it was corrected to what Lumics stored.
	asked record.Record
}

// perform sends steps in waves, each journalled first. It stops after a wave that
// went wrong, or when time is short. It fails if the first wave cannot be journalled.
func (w *work) perform(call context.Context, steps []*journal.Step) error {
	ctx, cancel := task.Share(call, sendShare)
	defer cancel()
	for done := 0; done < len(steps); {
		wave, started := w.nextWave(ctx, steps[done:]), time.Now()
		for _, step := range wave {
			step.Outcome = journal.Pending
		}
		if err := w.claim.Save(); err != nil {
			for _, step := range wave {
				step.Outcome, w.replies[step] = journal.NotSent, reply{err: unwritable(err)}
			}
			if done == 0 {
				return unwritable(err)
			}
			return nil
		}
		w.sendWave(ctx, wave)
		w.readBack(call, wave)
		done += len(wave)
		rebind(wave, steps[done:])
		task.SetStatus(call, "Sent %d of %d changes", done, len(steps))
		deadline, bounded := ctx.Deadline()
		if slices.ContainsFunc(wave, w.halts) || bounded && time.Until(deadline) < time.Since(started) {
			break
		}
	}
	return nil
}

// halts reports whether later steps should not be sent. Nothing depends on an address that turns out to be taken.
func (w *work) halts(step *journal.Step) bool {
	return step.Outcome != journal.Applied && (kindOf(step) != estate.Address || !fault.Is(w.replies[step].err, fault.Conflict))
}

// nextWave gives the leading steps that cannot depend on each other.
func (w *work) nextWave(ctx context.Context, steps []*journal.Step) []*journal.Step {
	first, size := steps[0], 1
	if !w.batchBody.IsZero() {
		return steps
	}
	if first.Op == Revoke || kindOf(first) == estate.Group {
		return steps[:1]
	}
	most := roundsPerWave * task.Width(ctx)
	for requests := 1; size < len(steps) && steps[size].Op == first.Op && steps[size].Kind == first.Kind; size++ {
		if !w.sharesRequest(steps[size-1], steps[size]) {
			if requests++; requests > most {
				break
			}
		}
	}
	return steps[:size]
}

func (w *work) sharesRequest(a, b *journal.Step) bool {
	return w.entry.Batch && (!w.batchBody.IsZero() || a.After.String() == b.After.String())
}

func (w *work) sendWave(ctx context.Context, wave []*journal.Step) {
	if wave[0].Op == Revoke {
		w.revoke(ctx, wave[0])
		return
	}
	var requests [][]*journal.Step
	for i, step := range wave {
		if i == 0 || !w.sharesRequest(wave[i-1], step) {
			requests = append(requests, nil)
		}
		requests[len(requests)-1] = append(requests[len(requests)-1], step)
	}
	written, errs := make([][]record.Record, len(requests)), make([]error, len(requests))
	task.Each(len(requests), task.Width(ctx), func(i int) {
		written[i], errs[i] = w.Writer.Write(ctx, w.company, setOf(requests[i][0].Place), w.request(requests[i]))
	})
	for i, steps := range requests {
		for _, step := range steps {
			w.receive(step, written[i], errs[i])
		}
	}
}

// receive leaves a step pending unless the reply proves what came of it.
func (w *work) receive(step *journal.Step, written []record.Record, err error) {
	at := slices.IndexFunc(written, func(r record.Record) bool { return r.ID() == step.ID || step.Op == Create })
	answer := reply{err: err, asked: step.After}
	switch {
	case at >= 0:
		answer.record = written[at]
		markApplied(step, written[at])
	case err == nil:
		answer.err = fault.New(fault.OutcomeUnknown, "Lumics's reply lacks %s.", quote(step.Name))
	case fault.From(err).MayHaveApplied:
	case fault.Is(err, fault.Timeout, fault.NetworkError):
		step.Outcome = journal.NotSent
	default:
		step.Outcome = journal.Refused
	}
	w.replies[step] = answer
}

// markApplied makes the step say what Lumics stored, which is what an undo must compare with.
func markApplied(step *journal.Step, stored record.Record) {
	if step.Outcome = journal.Applied; step.Op == Delete {
		return
	}
	step.ID = stored.ID()
	expected := step.After
	if step.Op == Create {
		expected = expected.With(authoredIn(kindOf(step), expected).Fields()...)
	}
	_, differing := difference(stored, expected)
	for _, field := range differing.Fields() {
		step.After = step.After.With(record.Field{Name: field.Name, Value: orNull(stored.Get(field.Name))})
	}
}

// readBack settles the steps whose reply was lost.
func (w *work) readBack(ctx context.Context, wave []*journal.Step) {
	look := newLookup(w.company)
	var known evidence
	if slices.ContainsFunc(wave, (*journal.Step).InDoubt) {
		others, _ := w.journal.Since(w.entry.ID) // This only rules out records that others made meanwhile.
		known = evidenceOf(w.entry, others)
	}
	for _, step := range wave {
		if step.Outcome == journal.Pending {
			answer := w.replies[step]
			answer.record, answer.readErr = settle(ctx, look, step, known)
			w.replies[step] = answer
		} else if step.Op == Delete && step.Outcome == journal.Applied {
			observeContents(ctx, look, step)
		}
	}
}

// rebind points later steps at the records that were just made in place of deleted ones.
func rebind(done, later []*journal.Step) {
	ids := successors{}
	if ids.learn(done); len(ids) == 0 {
		return
	}
	for _, step := range later {
		step.Place, step.After = ids.place(step.Place), ids.references(kindOf(step), step.After)
	}
}

func (w *work) revoke(ctx context.Context, step *journal.Step) {
	message, err := w.Writer.RevokeTokens(ctx)
	w.replies[step] = reply{record: record.Of(record.Field{Name: "message", Value: message.Get("message")}), err: err}
	switch {
	case err == nil:
		step.Outcome = journal.Applied
	case fault.Is(err, fault.NotApplied):
		step.Outcome = journal.NotApplied
	case fault.From(err).MayHaveApplied:
		step.Outcome = journal.Unknown
	default:
		step.Outcome = journal.Refused
	}
}
