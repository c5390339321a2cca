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

// Pass asks the usual questions of some companies, within the background limits.
type Pass struct {
	// Overview asks how a company is now.
	Overview Ask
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
func (p Pass) Run(ctx context.Context, cfg config.Config, records *estate.Estate, companies []*estate.Company) (passed Passed, _ error) {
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
	turns, next := p.due(pacer, cfg, companies, records.Now())
	if turns == nil {
		return Passed{NotBefore: next}, nil
	}
	for _, t := range turns {
		passed.Questions += len(t.questions)
	}
	var partial bool
	steps := make(chan struct{})
	wait := task.Start(func() (_ struct{}, failure error) {
		defer close(steps)
		for _, t := range turns {
			// Each has caveats of its own, since one company's bear on nothing in another.
			own, caveats := caveat.Collect(ctx)
			for i := 0; i < len(t.questions) && ctx.Err() == nil; i++ {
				if failure = cmp.Or(failure, t.questions[i](own, t.company)); ctx.Err() == nil {
					steps <- struct{}{}
				}
			}
			// One that Lumics failed counts as made, or every sync would repeat it.
			pacer.NotePass(t.key, ctx.Err() == nil)
			if partial = partial || slices.ContainsFunc(caveats(), func(c caveat.Caveat) bool { return c.Code == caveat.Unread }); ctx.Err() != nil {
				break
			}
		}
		return struct{}{}, failure
	})
	for going := true; going; {
		select {
		case _, more := <-steps:
			if going = more; more {
				passed.Asked++
			}
		case <-time.After(250 * time.Millisecond):
		}
		passed.Requests, passed.Bytes = pacer.Read()
		p.Progress(passed)
	}
	_, err = wait()
	passed.Partial = partial
	return passed, cmp.Or(context.Cause(ctx), err)
}

// turn is some of one company's questions, which are due together.
type turn struct {
	company   *estate.Company
	key       string
	questions []Ask
}

// due has every company's overview before any longer question, and within each first the company that has waited longest.
// A pass that is cut short so goes on with the next company, and none starves. With nothing due, it says when something is.
func (p Pass) due(pacer *pace.Pacer, cfg config.Config, companies []*estate.Company, now time.Time) (all []turn, next time.Time) {
	for round, questions := range [][]Ask{{p.Overview}, aboutThePast()} {
		var turns []turn
		for _, company := range companies {
			key := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, cfg.Profile, cfg.BaseURL, company.ID(), round)))
			if at := pacer.NextPass(key); !at.After(now) {
				turns = append(turns, turn{company, key, questions})
			} else if next.IsZero() || at.Before(next) {
				next = at
			}
		}
		slices.SortStableFunc(turns, func(a, b turn) int { return pacer.LastPass(a.key).Compare(pacer.LastPass(b.key)) })
		all = append(all, turns...)
	}
	return all, next
}
