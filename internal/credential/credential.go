// Package credential supplies the token for each request, and explains a refused one.
package credential

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/lumics-mcp/lumics-mcp/internal/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

// Source supplies tokens. It is safe for concurrent use.
type Source interface {
	// Token returns the token to send, or says how to add one.
	Token(ctx context.Context) (string, error)
	// Refused is told of a 401. It returns nil when Token now has another
	// token worth trying, and otherwise the error to show.
	Refused(ctx context.Context, token string) error
	// Status describes the credential without contacting Lumics.
	Status(ctx context.Context) Status
}

// Status is what may be shown of a credential.
type Status struct {
	Origin string
	// Expires is zero when it is not known.
	Expires time.Time
}

// Fixed is one token that cannot be renewed. With no token, every call fails with the remedy.
type Fixed struct {
	Value  string
	Origin string
	// Remedy is the sentence that says how to supply a new token.
	Remedy string
}

// Token implements Source. An expired token is still sent, since this machine's clock may be wrong.
func (f Fixed) Token(context.Context) (string, error) {
	if f.Value == "" {
		return "", fault.New(fault.NotConfigured, "No Lumics credential is set. %s", f.Remedy)
	}
	return f.Value, nil
}

// Refused implements Source.
func (f Fixed) Refused(_ context.Context, token string) error { return refusal(token, f.Remedy) }

// Status implements Source.
func (f Fixed) Status(context.Context) Status {
	if f.Value == "" {
		return Status{Origin: "none"}
	}
	return Status{Origin: f.Origin, Expires: Expiry(f.Value)}
}

func refusal(token, remedy string) *fault.Error {
	if expires := Expiry(token); !expires.IsZero() && expires.Before(time.Now()) {
		return fault.New(fault.Unauthorized, "The Lumics token expired at %s. %s", record.Stamp(expires), remedy)
	}
	return fault.New(fault.Unauthorized, "Lumics refused the token: it was revoked, is incomplete, or belongs to another Lumics address. %s", remedy)
}

// Expiry reads when a token says that it expires, or zero. Only Lumics can verify the claim.
func Expiry(token string) time.Time {
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(token, claims); err != nil {
		return time.Time{}
	}
	if expires, err := claims.GetExpirationTime(); err == nil && expires != nil {
		return expires.Time
	}
	return time.Time{}
}

const redacted = "[redacted]"

// A JWT's header and claims both start with eyJ. Asking for both spares a host name that holds those letters.
var anyJWT = regexp.MustCompile(`eyJ[\w-]{5,}\.eyJ[\w-]*(\.[\w-]*)?`)

// Redact removes the secrets, and anything shaped like a JWT, from text. A
// secret of under eight bytes is left, since it would match ordinary data.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, redacted)
		}
	}
	if !anyJWT.MatchString(text) {
		return text
	}
	return anyJWT.ReplaceAllString(text, redacted)
}
