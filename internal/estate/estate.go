// Package estate gives one company's records: the pin, whole lists, the cache, and names for ids.
package estate

import (
	"context"
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// Estate is what one credential can see. It is safe for concurrent use.
type Estate struct {
	cfg        config.Config
	client     *lumics.Client
	credential credential.Source
	cache      *Cache
	now        func() time.Time

	// limitSteps holds, by *Kind, the index in listLimits of the limit that Lumics last accepted.
	limitSteps sync.Map
	longest    longest
	// rolls holds a *roll by the path of each list.
	rolls sync.Map
	// lastShortReply is when a list was last short and then whole.
	lastShortReply atomic.Pointer[time.Time]
	companySeries  breaker
	// learned holds the bytes of each file that Learn was given, by path.
	learned sync.Map
	// keeper is nil if no local copy is kept.
	keeper *Keeper
	// via gives another profile's estate, and is nil where none may be used. provider is set in that estate.
	via      func(profile string) *Estate
	provider *Estate
}

// New gives an estate that takes every calendar time from now. Timeouts and cache lives go by the system's clock.
func New(cfg config.Config, endpoint *lumics.Endpoint, source credential.Source, cache *Cache, now func() time.Time) *Estate {
	return &Estate{cfg: cfg, client: endpoint.Client(source), credential: source, cache: cache, now: now}
}

// Simulated reports whether the records are known to be the demo tenant's.
func (e *Estate) Simulated() bool { return e.client.Simulated() }

func (e *Estate) Credential(ctx context.Context) credential.Status { return e.credential.Status(ctx) }

// load fetches through the cache. Replies are kept by token, so that a new sign-in never sees an old one's.
func (e *Estate) load(ctx context.Context, target string, life time.Duration, fresh bool, fetch func() (fetched, error)) (fetched, error) {
	token, err := e.credential.Token(ctx)
	if err != nil {
		return fetched{}, fault.From(err)
	}
	owner := sha256.Sum256([]byte(token))
	key := cacheKey{string(owner[:]), target}
	// Paced reads have replies of their own, so that no call joins one that is waiting its turn.
	if pace.Of(ctx) != nil {
		key.owner += " paced"
	}
	if fresh {
		e.cache.forget(key)
	}
	return e.cache.load(ctx, key, life, fetch)
}

func (e *Estate) loadRecord(ctx context.Context, request lumics.Request, life time.Duration, fresh bool) (record.Record, error) {
	reply, err := e.load(ctx, request.Target(), life, fresh, func() (fetched, error) {
		r, err := e.client.Record(ctx, request)
		return fetched{records: []record.Record{r}}, err
	})
	if err != nil {
		return record.Record{}, err
	}
	return reply.records[0], nil
}

// Me asks Lumics who is signed in.
func (e *Estate) Me(ctx context.Context) (record.Record, error) {
	return e.loadRecord(ctx, lumics.Me(), catalogLife, true)
}

// User is Me, from the cache where possible.
func (e *Estate) User(ctx context.Context) (record.Record, error) {
	if user, found := e.userLastSeen(ctx); found {
		return user, nil
	}
	return e.loadRecord(ctx, lumics.Me(), catalogLife, false)
}

// userSince reports whether Lumics has said who is signed in since a time.
func (e *Estate) userSince(ctx context.Context, since time.Time) bool {
	reply, err := e.load(ctx, lumics.Me().Target(), catalogLife, false, func() (fetched, error) {
		r, err := e.client.Record(ctx, lumics.Me())
		return fetched{records: []record.Record{r}}, err
	})
	return err == nil && reply.at.After(since)
}
