package conversation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/write"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// errStopped is the cause of a turn that the person stopped. One that is only closed leaves its job running.
var errStopped = errors.New("stopped")

// write makes the change of an entry, once the person has approved its plan. With an error, nothing was sent.
func (c *Conversation) write(ctx context.Context, id int, asked call) (tools.Reply, error) {
	tool, _ := tools.Named(asked.tool)
	w := write.Write{Invoker: c.tools.invoker, Tool: tool, Arguments: asked.arguments}
	if asked.previews {
		return w.Preview(ctx), ctx.Err()
	}
	proposal, reply := w.Propose(ctx)
	for proposal != nil && !changesNothing(tool, proposal) {
		approved, err := c.await(ctx, id, proposal)
		if err != nil {
			return tools.Reply{}, err
		} else if !approved {
			return w.Decline(ctx, proposal.Ticket()), nil
		}
		if proposal, reply = c.send(ctx, id, w, proposal.Ticket()); proposal == nil {
			return reply, nil
		}
	}
	return reply, ctx.Err()
}

// changesNothing is true of a proposal that leaves nothing to approve. Without a record to change,
// a call may still keep a note, stop a job or, as an undo that was not made before, call off a job or a window.
func changesNothing(tool tools.Tool, proposal *write.Proposal) bool {
	switch {
	case proposal.Question != nil || tool.Class == tools.Local || tool.Name == "control_job":
		return false
	case tool.Name == "undo_change":
		return proposal.Preview.ChangeID != ""
	}
	return true
}

// send never cuts a write off, since its outcome would then be unknown. Stop stops its job between two steps.
func (c *Conversation) send(turn context.Context, id int, w write.Write, ticket string) (*write.Proposal, tools.Reply) {
	lasting := context.WithoutCancel(turn)
	waiting, stopWaiting := context.WithCancel(lasting)
	defer stopWaiting()
	proposal, reply := w.Approve(waiting, ticket, func(done, total int) {
		if shown, _ := c.Entry(id); shown.Done != done || shown.Steps != total {
			c.edit(id, func(e *Entry) { e.Done, e.Steps = done, total })
		}
		if errors.Is(context.Cause(turn), errStopped) {
			stopWaiting()
		}
	})
	if waiting.Err() == nil || reply.Document == nil {
		return proposal, reply
	}
	changeID := reply.Document.ChangeID
	job, err := c.tools.env.Changes.Stop(lasting, changeID)
	if err != nil {
		return nil, c.tools.invoker.Fail(fault.New(fault.ServerError, "Change %s could not be stopped, and may still be running: %v", changeID, err))
	}
	brief := fmt.Sprintf("job %s: %d of %d steps tried", job.State, job.Done, job.Steps)
	text := brief + "; changeId: " + changeID + "\nnote: The user pressed Stop. Do not go on with it unless they ask."
	return nil, tools.Reply{Text: text, Brief: brief, Document: &document.Document{ChangeID: changeID}}
}

// await shows a plan, and waits for the click.
func (c *Conversation) await(ctx context.Context, id int, proposal *write.Proposal) (approved bool, _ error) {
	decision, plan := make(chan bool, 1), &Plan{proposal, rand.Text()}
	c.edit(id, func(e *Entry) { e.State, e.Plan, c.decision, c.ticket = Waiting, plan, decision, plan.Ticket })
	defer c.edit(id, func(e *Entry) { e.State, e.Plan, c.decision = Running, nil, nil })
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case approved := <-decision:
		return approved, ctx.Err()
	}
}
