package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const (
	progressEvery = time.Second
	// statusWait keeps a silent keyring from holding up a result that needed no credential.
	statusWait = 100 * time.Millisecond
	demoNote   = "Demo data, from a simulated tenant."
)

func (s service) call(ctx context.Context, tool tools.Tool, request *mcp.CallToolRequest) *mcp.CallToolResult {
	cfg, started := s.env.Config, time.Now()
	ctx, cancel := context.WithTimeout(ctx, cfg.CallTimeout)
	defer cancel()
	ctx, status := task.WithStatus(ctx, "Waiting for Lumics")
	defer reportProgress(ctx, request, status)()

	if refusesPlan(request) {
		s.approvals.redeem(request.Params.RequestState, "")
		return s.failure(fault.New(fault.Declined, "The user did not approve the change, so nothing was sent. Do not try again unless they ask."))
	}
	env := s.env
	env.Approve = s.approver(request)
	result, err := tool.Run(ctx, env, request.Params.Arguments)
	if ask, needed := errors.AsType[*inputNeeded](err); needed {
		return ask.result
	}
	if err != nil {
		s.log.Debug("call", "tool", tool.Name, "outcome", fault.From(err).Code, "took", time.Since(started))
		return s.failure(err)
	}
	glance, stop := context.WithTimeout(ctx, statusWait)
	defer stop()
	if warning := s.env.Estate.Credential(glance).Warning; warning != "" {
		result.Notes = append(result.Notes, warning)
	}
	if s.env.Estate.Simulated() {
		result.Notes = append(result.Notes, demoNote)
	}
	text := credential.Redact(result.Text(cfg.OutputFormat, cfg.MaxOutputChars), cfg.Token)
	s.log.Debug("call", "tool", tool.Name, "outcome", "ok", "took", time.Since(started), "chars", len(text))
	reply := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	if charted, hasChart := result.Body.(render.Charted); hasChart {
		reply.Content = append(reply.Content, &mcp.ImageContent{Data: charted.PNG, MIMEType: "image/png"})
		reply.Meta = mcp.Meta{chart.ViewKey: charted.View}
	}
	return reply
}

func (s service) failure(err error) *mcp.CallToolResult {
	text := credential.Redact(render.Error(err, s.env.Config.MaxOutputChars), s.env.Config.Token)
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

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
