package change

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// stepsInFull is how many steps a question spells out; of the rest it names up to stepsByName.
	stepsInFull = 12
	stepsByName = 200
)

// Question is a plan as a person is asked to approve it.
type Question struct {
	Text string
	// Digest changes with the plan, its author, and any field of its targets.
	Digest string
}

func (w *work) question(ctx context.Context) Question {
	company := "company " + w.entry.Company
	if user, err := w.Estate.User(ctx); err == nil && user.Ref("company") == w.entry.Company {
		company = cmp.Or(user.Text("company.name"), company)
	}
	lines := []string{fmt.Sprintf("Make this change in Lumics (%s, as %s)?", company, w.entry.User), ""}
	if w.entry.Undoes != "" {
		lines[0] = fmt.Sprintf("Undo change %s in Lumics (%s, as %s)?", w.entry.Undoes, company, w.entry.User)
	}
	names := w.names(ctx)
	var rest []string
	for i, step := range w.entry.Steps {
		if i < stepsInFull {
			lines = append(lines, "- "+describe(step, names(step))+w.particulars(step))
		} else {
			rest = append(rest, quote(step.Name))
		}
	}
	if rest != nil {
		lines = append(lines, fmt.Sprintf("- and %d more: %s", len(rest), words.Some(rest, stepsByName)))
	}
	if w.consequences != nil {
		lines = append(append(lines, ""), w.consequences...)
	}
	return Question{strings.Join(lines, "\n"), digestOf(w.entry, w.current, w.consequences)}
}

// particulars tell a record that is to be deleted from another of its name.
func (w *work) particulars(step *journal.Step) string {
	if step.Op != Delete {
		return ""
	}
	var details []string
	for _, field := range []string{"name", "ipAddress", "location", "vrf", "description"} {
		if text := step.Before.Text(field); text != "" && text != step.Name {
			details = append(details, field+" "+quote(text))
		}
	}
	return " (" + strings.Join(append(details, "id "+step.ID), ", ") + ")"
}

// describe is a step in one line.
func describe(step *journal.Step, names estate.Names) string {
	if step.Op == Revoke {
		return "revoke every token of this user"
	}
	subject := kindOf(step).Noun + " " + quote(step.Name)
	if step.Op == Create || step.Op == Delete {
		return string(step.Op) + " " + subject
	}
	show := func(value record.Value) string {
		if name := names.Of(record.IDOf(value)); name != "" {
			return quote(name)
		}
		if blank(value) {
			return "empty"
		}
		return words.Clip(record.JSON(value.Value()), 100)
	}
	before, _ := journal.WithoutSecrets(step.Before)
	after, _ := journal.WithoutSecrets(step.After)
	var changes []string
	for _, field := range after.Fields() {
		if step.Op == Update && same(before.Get(field.Name), field.Value) && step.Outcome == journal.NotSent {
			changes = append(changes, field.Name+" to the restored record")
		} else {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", field.Name, show(before.Get(field.Name)), show(field.Value)))
		}
	}
	return "update " + subject + ": " + strings.Join(changes, ", ")
}

// names returns a function that gives the names of what a step's record refers to.
func (w *work) names(ctx context.Context) func(*journal.Step) estate.Names {
	byKind := map[string]estate.Names{"": {}}
	return func(step *journal.Step) estate.Names {
		if _, read := byKind[step.Kind]; !read {
			byKind[step.Kind] = w.company.Names(ctx, setOf(step.Place))()
		}
		return byKind[step.Kind]
	}
}
