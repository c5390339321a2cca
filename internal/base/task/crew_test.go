package task_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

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

func TestCloseWaitsForWorkInPlaceAndRefusesMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var crew task.Crew
		var done atomic.Int64
		work := func() {
			time.Sleep(time.Second)
			done.Add(1)
		}
		go crew.Do(work)
		synctest.Wait()
		crew.Close()
		byClose := done.Load()
		if crew.Do(work); byClose != 1 || done.Load() != 1 {
			t.Errorf("%d were done by Close, and %d after it", byClose, done.Load())
		}
	})
}
