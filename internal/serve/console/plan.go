package console

import (
	"html/template"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/write"
)

type planView struct {
	change.Shown
	// Asks is the question, which names the company and the user.
	Asks, Button string
	Again        bool
	Grid         grid
	Notes        notes
}

// Plan lays all of a proposal out, as the content of a form that sends approve=yes or no. button is for one that destroys nothing.
func Plan(proposal *write.Proposal, button string) (template.HTML, error) {
	return planFor(nowhere, proposal, button)
}

func planFor(v *viewer, proposal *write.Proposal, button string) (template.HTML, error) {
	view := planView{Asks: proposal.Preview.Summary, Button: button, Again: proposal.Again, Notes: notesOf(proposal.Preview)}
	if question := proposal.Question; question != nil {
		view.Shown = question.Plan
		view.Asks, _, _ = strings.Cut(question.Text, "\n")
	}
	var rows []record.Record
	for _, step := range view.Steps {
		rows = append(rows, record.From(step))
	}
	view.Grid = gridOf(rows, strings.Fields("op kind name detail"), byID)
	return renderFor(v, "plan", view)
}
