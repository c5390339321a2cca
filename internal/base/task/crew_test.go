package task_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

func TestWorkHandedOverWhileClosingIsDoneOrRefused(t *testing.T) {
	for range 500 {
		var crew task.Crew
		var callers sync.WaitGroup
		var taken, done atomic.Int64
		for range 4 {
			callers.Go(func() {
				if crew.Go(func() { done.Add(1) }) {
					taken.Add(1)
				}
			})
		}
		crew.Close()
		byClose := done.Load()
		callers.Wait()
		if taken.Load() != byClose {
			t.Fatalf("%d were taken, and %d were done when Close returned", taken.Load(), byClose)
		}
	}
}
