package httpserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// TokenHeader carries a caller's own Lumics token.
const TokenHeader = "X-Lumics-Token"

var secretParameter = regexp.MustCompile(`(?i)token|secret|key|auth|bearer|password`)

// authenticate reads only the request's URL and headers.
func (s *Server) authenticate(r *http.Request) (Identity, *refusal) {
	if s.holdsSecret(r.URL) {
		return Identity{}, refuse(http.StatusBadRequest, "A token in the URL is not accepted, since URLs are logged. Send it in the Authorization header, and consider replacing it.")
	}
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	bearer = strings.TrimSpace(bearer)
	if !strings.EqualFold(scheme, "Bearer") || bearer == "" {
		return Identity{}, s.unauthorized("", "Send the header Authorization: Bearer TOKEN.")
	}
	identity := Identity{MayWrite: true}
	if !s.isSharedSecret(bearer) {
		if s.issuer == nil {
			return Identity{}, s.unauthorized("invalid_token", "The bearer token is not this server's LUMICS_HTTP_AUTH_TOKEN.")
		}
		subject, scopes, err := s.issuer.verify(r.Context(), bearer)
		if errors.Is(err, errNoKeys) {
			// A 401 would send the user to sign in again. The cause may quote the issuer, so only the log has it.
			s.issuer.outageLogged.Do(func() { s.log.Warn(err.Error()) })
			return Identity{}, refuse(http.StatusServiceUnavailable, "The access token cannot be checked, since %v. Try again shortly.", errNoKeys)
		} else if err != nil {
			return Identity{}, s.unauthorized("invalid_token", "The access token was refused: "+credential.Redact(err.Error(), bearer)+".")
		}
		if !scopes[config.ReadScope] {
			return Identity{}, s.issuer.missingScope(config.ReadScope)
		}
		identity = Identity{Subject: subject, MayWrite: scopes[config.WriteScope]}
	}
	var refused *refusal
	identity.LumicsToken, refused = s.lumicsToken(r, bearer)
	return identity, refused
}

func (s *Server) holdsSecret(address *url.URL) bool {
	for name := range address.Query() {
		if secretParameter.MatchString(name) {
			return true
		}
	}
	return credential.Redact(address.RawQuery) != address.RawQuery
}

// isSharedSecret compares digests, so that not even the length shows in the time taken.
func (s *Server) isSharedSecret(bearer string) bool {
	given, wanted := sha256.Sum256([]byte(bearer)), sha256.Sum256([]byte(s.cfg.HTTP.AuthToken))
	return s.cfg.HTTP.AuthToken != "" && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func (s *Server) unauthorized(code, message string) *refusal {
	refused := refuse(http.StatusUnauthorized, "%s", message)
	refused.challenge = `Bearer realm="lumics-mcp"`
	if s.issuer != nil {
		refused.challenge = s.issuer.challenge(s.issuer.scopes)
	}
	if code != "" {
		refused.code = code
		refused.challenge += `, error="` + code + `"`
	}
	return refused
}

func (s *Server) lumicsToken(r *http.Request, bearer string) (string, *refusal) {
	sent := r.Header.Get(TokenHeader)
	switch token, err := config.CleanToken(sent); {
	case !s.cfg.HTTP.ClientTokens && sent == "":
		return "", nil
	case !s.cfg.HTTP.ClientTokens:
		return "", refuse(http.StatusBadRequest, "This server acts with its own Lumics credential, not yours. Leave %s out, or have its operator set LUMICS_HTTP_CLIENT_TOKENS.", TokenHeader)
	case err != nil:
		return "", refuse(http.StatusForbidden, "This server needs your own Lumics token, in the header %s.", TokenHeader)
	case token == bearer || s.isSharedSecret(token):
		return "", refuse(http.StatusForbidden, "%s holds the token for this server. Put your Lumics token there.", TokenHeader)
	default:
		return token, nil
	}
}
