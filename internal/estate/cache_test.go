package estate

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// fetches loads a reply of about size bytes, and reports whether the cache lacked it.
func fetches(t *testing.T, cache *Cache, key cacheKey, size int) (missed bool) {
	t.Helper()
	_, err := cache.load(t.Context(), key, listLife, func() (fetched, error) {
		missed = true
		return fetched{records: []record.Record{record.Of(record.Set("name", strings.Repeat("x", size)))}}, nil
	})
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if err != nil || cache.size > cache.capacity {
		t.Errorf("error %v, size %d of %d", err, cache.size, cache.capacity)
	}
	return missed
}

func TestCacheIsBoundedInSizeAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache(2500)
		for i, step := range []struct {
			owner, target string
			size          int
			missed        bool
		}{
			{"", "a", 1000, true}, {"", "b", 1000, true}, {"", "a", 1000, false},
			{"", "c", 1000, true}, {"", "b", 1000, false}, {"", "a", 1000, true},
			{"", "huge", 3000, true}, {"", "huge", 3000, true}, {"", "a", 1000, false},
			{"other", "a", 1000, true},
		} {
			time.Sleep(time.Millisecond)
			if fetches(t, cache, cacheKey{step.owner, step.target}, step.size) != step.missed {
				t.Errorf("step %d: want %+v", i, step)
			}
		}
		time.Sleep(listLife + time.Second)
		cache.mu.Lock()
		defer cache.mu.Unlock()
		if cache.size != 0 || len(cache.entries) != 0 {
			t.Errorf("%d bytes in %d entries outlived their time", cache.size, len(cache.entries))
		}
	})
}

func TestAReplyOnItsWayDuringAWriteIsNotKept(t *testing.T) {
	cache, key := NewCache(2500), cacheKey{target: "/devices"}
	_, _ = cache.load(t.Context(), key, listLife, func() (fetched, error) {
		cache.drop("/devices")
		return fetched{}, nil
	})
	if !fetches(t, cache, key, 1) {
		t.Error("the outdated reply was kept")
	}
}

func TestAJoinedCallOutlivesTheOneThatWasFetching(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, key := NewCache(2500), cacheKey{target: "/devices"}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() {
			_, _ = cache.load(ctx, key, listLife, func() (fetched, error) {
				<-ctx.Done()
				return fetched{}, ctx.Err()
			})
		}()
		synctest.Wait()
		if !fetches(t, cache, key, 1) {
			t.Error("the joined call did not fetch for itself")
		}
	})
}
