// Package credential supplies the token for each request, and explains a refused one.
package credential

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// Source supplies tokens. It is safe for concurrent use.
type Source interface {
	// Token returns the token to send, or says how to add one.
	Token(ctx context.Context) (string, error)
	// Refused is told of a 401. It returns nil when Token now has another
	// token worth trying, and otherwise the error to show.
	Refused(ctx context.Context, token string) error
	// Revoked is told that the user's tokens were revoked on purpose, after which it must not sign in again.
	Revoked(ctx context.Context)
	// Status describes the credential without contacting Lumics.
	Status(ctx context.Context) Status
}

// Status is what may be shown of a credential.
type Status struct {
	Origin string
	// Expires is zero when it is not known.
	Expires time.Time
	// Renews means that a new token is got when this one expires.
	Renews bool
	// Warning is set when a token that cannot be renewed is about to expire.
	Warning string
}

// NoOrigin is the Origin when there is no credential.
const NoOrigin = "none"

// Fixed is one token that cannot be renewed. With no token, every call fails with the remedy.
type Fixed struct {
	Value  string
	Origin string
	// Remedy is the sentence that says how to supply a new token.
	Remedy string
	// Now is the clock by which the token's expiry is judged; nil means the system's.
	Now func() time.Time
}

func (f Fixed) now() time.Time {
	if f.Now == nil {
		return time.Now()
	}
	return f.Now()
}

// Token implements Source. An expired token is still sent, since this machine's clock may be wrong.
func (f Fixed) Token(context.Context) (string, error) {
	if f.Value == "" {
		return "", fault.New(fault.NotConfigured, "No Lumics credential is set. %s", f.Remedy)
	}
	return f.Value, nil
}

func (f Fixed) Refused(_ context.Context, token string) error {
	return refusal(token, f.Remedy, f.now())
}

func (Fixed) Revoked(context.Context) {}

// Status implements Source. It warns for the last tenth of a token's life, but for at least two hours and at most three days.
func (f Fixed) Status(context.Context) Status {
	if f.Value == "" {
		return Status{Origin: NoOrigin}
	}
	status := Status{Origin: f.Origin, Expires: Expiry(f.Value)}
	notice := max(2*time.Hour, min(Lifetime(f.Value)/10, 72*time.Hour))
	if left := status.Expires.Sub(f.now()); left > 0 && left < notice {
		status.Warning = "The Lumics token expires soon, at " + record.Stamp(status.Expires) + ". Tell the user. " + f.Remedy
	}
	return status
}

func refusal(token, remedy string, now time.Time) *fault.Error {
	if expires := Expiry(token); !expires.IsZero() && expires.Before(now) {
		return fault.New(fault.Unauthorized, "The Lumics token expired at %s. %s", record.Stamp(expires), remedy)
	}
	return fault.New(fault.Unauthorized, "Lumics refused the token: it was revoked, is incomplete, or belongs to another Lumics address. %s", remedy)
}

// Expiry reads when a token says that it expires, or zero. Only Lumics can verify the claim.
func Expiry(token string) time.Time { return claimedTime(token, jwt.MapClaims.GetExpirationTime) }

// Lifetime is how long a token says that it lasts in all, or zero.
func Lifetime(token string) time.Duration {
	if issued, expires := claimedTime(token, jwt.MapClaims.GetIssuedAt), Expiry(token); !issued.IsZero() && expires.After(issued) {
		return expires.Sub(issued)
	}
	return 0
}

// GetAnother begins a sentence on how to replace a token with one that lasts as long.
func GetAnother(baseURL, token string) string {
	// A day is what Lumics gives when nobody chooses, and minutes are of no use.
	lifetime := Lifetime(token)
	if lifetime < time.Hour || lifetime == 24*time.Hour {
		lifetime = config.UsualLifetime
	}
	return "Get a new token at " + config.TokenPage(baseURL, lifetime) + " while signed in to Lumics"
}

func claimedTime(token string, claim func(jwt.MapClaims) (*jwt.NumericDate, error)) time.Time {
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(token, claims); err != nil {
		return time.Time{}
	}
	if at, err := claim(claims); err == nil && at != nil {
		return at.Time
	}
	return time.Time{}
}

// Redacted stands where a secret was.
const Redacted = "[redacted]"

// A JWT's header and claims both start with eyJ. Asking for both spares a host name that holds those letters.
var anyJWT = regexp.MustCompile(`eyJ[\w-]{5,}\.eyJ[\w-]*(\.[\w-]*)?`)

// Redact removes the secrets, and anything shaped like a JWT, from text. A
// secret of under eight bytes is left, since it would match ordinary data.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, Redacted)
		}
	}
	if !anyJWT.MatchString(text) {
		return text
	}
	return anyJWT.ReplaceAllString(text, Redacted)
}
