package source

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

// use orders requests by how much their reply can add to an answer, the most useful lowest.
type use int

const (
	// ofEstate covers every device.
	ofEstate use = iota
	// ofSuspect settles whether an item is in trouble.
	ofSuspect
	// ofDevice covers one more device.
	ofDevice
	// ofStart times the start of a trouble that is known.
	ofStart
	// ofRefresh reads again a device that an earlier pass covers.
	ofRefresh
)

// turn is a request's place in the queue. rank orders those of one use, the lowest first.
type turn struct {
	use  use
	rank int
}

// queue lets a few requests be in flight, and of those that wait takes the most useful next.
type queue struct {
	mu      sync.Mutex
	free    int
	waiting []*waiter
	done    int
}

type waiter struct {
	turn
	granted chan struct{}
}

func newQueue(width int) *queue { return &queue{free: width} }

// send makes a request when its turn comes, unless ctx ends first.
func (q *queue) send(ctx context.Context, t turn, request func() (record.Record, error)) (record.Record, error) {
	w := &waiter{t, make(chan struct{})}
	q.change(func() {
		// After the others of the same turn.
		at := sort.Search(len(q.waiting), func(i int) bool {
			return cmp.Or(cmp.Compare(q.waiting[i].use, t.use), cmp.Compare(q.waiting[i].rank, t.rank)) > 0
		})
		q.waiting = slices.Insert(q.waiting, at, w)
	})
	defer q.change(func() {
		select {
		case <-w.granted:
			q.free, q.done = q.free+1, q.done+1
			task.SetStatus(ctx, "Read %d of %d series", q.done, q.done+len(q.waiting))
		default:
			at := slices.Index(q.waiting, w)
			q.waiting = slices.Delete(q.waiting, at, at+1)
		}
	})
	select {
	case <-w.granted:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return record.Record{}, fault.From(ctx.Err())
	}
	return request()
}

// change edits the queue, and then gives out the places that are free.
func (q *queue) change(edit func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for edit(); q.free > 0 && len(q.waiting) > 0; q.free, q.waiting = q.free-1, q.waiting[1:] {
		close(q.waiting[0].granted)
	}
}
