package watch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
)

// Pass is a Fill within the background limits.
type Pass struct {
	// Full lifts the limits, and makes the pass even if none is due.
	Full bool
	// Longest, unless 0, is when to leave the rest to the next pass.
	Longest time.Duration
	// Progress is told how far the pass is, a few times a second, on Run's goroutine.
	Progress func(Passed)
}

// Passed is what a pass has done.
type Passed struct {
	Asked, Questions, Requests int
	Bytes                      int64
	// Partial means that Lumics did not give all that the questions need.
	Partial bool
	// NotBefore is set if no pass was due.
	NotBefore time.Time
}

// Run makes the pass, if one is due. Its error may be one of pace's causes.
func (p Pass) Run(ctx context.Context, cfg config.Config, records *estate.Estate) (passed Passed, _ error) {
	company, err := records.Company(ctx, "")
	if err != nil {
		return passed, err
	}
	limits := limitsOf(cfg, records)
	if err := store.Writable(limits.Folder); err != nil {
		return passed, fmt.Errorf("no samples can be kept, so make room or allow writing there: %w", err)
	}
	if limits.Longest = p.Longest; p.Full {
		limits.Lifted, limits.Longest, limits.Width = true, 0, cfg.MaxConcurrency
	}
	ctx, pacer, err := pace.Begin(task.Begin(ctx), limits)
	if err != nil {
		return passed, err
	}
	defer pacer.End()
	tenant := fmt.Sprintf("%.8x", sha256.Sum256([]byte(cfg.Profile+" "+cfg.BaseURL+" "+company.ID())))
	if next := pacer.NextPass(tenant); next.After(records.Now()) {
		return Passed{NotBefore: next}, nil
	}
	ctx, caveats := caveat.Collect(ctx)
	steps := make(chan [2]int)
	wait := task.Start(func() (struct{}, error) {
		defer close(steps)
		return struct{}{}, Fill(ctx, company, func(done, total int) { steps <- [2]int{done, total} })
	})
	for going := true; going; {
		select {
		case step, more := <-steps:
			if going = more; more {
				passed.Asked, passed.Questions = step[0], step[1]
			}
		case <-time.After(250 * time.Millisecond):
		}
		if passed.Requests, passed.Bytes = pacer.Read(); passed.Questions > 0 {
			p.Progress(passed)
		}
	}
	_, err = wait()
	// One that Lumics failed counts as made, or every sync would repeat it.
	pacer.NotePass(tenant, ctx.Err() == nil)
	passed.Partial = slices.ContainsFunc(caveats(), func(c caveat.Caveat) bool { return c.Code == caveat.Unread })
	return passed, cmp.Or(context.Cause(ctx), err)
}
