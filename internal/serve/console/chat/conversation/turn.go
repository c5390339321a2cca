package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/mcpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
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
	speaker, err := model.Open(ctx)
	if err != nil {
		return err
	}
	for range MaxRounds {
		reply, err := c.listen(ctx, speaker, provider.Request{Model: model.Name, System: role + mcpserver.Instructions(config.Lean), Tools: c.tools.listed, Messages: c.history})
		switch {
		case err != nil:
			return err
		case reply.Ending == provider.Refused:
			return errors.New("The provider refused to answer. Put it another way, or choose another model.")
		case strings.TrimSpace(withoutThinking(reply.Message.Text)) == "" && reply.Message.Calls == nil:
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
				result = c.run(ctx, call)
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
		text.WriteString(piece)
		if shown := withoutThinking(text.String()); id >= 0 {
			c.edit(id, func(e *Entry) { e.Text = shown })
		} else if shown != "" {
			id = c.add(Entry{Kind: Reply, State: Running, Text: shown})
		}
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
	c.uncounted = c.uncounted || reply.Usage == provider.Usage{} && (err == nil || text.Len() > 0 || ctx.Err() != nil)
	return reply, err
}

// run shows one call, and gives the model its text. Charts and files are only for the person.
func (c *Conversation) run(ctx context.Context, asked provider.Call) provider.Result {
	call, unreadable := readCall(asked)
	id := c.add(Entry{Kind: ToolCall, State: Running, Tool: call.tool, Arguments: asked.Arguments, Writes: call.writes, Company: call.arguments.text("companyId")})
	var reply tools.Reply
	stopped := ctx.Err()
	switch {
	case stopped != nil:
	case unreadable != nil:
		reply = c.tools.invoker.Fail(unreadable)
	case call.writes:
		reply, stopped = c.write(ctx, id, call)
	default:
		reply, stopped = c.tools.read(ctx, call), ctx.Err()
	}
	if stopped != nil {
		reply = c.tools.invoker.Fail(fault.New(fault.Declined, "The user stopped this call, and it changed nothing."))
	}
	c.edit(id, func(e *Entry) {
		if e.take(reply); stopped != nil {
			e.State = Stopped
		}
	})
	return provider.Result{CallID: asked.ID, Text: reply.Text, Failed: reply.Failure != ""}
}

func (e *Entry) take(reply tools.Reply) {
	e.State, e.Text, e.Brief, e.Chart, e.File = stateOf(reply.Failure, e.Writes), reply.Text, reply.Brief, reply.PNG, reply.File
	if doc := reply.Document; doc != nil {
		e.Caveats, e.ChangeID = doc.Caveats, doc.ChangeID
	} else if reply.Remedy.Action == remedy.LookAgain {
		e.ChangeID = reply.Remedy.Subject
	}
}

func stateOf(failure fault.Code, writes bool) State {
	switch failure {
	case "":
		return Done
	case fault.Declined:
		return Declined
	case fault.OutcomeUnknown:
		return Unknown
	case fault.NotApplied:
		return NotApplied
	case fault.ServerError, fault.Timeout, fault.NetworkError, fault.InvalidResponse, fault.NotConfigured:
		return Failed
	}
	if writes {
		return Refused
	}
	return Failed
}
