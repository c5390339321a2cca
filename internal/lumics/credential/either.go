package credential

import (
	"context"
	"sync/atomic"
)

// Either is a token for as long as Lumics takes it, and then a sign-in that was given beside it.
type Either struct {
	First Fixed
	Then  *SignIn
	spent atomic.Bool
}

func (e *Either) current() Source {
	if expires := Expiry(e.First.Value); e.spent.Load() || !expires.IsZero() && expires.Before(e.First.now()) {
		return e.Then
	}
	return e.First
}

func (e *Either) Token(ctx context.Context) (string, error) { return e.current().Token(ctx) }

func (e *Either) Refused(ctx context.Context, token string) error {
	e.spent.Store(true)
	return e.Then.Refused(ctx, token)
}

func (e *Either) Revoked(ctx context.Context) {
	e.spent.Store(true)
	e.Then.Revoked(ctx)
}

func (e *Either) Status(ctx context.Context) Status {
	status := e.current().Status(ctx)
	status.Renews, status.Warning = true, ""
	return status
}
