package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

// Env is what one call may use.
type Env struct {
	Config  config.Config
	Estate  *estate.Estate
	Changes change.Pipeline
	// Approve has the person approve a Destructive or Admin call's plan.
	Approve func(change.Question) error
}

// Run carries out a call.
func (t Tool) Run(ctx context.Context, env Env, arguments []byte) (render.Result, error) {
	ctx, collected := caveat.Collect(task.WithWidth(ctx, env.Config.MaxConcurrency))
	result, err := t.run(ctx, env, arguments)
	if err != nil {
		if failure, known := errors.AsType[*fault.Error](err); known && failure.Remedy.Action != remedy.None {
			err = failure.Adding("%s", advise(failure.Remedy))
		}
		return result, err
	}
	for _, c := range collected() {
		result.Notes = append(result.Notes, strings.TrimSpace(c.Text+" "+advise(c.Remedy)))
		result.Incomplete = result.Incomplete || c.Code.Incomplete()
	}
	return result, nil
}
