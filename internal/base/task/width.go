package task

import "context"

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
