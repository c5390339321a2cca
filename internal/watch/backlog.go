package watch

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// longestRead bounds the reading for one question, and the wait for another process before it.
	longestRead = 3 * time.Hour
	mostQueued  = 8
)

// Backlog goes on, one at a time, with the questions that a deadline cut short. It is safe for concurrent use.
type Backlog struct {
	limits pace.Limits
	log    *slog.Logger
	ctx    context.Context
	stop   context.CancelFunc
	work   task.Crew

	mu     sync.Mutex
	queued map[any]bool
	// last is closed when the last question in the queue is done.
	last chan struct{}
}

// NewBacklog returns nil if the settings keep no samples, or allow no background reads.
func NewBacklog(cfg config.Config, records *estate.Estate, log *slog.Logger) *Backlog {
	if !records.KeepsSamples() || cfg.BackgroundMB == 0 {
		return nil
	}
	b := &Backlog{limits: limitsOf(cfg, records), log: log, queued: map[any]bool{}, last: make(chan struct{})}
	b.limits.Longest = longestRead
	b.ctx, b.stop = context.WithCancel(context.Background())
	close(b.last)
	return b
}

// Add queues a question, unless one with the same key is queued or being read. It reports whether reading goes on.
func (b *Backlog) Add(key any, ask func(context.Context) error) bool {
	if b.limits.Spent() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queued[key] || len(b.queued) == mostQueued || b.ctx.Err() != nil {
		return b.queued[key]
	}
	before, done := b.last, make(chan struct{})
	b.queued[key], b.last = true, done
	return b.work.Go(func() {
		defer close(done)
		<-before
		err := b.read(ask)
		b.mu.Lock()
		delete(b.queued, key)
		b.mu.Unlock()
		if err == nil {
			b.log.Debug("background reading is done")
		} else if b.ctx.Err() == nil {
			b.log.Info("background reading stopped", "cause", err)
		}
	})
}

func (b *Backlog) read(ask func(context.Context) error) error {
	defer func() {
		if cause := recover(); cause != nil {
			b.log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	ctx, pacer, err := pace.Begin(b.ctx, b.limits)
	// The caller was told that reading goes on, so this waits its turn.
	for began := time.Now(); errors.Is(err, pace.ErrElsewhere) && time.Since(began) < longestRead; {
		ctx, pacer, err = pace.Begin(b.ctx, b.limits)
	}
	if err != nil {
		return err
	}
	defer pacer.End()
	if err = ask(task.Begin(ctx)); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Close stops the reading, and waits for it. A nil Backlog has none.
func (b *Backlog) Close() {
	if b == nil {
		return
	}
	b.stop()
	b.work.Close()
}
