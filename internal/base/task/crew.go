package task

import "sync"

// Crew is the work that goes on behind calls, which a process waits for before it ends. A call may leave a read
// running that hands over work as late as that, which a bare WaitGroup forbids. The zero value is ready for use.
type Crew struct {
	mu      sync.Mutex
	closed  bool
	working sync.WaitGroup
}

// Go runs work in the background and reports true, unless the crew is closed.
func (c *Crew) Go(work func()) bool {
	joined := c.join()
	if joined {
		go func() {
			defer c.working.Done()
			work()
		}()
	}
	return joined
}

// Do runs work and waits for it, unless the crew is closed.
func (c *Crew) Do(work func()) {
	if c.join() {
		defer c.working.Done()
		work()
	}
}

func (c *Crew) join() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.working.Add(1)
	}
	return !c.closed
}

// Close takes no more work, and waits for what has begun.
func (c *Crew) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.working.Wait()
}
