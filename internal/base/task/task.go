// Package task runs work in the background such that a panic reaches whoever
// waits for it, and so the server's recovery, instead of ending the process.
package task

import (
	"sync"
	"sync/atomic"
)

// Start runs work, and returns a function that waits for its result. That may be called any number of times.
func Start[T any](work func() (T, error)) (wait func() (T, error)) {
	result, done := sync.OnceValues(work), make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // OnceValues panics again in every waiter.
		_, _ = result()
	}()
	return func() (T, error) {
		<-done // Unlike a wait on the Once's mutex, this lets synctest's clock advance.
		return result()
	}
}

// Each calls work for 0 to count-1, on at most width goroutines, and waits for them all.
func Each(count, width int, work func(i int)) {
	var next atomic.Int64
	var workers []func() (struct{}, error)
	for range min(count, width) {
		workers = append(workers, Start(func() (struct{}, error) {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
			return struct{}{}, nil
		}))
	}
	for _, wait := range workers {
		_, _ = wait()
	}
}
