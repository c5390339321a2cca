package conversation

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

var errDeclined = fault.New(fault.Declined, "The user did not approve the change, so nothing was sent. Do not try again unless they ask.")

func (b *toolbox) preview(ctx context.Context, c call) (*mcp.CallToolResult, error) {
	return b.session.CallTool(ctx, &mcp.CallToolParams{Name: runWrite, Arguments: runArguments{Tool: c.tool, Arguments: c.arguments, DryRun: true}})
}

// write sends a change once a person has approved its dry run, and a second dry run has shown the same.
// The server asks about only some writes, so its question cannot stand in for this.
func (b *toolbox) write(ctx context.Context, c call, approve func(Plan) error) (*mcp.CallToolResult, error) {
	var approved string
	var planned time.Time
	for {
		started := time.Now()
		result, err := b.preview(ctx, c)
		if err != nil || result.IsError {
			return result, err
		}
		text := textOf(result)
		if approved != "" && samePlan(approved, text, time.Since(planned)) {
			return b.send(ctx, c, approve)
		}
		if err := approve(Plan{Text: text, Preview: true, Changed: approved != ""}); err != nil {
			return nil, err
		}
		approved, planned = text, started
	}
}

// send answers the server's first question with the approval just given. It asks again only if the plan has changed.
func (b *toolbox) send(ctx context.Context, c call, approve func(Plan) error) (*mcp.CallToolResult, error) {
	params := mcp.CallToolParams{Name: runWrite, Arguments: runArguments{Tool: c.tool, Arguments: c.arguments, Confirm: true}}
	for again := false; ctx.Err() == nil; again = true {
		// A write that is cut off has an unknown outcome. The server's own deadline still holds.
		result, err := b.session.CallTool(context.WithoutCancel(ctx), new(params))
		if err != nil || !result.NeedsInput() {
			return result, err
		}
		params.RequestState, params.InputResponses = result.RequestState, mcp.InputResponseMap{}
		for key, request := range result.InputRequests {
			question, isForm := request.(*mcp.ElicitParams)
			if !isForm {
				return nil, fault.New(fault.ServerError, "The server asked something that the console cannot show, so nothing was sent.")
			}
			if again {
				if err := approve(Plan{Text: question.Message, Changed: true}); err != nil {
					return nil, err
				}
			}
			params.InputResponses[key] = &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}
		}
	}
	return nil, ctx.Err()
}

var stamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z`)

// samePlan lets times move on by as long as the person took, or a plan for "in two hours" could never be approved.
func samePlan(before, after string, waited time.Duration) bool {
	return slices.Equal(stamp.Split(before, -1), stamp.Split(after, -1)) &&
		slices.EqualFunc(stamp.FindAllString(before, -1), stamp.FindAllString(after, -1), func(before, after string) bool {
			from, badFrom := time.Parse(time.RFC3339, before)
			to, badTo := time.Parse(time.RFC3339, after)
			return before == after || badFrom == nil && badTo == nil && to.After(from) && to.Sub(from) <= waited+time.Second
		})
}
