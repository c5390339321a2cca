package estate

import (
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// WithSecrets gives the fields of an update the secrets that Lumics holds in them, which reads redact and the journal
// leaves out. The result is only for sending. seen is the record as it was just read.
func (w Writer) WithSecrets(ctx context.Context, company *Company, set Set, seen, fields record.Record) (record.Record, error) {
	atStake := func(field record.Field) bool {
		now := seen.Select(field.Name)
		_, secrets := credential.WithoutSecrets(now)
		return secrets != nil || strings.Contains(now.Raw(), credential.Redacted)
	}
	if !slices.ContainsFunc(fields.Fields(), atStake) {
		return fields, nil
	}
	token, err := company.estate.credential.Token(ctx)
	if err != nil {
		return fields, err
	}
	held, err := company.estate.client.Record(ctx, company.Route(set).Get(seen.ID()).Verbatim())
	for _, field := range fields.Fields() {
		fields = fields.With(record.Field{Name: field.Name, Value: credential.WithSecrets(field.Value, held.Get(field.Name), token)})
	}
	return fields, err
}
