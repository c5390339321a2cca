package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const progressEvery = time.Second

func (s service) call(ctx context.Context, tool tools.Tool, request *mcp.CallToolRequest) *mcp.CallToolResult {
	ctx, status := task.WithStatus(ctx, "Waiting for Lumics")
	defer reportProgress(ctx, request, status)()
	return resultOf(s.invoker.Invoke(ctx, tools.Call{
		Tool: tool, Arguments: request.Params.Arguments, CanAsk: canAsk(request), Ticket: request.Params.RequestState, Answer: answerOf(request),
	}))
}

func resultOf(reply tools.Reply) *mcp.CallToolResult {
	if reply.Question != nil {
		return asking(reply.Question)
	}
	result := &mcp.CallToolResult{IsError: reply.Failure != "", Content: []mcp.Content{&mcp.TextContent{Text: reply.Text}}}
	if reply.PNG != nil {
		result.Content = append(result.Content, &mcp.ImageContent{Data: reply.PNG, MIMEType: "image/png"})
		result.Meta = mcp.Meta{chart.ViewKey: reply.View}
	}
	return result
}

func (s service) failure(err error) *mcp.CallToolResult { return resultOf(s.invoker.Fail(err)) }

// reportProgress tells a client that asked that the call is alive, until the returned function is called.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest, status func() string) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		ticker := time.NewTicker(progressEvery)
		defer ticker.Stop()
		for seconds := 1; ; seconds++ {
			select {
			case <-done:
				return
			case <-ticker.C:
				message := fmt.Sprintf("%s (%d s)", status(), seconds)
				// A client that has gone cancels the call; a lost notice changes nothing.
				_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(seconds), Message: message})
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}
