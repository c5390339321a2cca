// Package gather makes several reads for one answer, and reports which of them the answer rests on.
package gather

import (
	"cmp"
	"context"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

// Options bound a gathering. The zero value reads every item that time allows.
type Options struct {
	// Most is how many items are read, from the first.
	Most int
	// GiveUpAfter is how many failures, with no success, show that the rest would fail too.
	GiveUpAfter int
	// Enough ends the gathering once it returns true. It is called after each read, never concurrently.
	Enough func() bool
	// Progress is a status with two %d: how many items are done, and how many there are.
	Progress string
}

// Result is what came of one item: a value, a failure, or neither if it was left unread.
type Result[I, V any] struct {
	Item    I
	Value   V
	Err     error
	Covered bool
}

// Report has a result for every item, in their order.
type Report[I, V any] []Result[I, V]

// Each reads the items, task.Width at a time. It stops a little before the call's
// deadline, so that a partial answer can be given. A read that this cuts short is unread, not failed.
func Each[I, V any](call context.Context, items []I, options Options, read func(context.Context, I) (V, error)) Report[I, V] {
	ctx, stop := task.BeforeDeadline(call)
	defer stop()
	report := make(Report[I, V], len(items))
	for i, item := range items {
		report[i].Item = item
	}
	var mu sync.Mutex
	var covered, failed int
	task.Each(min(len(items), cmp.Or(options.Most, len(items))), task.Width(ctx), func(i int) {
		if ctx.Err() != nil {
			return
		}
		value, err := read(ctx, items[i])
		mu.Lock()
		defer mu.Unlock()
		switch {
		case err == nil:
			report[i].Value, report[i].Covered = value, true
			covered++
		case ctx.Err() == nil:
			report[i].Err = err
			failed++
		}
		if options.Progress != "" {
			task.SetStatus(ctx, options.Progress, covered+failed, len(items))
		}
		hopeless := covered == 0 && options.GiveUpAfter > 0 && failed >= options.GiveUpAfter
		if hopeless || options.Enough != nil && options.Enough() {
			stop()
		}
	})
	return report
}

// Why gives the reason that an item was not covered, or nil.
func (r Result[I, V]) Why() error {
	if r.Covered {
		return nil
	}
	return cmp.Or(r.Err, context.DeadlineExceeded)
}

// Values returns those of the covered items.
func (r Report[I, V]) Values() (values []V) {
	for _, result := range r {
		if result.Covered {
			values = append(values, result.Value)
		}
	}
	return values
}

// Missed returns the results that are not covered, the failures first.
func (r Report[I, V]) Missed() Report[I, V] {
	var failed, unread Report[I, V]
	for _, result := range r {
		if result.Err != nil {
			failed = append(failed, result)
		} else if !result.Covered {
			unread = append(unread, result)
		}
	}
	return append(failed, unread...)
}

// Part starts one read of a composite answer. If it fails, waiting for it
// marks the answer incomplete and names what is missing.
func Part[V any](ctx context.Context, what string, read func() (V, error)) (wait func() (V, error)) {
	started := task.Start(read)
	return func() (V, error) {
		value, err := started()
		if err != nil {
			caveat.Add(ctx, caveat.Unread.Of(what, note.Missing{What: what, Why: fault.From(err)}).Because(err))
		}
		return value, err
	}
}
