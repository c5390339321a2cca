package estate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

const (
	// syncWidth is how many requests a sync has in flight, which leaves Lumics room for people.
	syncWidth = 2
	// resumeWithin is how old an unfinished sync's looks may be for the next one to keep them.
	resumeWithin = time.Hour
	// giveUpAfter is how many subnets fail, with none read, before the rest are left.
	giveUpAfter = 5
	idleCheck   = 100 * time.Millisecond
)

// TopSets are the sets that are copied, apart from each subnet's addresses.
var TopSets = []Set{Subnets, Devices, Collectors, Groups}

// Synced is what came of a sync.
type Synced struct {
	Devices, Subnets, Addresses int
	// Changes counts those found, and Resumed the lists that an interrupted sync had already read.
	Changes, Resumed int
	// Doubts say which lists may be cut, and Failures which were not read.
	Doubts   []string
	Failures []error
	// Rebuilt means that a damaged copy was set aside.
	Rebuilt bool
	// Salvaged means that the history of changes was damaged, and may have lost some.
	Salvaged bool
	// Shortened means that the history's retention was lowered to the setting.
	Shortened bool
}

// Sync brings the whole copy up to date, and goes on from where an interrupted one stopped. progress may be nil.
// It fails if the copy cannot be written or the subnets cannot be read.
func (c *Company) Sync(ctx context.Context, progress func(done, total int)) (Synced, error) {
	store, err := c.store(ctx)
	if err != nil {
		return Synced{}, err
	}
	ctx = task.WithWidth(ctx, min(syncWidth, c.estate.cfg.MaxConcurrency))
	started := c.Now().Truncate(time.Millisecond)
	synced, err := c.sync(ctx, store, progress)
	if errors.Is(err, history.ErrDamaged) {
		synced, err = c.sync(ctx, store, progress)
		synced.Rebuilt = true
	}
	coverage, unread := store.Coverage()
	synced.Salvaged = !coverage.Damaged.Before(started) && !coverage.Damaged.After(c.Now())
	if err = cmp.Or(err, unread); err == nil {
		synced.Shortened, err = store.Shorten()
	}
	return synced, err
}

func (c *Company) sync(ctx context.Context, store history.Store, progress func(done, total int)) (synced Synced, _ error) {
	pass, err := store.LastSync()
	started := c.Now().Truncate(time.Millisecond)
	if !pass.Began.After(pass.Ended) || c.Now().Sub(pass.Began) > resumeWithin {
		pass.Began = started
	}
	if err == nil {
		err = store.SetSync(pass)
	}
	if err != nil {
		return synced, err
	}
	if synced, err = c.refresh(ctx, store, pass.Began, func() {}, progress); err != nil {
		return synced, err
	}
	lists, err := store.Lists()
	for key, list := range lists {
		if !slices.ContainsFunc(TopSets, func(set Set) bool { return set.key() == key }) {
			synced.Addresses += list.Size
		}
	}
	synced.Devices, synced.Subnets = lists[Devices.key()].Size, lists[Subnets.key()].Size
	changes, unread := store.Changes(started, c.Now(), "")
	if synced.Changes = len(changes); synced.Failures == nil && len(synced.Doubts) == 0 {
		pass.Ended = c.Now()
	} else {
		// A list that keeps failing, or stays doubted, must not make later syncs skip the others.
		pass.Began = pass.Ended
	}
	return synced, cmp.Or(err, unread, store.SetSync(pass))
}

// refresh looks at every list that was last looked at before a time, the oldest first. It calls wait before each.
func (c *Company) refresh(ctx context.Context, store history.Store, before time.Time, wait func(), progress func(done, total int)) (synced Synced, _ error) {
	lists, err := store.Lists()
	if err != nil {
		return synced, err
	}
	wait()
	subnets, doubt, err := c.look(ctx, store, Subnets, true)
	if err != nil {
		return synced, err
	}
	all := slices.Concat(TopSets[1:], oldestFirst(subnets, lists))
	due := slices.DeleteFunc(slices.Clone(all), func(set Set) bool {
		list := lists[set.key()]
		return !list.Looked.Before(before) && !list.Outdated && list.Doubt == ""
	})
	synced.Resumed = len(all) - len(due)
	done := 1 + synced.Resumed
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	options := gather.Options{GiveUpAfter: giveUpAfter, Enough: func() bool {
		if done++; progress != nil {
			progress(done, 1+len(all))
		}
		return false
	}}
	report := gather.Each(ctx, due, options, func(ctx context.Context, set Set) (string, error) {
		wait()
		_, doubt, err := c.look(ctx, store, set, false)
		if _, ofCopy := errors.AsType[copyError](err); ofCopy {
			stop(err)
		}
		return doubt, err
	})
	synced.Doubts = slices.DeleteFunc(append(report.Values(), doubt), func(doubt string) bool { return doubt == "" })
	for _, missed := range report.Missed() {
		synced.Failures = append(synced.Failures, missed.Why())
	}
	return synced, context.Cause(ctx)
}

func oldestFirst(subnets []record.Record, lists map[string]history.List) (sets []Set) {
	for _, subnet := range subnets {
		sets = append(sets, AddressesOf(subnet))
	}
	looked := func(set Set) time.Time {
		if list := lists[set.key()]; !list.Outdated {
			return list.Looked
		}
		return time.Time{}
	}
	slices.SortStableFunc(sets, func(a, b Set) int { return looked(a).Compare(looked(b)) })
	return sets
}

// LastSync gives when a sync last finished, or the zero time.
func (c *Company) LastSync(ctx context.Context) (time.Time, error) {
	store, err := c.store(ctx)
	if err != nil {
		return time.Time{}, err
	}
	pass, err := store.LastSync()
	return pass.Ended, err
}

// BeginCall holds back the filling of copies until end is called.
func (e *Estate) BeginCall() (end func()) {
	add := func(calls int) {
		if k := e.keeper; k != nil {
			k.mu.Lock()
			defer k.mu.Unlock()
			k.calls += calls
		}
	}
	add(1)
	return func() { add(-1) }
}

// Busy reports whether a call of this process is at work.
func (e *Estate) Busy() bool { return e.keeper != nil && e.keeper.busy() }

func (k *Keeper) busy() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.calls > 0
}

// fill refreshes the lists older than a time in the background, a request at a time, and only while no call runs.
func (c *Company) fill(store history.Store, before time.Time) {
	k := c.estate.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.filling[store.Path] || k.ctx.Err() != nil {
		return
	}
	k.filling[store.Path] = true
	idle := func() {
		for quiet := false; !quiet && k.ctx.Err() == nil; quiet = !k.busy() {
			select {
			case <-time.After(idleCheck):
			case <-k.ctx.Done():
			}
		}
	}
	k.work.Go(func() {
		idle()
		_, err := c.refresh(k.ctx, store, before, idle, nil)
		if _, ofCopy := errors.AsType[copyError](err); ofCopy {
			k.report(store, err)
		}
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.filling, store.Path)
	})
}
