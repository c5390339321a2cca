package lumics

import (
	"context"
	"net/http"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// SignIn is a credential.Minter. Its errors never quote Lumics, which might echo the password.
func (e *Endpoint) SignIn(ctx context.Context, username, password string, lifetime time.Duration) (string, time.Duration, error) {
	reply, failed := e.Client(nil).sendWithRetries(ctx, mintToken(username, password, lifetime), "")
	if failed != nil {
		return "", 0, signInFailure(failed, username)
	}
	token, err := config.CleanToken(reply.Get("token").Str)
	if err != nil {
		return "", 0, fault.New(fault.Unauthorized, "Lumics answered the sign-in of %s without a token. An account with single sign-on or a second factor must use a pasted token.", username)
	}
	if granted := time.Duration(reply.Get("expiresIn").Int()) * time.Second; granted > 0 {
		lifetime = min(lifetime, granted)
	}
	if left := time.Until(credential.Expiry(token)); left > 0 {
		lifetime = min(lifetime, left)
	}
	return token, lifetime, nil
}

func signInFailure(failed *fault.Error, username string) (err *fault.Error) {
	switch status := failed.Status; {
	case status == http.StatusLocked:
		err = fault.New(fault.Unauthorized, "Lumics says that the account %s is locked.", username)
	case status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden:
		err = fault.New(fault.Unauthorized, "Lumics refused the email %s with that password (%d). With single sign-on, use a pasted token.", username, status)
	case status != 0:
		code, advice := codeAndAdvice(status)
		if code == fault.NotFound {
			advice = "Check that the URL ends in /api/v1."
		}
		err = fault.New(code, "Lumics answered the sign-in with %d. %s", status, advice)
	case failed.Code == fault.OutcomeUnknown:
		return fault.New(fault.NetworkError, "Lumics did not answer the sign-in. Try again.")
	default:
		return fault.New(failed.Code, "%s", failed.Message)
	}
	err.Status = failed.Status
	return err
}
