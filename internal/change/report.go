package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// report says what came of the call. A change that was sent, and of which nothing is known to be applied, is an error.
func (w *work) report(ctx context.Context) (Report, error) {
	sent := w.claim != nil
	if sent && !w.entry.Has(journal.Applied) {
		return Report{}, w.failure()
	}
	switch {
	case w.settledBy != "" && w.Op == Undo:
		w.say(caveat.State.About("change", "Nothing was sent: change %s has already undone it.", w.settledBy))
	case w.settledBy != "":
		w.say(caveat.State.About("change", "Nothing was sent: change %s has already done this.", w.settledBy))
	case len(w.entry.Steps) == 0 && w.Op == Undo:
		w.say(caveat.State.About("change", "Nothing was sent: nothing of that change is left to undo."))
	case len(w.entry.Steps) == 0:
		w.say(caveat.State.About("change", "Nothing was sent: the values are already as asked."))
	case w.DryRun:
		w.say(caveat.State.About("dry run", "Dry run: nothing was sent."))
	default:
		w.noteOutcomes()
	}
	for _, consequence := range w.consequences {
		w.say(caveat.Consequence.About("change", "%s", consequence))
	}
	report := Report{ChangeID: cmp.Or(w.entry.ID, w.settledBy), Many: w.Batch || w.Op == Undo || w.Op == Allocate}
	switch w.Op {
	case Revoke:
		report.Summary = "Dry run: would revoke every token of this user"
		if report.Records = []record.Record{w.replies[w.entry.Steps[0]].record.With(record.Set("revoked", sent))}; sent {
			report.Summary = "Revoked every token of this user, this server's included"
		}
	case Allocate:
		report.Summary, report.Records = w.allocation()
		report.Columns = []string{"id", "ipAddress", "state", "name", "description"}
	default:
		names := w.names(ctx)
		for _, step := range slices.Concat(w.entry.Steps, w.idle) {
			report.Records = append(report.Records, w.row(step, names(step)))
		}
		report.Summary = w.headline()
	}
	return report, nil
}

func (w *work) headline() string {
	steps := slices.Concat(w.entry.Steps, w.idle)
	done := len(filter(w.entry.Steps, func(s *journal.Step) bool { return w.DryRun || s.Outcome == journal.Applied }))
	if w.Op == Undo {
		subject := "change " + w.entry.Undoes
		switch {
		case done == 0:
			return "Nothing to undo of " + subject
		case w.DryRun:
			return fmt.Sprintf("Dry run: would undo %s in %s", subject, words.Count(done, "step"))
		case done < len(w.entry.Steps):
			return fmt.Sprintf("undid a part of %s: %d of %s", subject, done, words.Count(len(w.entry.Steps), "step"))
		}
		return "undid " + subject
	}
	subject := w.Set.Kind.Noun + " " + steps[0].Name
	if w.Batch {
		subject = fmt.Sprintf("%d of %s", done, words.Count(len(steps), w.Set.Kind.Noun))
	}
	verb := map[journal.Op]string{Create: "create", Update: "update", Discovery: "update", Delete: "delete"}[w.Op]
	switch {
	case w.settledBy != "":
		return "already created " + subject
	case done == 0 && !w.Batch:
		return "No change to " + subject
	case w.DryRun:
		return "Dry run: would " + verb + " " + subject
	}
	return verb + "d " + subject
}

func (w *work) allocation() (summary string, rows []record.Record) {
	steps, verb := reserved(w.entry.Steps), "reserved"
	if w.DryRun {
		steps, verb = w.entry.Steps, "Dry run: would reserve"
	}
	for _, step := range steps {
		row := step.After
		if step.ID != "" {
			row = record.Of(record.Set("id", step.ID)).With(row.Fields()...)
		}
		rows = append(rows, row)
	}
	for _, step := range filter(w.entry.Steps, func(s *journal.Step) bool { return s.Op == Delete }) {
		if step.Outcome == journal.Applied {
			w.say(caveat.State.About(step.Name, "Someone elsewhere took %s at the same moment, so ours was given up.", step.Name))
		} else {
			w.say(caveat.Unapplied.About(step.Name, "Do not use %s: someone elsewhere took it at the same moment, and our record %s could not be removed.", step.Name, step.ID))
		}
	}
	if len(steps) < w.Count {
		w.say(caveat.Unapplied.About("addresses", "Only %d of the %d are reserved: %s. Ask for the rest, or undo this change to release them.", len(steps), w.Count, cmp.Or(namesOf(steps, len(steps)), "none")))
	}
	return fmt.Sprintf("%s %s in %s", verb, words.Count(len(steps), "address"), estate.Subnet.Label(w.Set.Subnet)), rows
}

// row is a step as a result gives it.
func (w *work) row(step *journal.Step, names estate.Names) (row record.Record) {
	switch stored := w.replies[step].record; {
	case step.Op == Update || step.Op == Discovery:
		name := step.Name
		if step.Outcome == journal.Applied {
			name = kindOf(step).Label(w.current[step.ID].With(step.After.Fields()...))
		}
		row = record.Of(record.Set("id", step.ID), record.Set("name", name), record.Set("changes", w.changesOf(step, names)))
	case w.Op == Undo:
		row = record.From(struct {
			ID       string `json:"id,omitempty"`
			Name     string `json:"name"`
			Replaces string `json:"replaces,omitempty"`
		}{step.ID, step.Name, step.Replaces})
	case step.Op == Delete:
		return names.Add(step.Before)
	case stored.IsZero():
		return names.Add(step.After)
	default:
		return names.Add(stored)
	}
	if w.Op == Undo {
		row = row.With(record.Set("op", step.Op), record.Set("kind", kindOf(step).Noun))
	}
	if (w.Batch || w.Op == Undo) && w.claim != nil {
		if row = row.With(record.Set("outcome", step.Outcome)); slices.Contains(w.idle, step) {
			row = row.With(record.Set("outcome", "unchanged"))
		}
	}
	return row
}

// changesOf gives the fields that an update changed, or would.
func (w *work) changesOf(step *journal.Step, names estate.Names) []record.Record {
	changes := []record.Record{}
	if w.claim != nil && step.Outcome != journal.Applied {
		return changes
	}
	for _, field := range step.After.Fields() {
		from := step.Before.Get(field.Name)
		if asked := w.replies[step].asked.Get(field.Name); asked.Exists() && !same(asked, field.Value) {
			w.say(caveat.Unapplied.About(step.Name, "For %s of %s, Lumics's reply shows %s, not the %s asked for.", field.Name, step.Name, words.Clip(field.Value.Raw, 80), words.Clip(asked.Raw, 80)))
		}
		if w.claim != nil && same(from, field.Value) {
			continue
		}
		change := record.Of(record.Set("field", field.Name), record.Field{Name: "from", Value: from}, record.Field{Name: "to", Value: field.Value})
		for _, side := range []string{"from", "to"} {
			if name := names.Of(change.Ref(side)); name != "" {
				change = change.With(record.Set(side+"Name", name))
			}
		}
		changes = append(changes, change)
	}
	return changes
}
