package estate

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// Writer is the right to change an estate. It cannot be got from an Estate or a Company, so a handler has none.
type Writer struct{ estate *Estate }

// NewWritable is New, with the estate's Writer.
func NewWritable(cfg config.Config, endpoint *lumics.Endpoint, source credential.Source, cache *Cache, now func() time.Time) (*Estate, Writer) {
	e := New(cfg, endpoint, source, cache, now)
	return e, Writer{e}
}

// Write sends a write, and drops what it may outdate, whatever comes of it.
func (w Writer) Write(ctx context.Context, company *Company, set Set, request lumics.Request) ([]record.Record, error) {
	defer func() {
		company.outdate(ctx, set)
		company.estate.cache.drop(company.Route(set).Path())
		for _, path := range set.Kind.outdates {
			company.estate.cache.drop(lumics.Records(company.id, "").Path() + path)
		}
	}()
	written, err := company.estate.client.Write(ctx, request)
	company.rollOf(set).noteWrite(request, written)
	return written, err
}

// RevokeTokens ends every token of the user, and returns Lumics's reply. If that is lost, it tries whether the token still works.
func (w Writer) RevokeTokens(ctx context.Context) (record.Value, error) {
	defer w.estate.cache.drop("")
	token, err := w.estate.credential.Token(ctx)
	if err != nil {
		return record.Value{}, fault.From(err)
	}
	send, cancel := task.BeforeDeadline(ctx)
	defer cancel()
	reply, err := w.estate.client.Do(send, lumics.RevokeTokens())
	if err != nil && !fault.From(err).MayHaveApplied {
		return reply, err
	}
	w.estate.credential.Revoked(context.WithoutCancel(ctx))
	if err == nil {
		return reply, nil
	}
	switch _, probe := w.estate.client.Endpoint.Client(credential.Fixed{Value: token}).Do(ctx, lumics.Me()); {
	case fault.Is(probe, fault.Unauthorized):
		return reply, nil
	case probe == nil:
		return reply, fault.New(fault.NotApplied, "%s The token still works, so it was not applied yet, though a slow write may still land.", fault.From(err).Message)
	}
	return reply, fault.From(err).Advising(remedy.CheckRevoked, "")
}
