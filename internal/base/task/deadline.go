package task

import (
	"context"
	"time"
)

// Share returns a context that ends after a part of the time that ctx has left.
func Share(ctx context.Context, part float64) (context.Context, context.CancelFunc) {
	if deadline, bounded := ctx.Deadline(); bounded {
		return context.WithTimeout(ctx, time.Duration(float64(time.Until(deadline))*part))
	}
	return context.WithCancel(ctx)
}

// BeforeDeadline returns a context that ends a little before the call does, leaving time to finish a partial answer.
func BeforeDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return Share(ctx, 0.9)
}
