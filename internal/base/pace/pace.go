// Package pace holds back the reads that no call waits for: to a rate, to a day's bytes, and to one process at a time.
package pace

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

const (
	// lockWait outlasts a process that only looks whether a pass is due.
	lockWait  = time.Second
	idleCheck = 100 * time.Millisecond
	// A 429 doubles the gap between requests, within these bounds. Each other reply takes a tenth off it.
	leastSlowed, mostSlowed = 250 * time.Millisecond, time.Minute
	// saveEvery is the most bytes that a kill keeps out of the ledger.
	saveEvery = 1 << 20
)

// The causes for which reading does not begin, or ends early.
var (
	ErrElsewhere = errors.New("another process is reading in the background")
	ErrSpent     = errors.New("the day's background downloads are spent")
	ErrTimeUp    = errors.New("the time for background reading is up")
)

type Limits struct {
	// Folder holds the ledger and the lock that processes share.
	Folder string
	// Rate is in requests a second, and Width is how many may be in flight.
	Rate  float64
	Width int
	// DayBytes is the most that is downloaded in a UTC day. The requests in flight may overrun it.
	DayBytes int64
	// Longest, unless 0, ends the reading with ErrTimeUp. It is no deadline, of which work would take shares.
	Longest time.Duration
	// Lifted does without the rate, the day's bytes and, if another process has it, the lock.
	Lifted bool
	// Busy reports whether a call is at work.
	Busy func() bool
	// Now is the calendar's clock.
	Now func() time.Time
}

// Pacer is one spell of reading. It is safe for concurrent use.
type Pacer struct {
	limits Limits
	stop   context.CancelCauseFunc
	timer  *time.Timer
	// unlock is nil without the lock, and the ledger is then not written.
	unlock func()
	// inFlight has a place for each request, and next one for the request that goes next.
	inFlight, next chan struct{}

	mu             sync.Mutex
	ledger         ledger
	usual, gap     time.Duration
	last           time.Time
	requests       int
	bytes, unsaved int64
	// noted are the bytes that passes have accounted for.
	noted int64
}

type pacerKey struct{}

// Begin returns a context whose requests are paced. It ends, with the cause, when a limit is reached. End must follow.
func Begin(ctx context.Context, limits Limits) (context.Context, *Pacer, error) {
	brief, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	unlock, err := disk.Lock(brief, filepath.Join(limits.Folder, "background.lock"))
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrElsewhere
	}
	if err != nil && !limits.Lifted {
		return nil, nil, err
	}
	p := &Pacer{limits: limits, unlock: unlock, ledger: readLedger(limits), inFlight: make(chan struct{}, limits.Width), next: make(chan struct{}, 1)}
	if !limits.Lifted {
		p.usual = time.Duration(float64(time.Second) / limits.Rate)
	}
	p.gap = p.usual
	ctx, p.stop = context.WithCancelCause(task.WithWidth(context.WithValue(ctx, pacerKey{}, p), limits.Width))
	if limits.Longest > 0 {
		p.timer = time.AfterFunc(limits.Longest, func() { p.stop(ErrTimeUp) })
	}
	return ctx, p, nil
}

// End saves what was spent, and lets other processes read.
func (p *Pacer) End() {
	if p.stop(nil); p.timer != nil {
		p.timer.Stop()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.save(); p.unlock != nil {
		p.unlock()
		p.unlock = nil
	}
}

// Of returns the pacer of the work under ctx, or nil if someone waits for that work.
func Of(ctx context.Context) *Pacer {
	p, _ := ctx.Value(pacerKey{}).(*Pacer)
	return p
}

// Without is for work that a call may come to wait for. Paced, it would wait for that call in turn.
func Without(ctx context.Context) context.Context { return context.WithValue(ctx, pacerKey{}, nil) }

// Turn waits until a request may be sent. Unless it fails, done must be told what came of the request.
func (p *Pacer) Turn(ctx context.Context) (done func(bytes int64, tooMany bool), _ error) {
	select {
	case p.next <- struct{}{}:
		defer func() { <-p.next }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case p.inFlight <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for ctx.Err() == nil {
		wait := p.take()
		if wait == 0 {
			return p.count, nil
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	<-p.inFlight
	return nil, ctx.Err()
}

// take takes the turn and returns 0, or says when to try again.
func (p *Pacer) take() time.Duration {
	busy := p.limits.Busy()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ledger.turnTo(p.limits.Now()); p.ledger.spent(p.limits) {
		p.stop(ErrSpent)
		return idleCheck
	}
	if left := p.gap - time.Since(p.last); left > 0 {
		return left
	}
	if busy {
		return idleCheck
	}
	p.last = time.Now()
	return 0
}

func (p *Pacer) count(bytes int64, tooMany bool) {
	defer func() { <-p.inFlight }()
	p.mu.Lock()
	defer p.mu.Unlock()
	if tooMany {
		p.gap, p.last = max(p.usual, min(max(2*p.gap, leastSlowed), mostSlowed)), time.Now()
	} else {
		p.gap = max(p.usual, p.gap/10*9)
	}
	p.requests++
	if p.bytes += bytes; p.limits.Lifted {
		return
	}
	p.ledger.Bytes += bytes
	if p.unsaved += bytes; p.unsaved >= saveEvery {
		p.save()
	}
}

// save ends the reading if it fails, since what cannot be counted has no limit.
func (p *Pacer) save() {
	if p.unsaved = 0; p.unlock == nil {
		return
	}
	if err := p.ledger.write(p.limits); err != nil {
		p.stop(err)
	}
}

// Read gives the requests made so far, and the bytes of their replies.
func (p *Pacer) Read() (requests int, bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests, p.bytes
}
