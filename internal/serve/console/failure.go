package console

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// explain gives an error as a sentence, without its code or any secret.
func explain(err error) string {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return credential.Redact(known.Message)
	}
	return credential.Redact(err.Error())
}

// failure is an error as a page shows it. Detail is folded away, and Link leads to the Cure.
type failure struct{ Text, Detail, Cure, Link string }

// failureShown puts plain words before what Lumics said to a read. A write's failure stays whole, since it says what was sent.
func failureShown(r *http.Request, err error) failure {
	shown := failure{Text: explain(err)}
	plainly := func(text string) {
		if r.Method == http.MethodGet {
			shown.Text, shown.Detail = text, shown.Text
		}
	}
	_, worded := errors.AsType[*fault.Error](err)
	switch {
	case !worded || r.URL.Path == "/settings" || strings.HasPrefix(r.URL.Path, "/profiles/") || shown.Text == tools.BugMessage:
	case fault.Is(err, fault.Unauthorized):
		plainly("Lumics has refused the token. It has expired, or was revoked.")
		shown.Cure, shown.Link = "Sign in again", link("/settings", "again", r.Header.Get("Console-Profile"))+"#sign-in"
	case fault.Is(err, fault.ServerError, fault.InvalidResponse, fault.RateLimited):
		plainly("Lumics is not answering properly at the moment. That says nothing about your network.")
		shown.Cure, shown.Link = "Check the connection", "/health"
	case fault.Is(err, fault.NetworkError):
		plainly("Lumics cannot be reached from this machine.")
		shown.Cure, shown.Link = "Check the connection", "/health"
	case fault.Is(err, fault.NotConfigured):
		shown.Cure, shown.Link = "Open Settings", "/settings"
	case fault.Is(err, fault.NotPermitted):
		shown.Cure, shown.Link = "Open Settings", "/settings#mode"
	case fault.Is(err, fault.Ambiguous) && r.Method == http.MethodGet:
		shown.Cure, shown.Link = "Choose one", link("/search", "q", cmp.Or(r.FormValue("device"), r.FormValue("id")))
	}
	return shown
}
