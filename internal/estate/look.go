package estate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

const (
	// keepEvery is how often a list that is read anyway is worth recording.
	keepEvery = time.Minute
	// outdateFor covers the writes that follow one, so that a run of them marks the copy only now and then.
	outdateFor = 2 * time.Second
	// keepWait bounds the wait for who the user is.
	keepWait = 10 * time.Second
	// mostWaiting bounds the bytes of the lists that wait to be recorded, since a team can read faster than one writer records.
	mostWaiting = 48 << 20
)

// ErrNoCopy means that the settings keep none.
var ErrNoCopy = errors.New("no local copy is kept, since LUMICS_HISTORY_DAYS is 0 or there is no config folder")

// Keeper does the work on local copies that goes on behind calls. The estates of one process share it.
type Keeper struct {
	// Past, if set, fills a copy that does not exist yet.
	Past func(history.Store) error

	ctx  context.Context
	stop context.CancelFunc
	work task.Crew
	// writing lets one recording run at a time, so that they take little from calls.
	writing sync.Mutex
	// recordings is held for reading by each that has yet to end.
	recordings sync.RWMutex

	mu sync.Mutex
	// done holds when something was last done, by what it was.
	done map[string]time.Time
	// trouble holds, by copy, a failure that no caller has heard of.
	trouble map[string]error
	filling map[string]bool
	calls   int
	// waiting is the bytes that recordings hold.
	waiting int
}

func NewKeeper() *Keeper {
	k := &Keeper{done: map[string]time.Time{}, trouble: map[string]error{}, filling: map[string]bool{}}
	k.ctx, k.stop = context.WithCancel(context.Background())
	return k
}

// Close stops reading, and waits until what was read is recorded.
func (k *Keeper) Close() {
	k.stop()
	k.work.Close()
}

func (k *Keeper) awaitRecordings() {
	k.recordings.Lock()
	defer k.recordings.Unlock()
}

// reserve reports whether there is room for a list to wait. If so, release must be called once it is recorded.
func (k *Keeper) reserve(list List) (release func(), room bool) {
	size := sizeOf(list.Records)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.waiting >= mostWaiting {
		return nil, false
	}
	k.waiting += size
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.waiting -= size
	}, true
}

// due reports whether something was not done lately, and if so takes it as done now.
func (k *Keeper) due(what string, every time.Duration) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.done[what]) < every {
		return false
	}
	k.done[what] = time.Now()
	return true
}

func (k *Keeper) forget(what string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.done, what)
}

func (k *Keeper) report(store history.Store, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil && k.ctx.Err() == nil {
		k.trouble[store.Path] = err
	}
}

// tell adds a caveat for a failure of the copy, or for one that happened behind an earlier call.
func (k *Keeper) tell(ctx context.Context, store history.Store, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch err = cmp.Or(err, k.trouble[store.Path]); {
	case errors.Is(err, history.ErrDamaged):
		caveat.Add(ctx, caveat.State.About("local copy", "The local copy was damaged. It was set aside and is being rebuilt, so what changed since its last look is not known."))
	case err != nil:
		caveat.Add(ctx, caveat.State.About("local copy", "The local copy cannot be used or brought up to date: %v.", err))
	}
	delete(k.trouble, store.Path)
}

// KeepCopies has the estate keep local copies, if the settings allow.
func (e *Estate) KeepCopies(keeper *Keeper) { e.keeper = keeper }

const copiesFolder = "history"

// HasCopies reports whether a config folder holds any local copy.
func HasCopies(folder config.Folder) bool {
	files, _ := os.ReadDir(folder.Path(copiesFolder))
	return len(files) > 0
}

// RemoveCopies removes those of every user and company, and their samples.
func RemoveCopies(folder config.Folder) error {
	if folder.Path(copiesFolder) == "" {
		return nil
	}
	database.CloseUnder(folder.Path(copiesFolder))
	return errors.Join(os.RemoveAll(folder.Path(copiesFolder)), os.RemoveAll(folder.Path(SamplesFolder)))
}

func (e *Estate) keepsCopies() bool {
	return e.keeper != nil && e.cfg.HistoryDays > 0 && e.cfg.ConfigDir.Path(copiesFolder) != ""
}

// locate gives the copy of what this user sees of this company. It does not show that the token still works.
func (c *Company) locate(ctx context.Context) (history.Store, error) {
	if !c.estate.keepsCopies() {
		return history.Store{}, ErrNoCopy
	}
	key, err := c.userKey(ctx)
	if err != nil {
		return history.Store{}, err
	}
	cfg := c.estate.cfg
	return history.Store{Path: cfg.ConfigDir.Path(copiesFolder, key+".db"), Keep: time.Duration(cfg.HistoryDays) * 24 * time.Hour, Chosen: cfg.HistoryDaysChosen, Now: c.Now}, nil
}

// store is locate, with the keeper's Past in a copy that is new.
func (c *Company) store(ctx context.Context) (history.Store, error) {
	store, err := c.locate(ctx)
	if err != nil {
		return store, err
	}
	if k := c.estate.keeper; k.Past != nil {
		k.writing.Lock()
		defer k.writing.Unlock()
		if !store.Exists() {
			k.report(store, k.Past(store))
		}
	}
	return store, nil
}

// copiedIDs gives those of a set's records in the copy, and whether that has had a whole look at the set. Without a usable copy there are none.
func (c *Company) copiedIDs(ctx context.Context, set Set) (ids idSet, looked bool) {
	if set.Kind == Component || !HasCopies(c.estate.cfg.ConfigDir) {
		return nil, false
	}
	store, err := c.locate(ctx)
	if err != nil {
		return nil, false
	}
	ids = idSet{}
	// A read that its call gave up must not open the copy once the keeper is closed, since that can create it anew.
	c.estate.keeper.work.Do(func() { looked, err = store.IDs(set.key(), ids.add) })
	c.estate.keeper.report(store, err)
	return ids, looked
}

// noteUnlisted tells other processes, through the copy, of a record that a set's list left out.
func (c *Company) noteUnlisted(ctx context.Context, set Set, id recordID) {
	if k := c.estate.keeper; c.estate.keepsCopies() && set.Kind != Component {
		k.work.Do(func() {
			if store, err := c.store(ctx); err == nil {
				k.report(store, store.NoteUnlisted(set.key(), id.String()))
			}
		})
	}
}

func (s Set) key() string {
	if s.Kind == Address {
		return history.AddressKey(s.Subnet.ID())
	}
	return s.Kind.Route
}

// keep records, behind the call, a list that was read anyway. With too many waiting, it leaves that to a later read.
func (c *Company) keep(call context.Context, set Set, list List, began time.Time) {
	k := c.estate.keeper
	if !c.estate.keepsCopies() || set.Kind == Component {
		return
	}
	release, room := k.reserve(list)
	if !room {
		return
	}
	ended := c.Now()
	k.recordings.RLock()
	done := func() {
		release()
		k.recordings.RUnlock()
	}
	begun := k.work.Go(func() {
		defer done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(call), keepWait)
		defer cancel()
		store, err := c.store(ctx)
		if err != nil || !k.due(store.Path+set.key(), keepEvery) {
			return
		}
		k.writing.Lock()
		defer k.writing.Unlock()
		save := store.Record
		if c.rigor == forAnswer && set.Kind != Address {
			save = store.Glimpse
		}
		err = save(set.key(), list.Records, began, ended, list.Doubt)
		if errors.Is(err, history.ErrDamaged) {
			k.report(store, err)
			err = save(set.key(), list.Records, began, ended, list.Doubt)
		}
		k.report(store, err)
	})
	if !begun {
		done()
	}
}

// copyError is a failure of the copy, and not of Lumics.
type copyError struct{ error }

func (e copyError) Unwrap() error { return e.error }

// look reads a set from Lumics into the copy, and with keep returns its records.
func (c *Company) look(ctx context.Context, store history.Store, set Set, keep bool) (kept []record.Record, doubt string, _ error) {
	var look *history.Look
	var failure error
	begin := func() {
		kept = nil
		look, failure = store.Begin(set.key(), c.Now())
	}
	if begin(); failure != nil {
		return nil, "", copyError{failure}
	}
	doubt, err := c.stream(ctx, set, forCopy, begin, func(r record.Record) error {
		if keep {
			kept = append(kept, r)
		}
		if failure == nil {
			failure = look.Add(r)
		}
		return failure
	})
	if err == nil && failure == nil {
		failure = look.Finish(c.Now(), doubt)
	}
	if failure != nil {
		return nil, "", copyError{failure}
	}
	return kept, doubt, err
}

// outdate keeps the copy from answering for a set that is being written to.
func (c *Company) outdate(ctx context.Context, set Set) {
	store, err := c.store(context.WithoutCancel(ctx))
	if err != nil || set.Kind == Component {
		return
	}
	k := c.estate.keeper
	k.forget(store.Path + set.key())
	if k.due("outdate "+store.Path+set.key(), outdateFor) {
		k.report(store, store.Outdate(set.key(), c.Now().Add(outdateFor)))
	}
}
