// Package estate gives one company's records: the pin, whole lists, the cache, and names for ids.
package estate

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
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

	// limitStep indexes the highest of listLimits that Lumics has accepted.
	limitStep atomic.Int32
	// longestList is the most records that a route with a limit has given.
	longestList atomic.Int64
	failing     failingRoutes
}

// New returns the estate of a credential.
func New(cfg config.Config, endpoint *lumics.Endpoint, source credential.Source, cache *Cache) *Estate {
	return &Estate{cfg: cfg, client: endpoint.Client(source), credential: source, cache: cache}
}

// Simulated reports whether the records are known to be the demo tenant's.
func (e *Estate) Simulated() bool { return e.client.Simulated() }

// Credential describes the credential in use.
func (e *Estate) Credential(ctx context.Context) credential.Status { return e.credential.Status(ctx) }

// load fetches through the cache. Replies are kept by token, so that a new sign-in never sees an old one's.
func (e *Estate) load(ctx context.Context, target string, life time.Duration, fresh bool, fetch func() (fetched, error)) (fetched, error) {
	token, err := e.credential.Token(ctx)
	if err != nil {
		return fetched{}, fault.From(err)
	}
	owner := sha256.Sum256([]byte(token))
	key := cacheKey{string(owner[:]), target}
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
	return e.loadRecord(ctx, lumics.Me(), catalogLife, false)
}

// Pin returns the id of the company that calls are confined to.
func (e *Estate) Pin(ctx context.Context) (string, error) {
	if e.cfg.CompanyID != "" {
		return e.cfg.CompanyID, nil
	}
	user, err := e.User(ctx)
	if err != nil {
		return "", err
	}
	if id := user.Ref("company"); config.IsID(id) {
		return strings.ToLower(id), nil
	}
	return "", fault.New(fault.NotConfigured, "Lumics names no company for this user. Set LUMICS_COMPANY_ID to the 24-digit id of the company to work in.")
}

// Company returns a handle for one call on the pinned company, or on the one
// named, where the settings allow that.
func (e *Estate) Company(ctx context.Context, named string) (*Company, error) {
	named = strings.TrimSpace(named)
	if e.cfg.AllowCrossCompany && config.IsID(named) {
		return e.open(strings.ToLower(named)), nil
	}
	pin, err := e.Pin(ctx)
	if err != nil {
		return nil, err
	}
	if named == "" || strings.EqualFold(named, pin) {
		return e.open(pin), nil
	}
	if config.IsID(named) {
		return nil, fault.New(fault.NotPermitted, "This server is pinned to company %s. Leave companyId out; only its operator can allow others, with LUMICS_ALLOW_CROSS_COMPANY.", pin)
	}
	user, err := e.User(ctx)
	if err != nil {
		return nil, err
	}
	if own := user.Ref("company"); strings.EqualFold(named, user.Text("company.name")) && config.IsID(own) {
		return e.Company(ctx, own)
	}
	return nil, fault.Invalid("companyId %q is not a 24-digit id. Leave it out to use the pinned company.", fault.Clip(named, 60))
}

func (e *Estate) open(id string) *Company {
	return &Company{ID: id, estate: e, Caveats: &Caveats{}}
}

// Write sends a write, and drops what it may outdate, whatever comes of it.
func (e *Estate) Write(ctx context.Context, company *Company, set Set, request lumics.Request) ([]record.Record, error) {
	defer func() {
		e.cache.drop(company.Route(set).Path())
		for _, path := range set.Kind.outdates {
			e.cache.drop(lumics.Records(company.ID, "").Path() + path)
		}
	}()
	return e.client.Write(ctx, request)
}

// RevokeTokens ends every token of the user, and returns Lumics's reply. If that is lost, it tries whether the token still works.
func (e *Estate) RevokeTokens(ctx context.Context) (record.Value, error) {
	defer e.cache.drop("")
	token, err := e.credential.Token(ctx)
	if err != nil {
		return record.Value{}, fault.From(err)
	}
	send, cancel := task.Hurry(ctx)
	defer cancel()
	reply, err := e.client.Do(send, lumics.RevokeTokens())
	if err != nil && !fault.From(err).MayHaveApplied {
		return reply, err
	}
	e.credential.Revoked(context.WithoutCancel(ctx))
	if err == nil {
		return reply, nil
	}
	switch _, probe := e.client.Endpoint.Client(credential.Fixed{Value: token}).Do(ctx, lumics.Me()); {
	case fault.Is(probe, fault.Unauthorized):
		return reply, nil
	case probe == nil:
		return reply, fault.New(fault.NotApplied, "%s The token still works, so it was not applied yet, though a slow write may still land.", fault.From(err).Message)
	}
	return reply, fault.From(err).Adding("If lumics_get_me is now refused, the tokens were revoked.")
}
