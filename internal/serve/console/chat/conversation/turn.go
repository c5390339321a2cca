package conversation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
)

const (
	maxCallsInRound = 20

	role = `You help a network operator in the Lumics console. Answer from the tools, briefly, in Markdown.
The console shows the user every chart and file in a result, so write no image or download link.
It also shows the plan of every write and waits for the user's click. So when asked for a change, call the tool at once, without a dry run or a question of your own.

`
)

var errRounds = fmt.Errorf("Paused after %d rounds of tool calls without an answer. Let it go on, or ask something narrower.", MaxRounds)

// turn asks the model and runs its calls until it answers. However it ends, every call in the history has its result.
func (c *Conversation) turn(ctx context.Context, model Model) (err error) {
	// A panic here would end the console, and the jobs that it runs.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("The chat hit a bug of its own (%v). Clear the conversation, and please report it.", cause)
		}
	}()
	box, err := c.tools()
	if err != nil {
		return fmt.Errorf("The tools cannot be reached: %w. Clear the conversation, and ask again.", err)
	}
	speaker, err := model.Open(ctx)
	if err != nil {
		return err
	}
	for range MaxRounds {
		reply, err := c.listen(ctx, speaker, provider.Request{Model: model.Name, System: role + box.instructions, Tools: box.listed, Messages: c.history})
		switch {
		case err != nil:
			return err
		case reply.Ending == provider.Refused:
			return errors.New("The provider refused to answer. Put it another way, or choose another model.")
		case strings.TrimSpace(reply.Message.Text) == "" && reply.Message.Calls == nil:
			return errors.New("The model gave no answer. Try again, or choose another model.")
		case reply.Ending == provider.TooLong:
			c.add(Entry{Kind: Notice, Text: "The reply met the model's limit, and is cut short. Ask for the rest, or for less."})
		}
		c.history = append(c.history, reply.Message)
		if reply.Message.Calls == nil {
			return nil
		}
		var results provider.Message
		for i, call := range reply.Message.Calls {
			result := provider.Result{CallID: call.ID, Text: fmt.Sprintf("Not run: the most is %d calls at once.", maxCallsInRound), Failed: true}
			if i < maxCallsInRound {
				result = c.run(ctx, box, call)
			}
			results.Results = append(results.Results, result)
		}
		c.history = append(c.history, results)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return errRounds
}

// listen shows one reply as it comes, and counts its tokens.
func (c *Conversation) listen(ctx context.Context, speaker provider.Provider, request provider.Request) (provider.Reply, error) {
	id := -1
	var text strings.Builder
	reply, err := speaker.Reply(ctx, request, func(piece string) {
		if text.WriteString(piece); id < 0 {
			id = c.add(Entry{Kind: Reply, State: Running})
		}
		c.edit(id, func(e *Entry) { e.Text = text.String() })
	})
	if id >= 0 {
		c.edit(id, func(e *Entry) {
			if e.State = Done; err != nil || reply.Ending != provider.Whole {
				e.State = Stopped
			}
		})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens.Input += reply.Usage.Input
	c.tokens.Output += reply.Usage.Output
	c.uncounted = c.uncounted || reply.Usage == provider.Usage{} && (err == nil || id >= 0 || ctx.Err() != nil)
	return reply, err
}

// run shows one call, and gives the model its text. Charts and files are only for the person.
func (c *Conversation) run(ctx context.Context, box *toolbox, asked provider.Call) provider.Result {
	call, err := readCall(asked)
	id := c.add(Entry{Kind: ToolCall, State: Running, Tool: call.tool, Arguments: asked.Arguments})
	var result *mcp.CallToolResult
	if err == nil {
		result, err = box.run(ctx, call, func(plan Plan) error { return c.await(ctx, id, plan) })
	}
	answer := provider.Result{CallID: asked.ID, Failed: err != nil || result.IsError}
	c.edit(id, func(e *Entry) {
		switch {
		case errors.Is(err, errDeclined):
			e.State, e.Text = Declined, err.Error()
		case errors.Is(err, context.Canceled):
			e.State, e.Text = Stopped, fault.New(fault.Declined, "The user stopped this call, and it changed nothing.").Error()
		case err != nil:
			e.State, e.Text = Failed, err.Error()
		default:
			e.take(result)
		}
		answer.Text = e.Text
	})
	return answer
}

func (e *Entry) take(result *mcp.CallToolResult) {
	if e.State, e.Text = Done, textOf(result); result.IsError {
		e.State = Failed
	}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.ImageContent:
			e.Charts = append(e.Charts, content)
		case *mcp.ResourceLink:
			e.Files = append(e.Files, content)
		}
	}
}

// await shows a plan, and returns nil only once it is approved.
func (c *Conversation) await(ctx context.Context, id int, plan Plan) error {
	decision := make(chan bool, 1)
	plan.Ticket = rand.Text()
	c.edit(id, func(e *Entry) { e.State, e.Plan, c.decision, c.ticket = Waiting, &plan, decision, plan.Ticket })
	defer c.edit(id, func(e *Entry) { e.State, c.decision = Running, nil })
	select {
	case <-ctx.Done():
		return ctx.Err()
	case approved := <-decision:
		if !approved {
			return errDeclined
		}
		return nil
	}
}
