package estate

import (
	"maps"
	"sync"
	"time"
)

// failingLife is how long a route that failed is left alone.
const failingLife = 5 * time.Minute

type failingRoutes struct {
	mu    sync.Mutex
	until map[string]time.Time
}

// Failing reports whether a route of this company has failed lately.
func (c *Company) Failing(route string) bool {
	failing := &c.estate.failing
	failing.mu.Lock()
	defer failing.mu.Unlock()
	return time.Now().Before(failing.until[c.ID+route])
}

// MarkFailing remembers that a route has failed.
func (c *Company) MarkFailing(route string) {
	failing := &c.estate.failing
	failing.mu.Lock()
	defer failing.mu.Unlock()
	if failing.until == nil {
		failing.until = map[string]time.Time{}
	}
	maps.DeleteFunc(failing.until, func(_ string, until time.Time) bool { return time.Now().After(until) })
	failing.until[c.ID+route] = time.Now().Add(failingLife)
}
