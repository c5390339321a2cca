package task

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

type statusKey struct{}

// WithStatus lets the work under ctx say how far it is, and returns a function that reads its last words.
func WithStatus(ctx context.Context, initial string) (context.Context, func() string) {
	status := new(atomic.Pointer[string])
	status.Store(&initial)
	return context.WithValue(ctx, statusKey{}, status), func() string { return *status.Load() }
}

// SetStatus says how far the work is, if anyone listens.
func SetStatus(ctx context.Context, format string, args ...any) {
	if status, listening := ctx.Value(statusKey{}).(*atomic.Pointer[string]); listening {
		status.Store(new(fmt.Sprintf(format, args...)))
	}
}

type widthKey struct{}

// WithWidth says how many requests the work under ctx may have in flight at once.
func WithWidth(ctx context.Context, width int) context.Context {
	return context.WithValue(ctx, widthKey{}, width)
}

// Width is what WithWidth set, or 1.
func Width(ctx context.Context) int {
	width, _ := ctx.Value(widthKey{}).(int)
	return max(width, 1)
}

// Share returns a context that ends after a part of the time that ctx has left.
func Share(ctx context.Context, part float64) (context.Context, context.CancelFunc) {
	deadline, bounded := ctx.Deadline()
	if !bounded {
		return context.WithCancel(ctx)
	}
	share, cancel := context.WithTimeout(ctx, time.Duration(float64(time.Until(deadline))*part))
	return share, func() {
		if ranOut, watched := ctx.Value(ranOutKey{}).(*atomic.Bool); watched && errors.Is(share.Err(), context.DeadlineExceeded) {
			ranOut.Store(true)
		}
		cancel()
	}
}

type ranOutKey struct{}

// WatchTime returns a function that reports whether ctx, or a Share of it that has been stopped, ran out of time.
func WatchTime(ctx context.Context) (_ context.Context, ranOut func() bool) {
	some := new(atomic.Bool)
	return context.WithValue(ctx, ranOutKey{}, some), func() bool { return some.Load() || errors.Is(ctx.Err(), context.DeadlineExceeded) }
}

// BeforeDeadline returns a context that ends a little before the call does, leaving time to finish a partial answer.
func BeforeDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return Share(ctx, 0.9)
}

type beganKey struct{}

// Begin marks the start of a call.
func Begin(ctx context.Context) context.Context {
	return context.WithValue(ctx, beganKey{}, time.Now())
}

// Began is when the call that ctx belongs to began, or else now.
func Began(ctx context.Context) time.Time {
	if began, marked := ctx.Value(beganKey{}).(time.Time); marked {
		return began
	}
	return time.Now()
}

type allKey struct{}

// WithAll asks for the whole answer. It is for a file or a terminal, where length costs no tokens.
func WithAll(ctx context.Context) context.Context { return context.WithValue(ctx, allKey{}, true) }

// WantsAll reports whether nothing may be left out of the answer merely to keep it short.
func WantsAll(ctx context.Context) bool { return ctx.Value(allKey{}) != nil }

// Most is how many of something an answer gives: usual, or more than there can be if all is wanted.
func Most(ctx context.Context, usual int) int {
	if WantsAll(ctx) {
		return 1 << 29
	}
	return usual
}
