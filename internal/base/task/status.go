package task

import (
	"context"
	"fmt"
	"sync/atomic"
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
