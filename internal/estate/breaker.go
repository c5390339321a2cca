package estate

import (
	"maps"
	"sync"
	"time"
)

// breakerRest is how long a route that failed is left alone.
const breakerRest = 5 * time.Minute

// breaker remembers the routes that have failed lately. It is safe for concurrent use.
type breaker struct {
	mu    sync.Mutex
	until map[string]time.Time
}

func (b *breaker) resting(route string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Now().Before(b.until[route])
}

func (b *breaker) trip(route string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.until == nil {
		b.until = map[string]time.Time{}
	}
	maps.DeleteFunc(b.until, func(_ string, until time.Time) bool { return time.Now().After(until) })
	b.until[route] = time.Now().Add(breakerRest)
}
