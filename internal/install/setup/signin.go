package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// Identity is who a credential turned out to be.
type Identity struct {
	User string
	// Company is empty when Lumics names none and none is set.
	Company string
	// Expires is zero for a credential that renews itself or does not say.
	Expires time.Time
	// companyID is the company that the settings pin it to.
	companyID string
	// ownCompanyID is the one that Lumics names.
	ownCompanyID string
	// tested is the token that was signed in with, and token is the one to save.
	tested, token string
	// renewsFor is how long Lumics renews a pasted token for, if it is to be renewed.
	renewsFor time.Duration
	source    credential.Source
}

func (i Identity) String() string {
	if i.Company == "" {
		return i.User
	}
	return i.User + " at " + i.Company
}

// Explain gives an error as a sentence, without the code that a result has.
func Explain(err error) string {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known.Message
	}
	return credential.Redact(err.Error())
}

func endpointFor(cfg config.Config) (*lumics.Endpoint, error) {
	return lumics.NewEndpoint(cfg, version.String(), slog.New(slog.DiscardHandler))
}

func userOf(ctx context.Context, cfg config.Config, endpoint *lumics.Endpoint, source credential.Source) (record.Record, error) {
	return estate.New(cfg, endpoint, source, estate.NewCache(0), time.Now).Me(ctx)
}

// SignIn tests the credential by asking Lumics who it is, minting a token first if need be.
func (s Setup) SignIn(ctx context.Context, a Answers) (identity Identity, err error) {
	cfg, _, err := a.Config()
	if err != nil {
		return identity, err
	}
	if a.Method == Demo {
		return Identity{User: demo.Username, Company: demo.CompanyName + " (demo)"}, nil
	}
	endpoint, err := endpointFor(cfg)
	if err != nil {
		return identity, err
	}
	if identity.token, err = s.token(ctx, a, cfg, endpoint); err != nil {
		return identity, err
	}
	identity.tested = identity.token
	identity.source = credential.Fixed{Value: identity.token, Remedy: "Sign in again, or paste a new token, whole."}
	user, err := userOf(ctx, cfg, endpoint, identity.source)
	if err != nil {
		return identity, err
	}
	name := strings.TrimSpace(user.Text("firstName") + " " + user.Text("lastName"))
	identity.User = cmp.Or(user.Text("email"), name, user.ID())
	identity.Company = cmp.Or(user.Text("company.name"), user.Ref("company"))
	identity.ownCompanyID = strings.ToLower(user.Ref("company"))
	identity.companyID = cmp.Or(cfg.CompanyID, identity.ownCompanyID)
	if cfg.CompanyID != "" && cfg.CompanyID != user.Ref("company") {
		identity.Company = ""
	}
	if renews := a.Method == Password && a.StaySignedIn || a.Method == Keep && s.Saved.Credential.Renews(); !renews {
		identity.Expires = credential.Expiry(identity.token)
	}
	return identity, nil
}

func (s Setup) token(ctx context.Context, a Answers, cfg config.Config, endpoint *lumics.Endpoint) (string, error) {
	switch a.Method {
	case Keep:
		if saved := s.Saved.Credential; saved.BaseURL != cfg.BaseURL {
			return "", fmt.Errorf("The saved credential is for %s, and is never sent to another address. Sign in anew.", saved.BaseURL)
		}
		cfg.Profile, cfg.ConfigDir = s.Config.Profile, s.Config.ConfigDir
		return (&credential.Stored{Config: cfg, Mint: endpoint.SignIn}).Token(ctx)
	case Password:
		lifetime := a.Lifetime
		if a.StaySignedIn || s.DryRun {
			lifetime = credential.RenewedLifetime
		}
		token, _, err := endpoint.SignIn(ctx, strings.TrimSpace(a.Username), a.Password, lifetime)
		return token, err
	}
	token, err := config.CleanToken(a.Token)
	if err != nil {
		return "", fmt.Errorf("The token %w.", err)
	}
	return token, nil
}

// CheckCompany completes an identity that has no company of its own with the one in the settings.
func (s Setup) CheckCompany(ctx context.Context, a Answers, identity Identity) (Identity, error) {
	cfg, _, err := a.Config()
	if err != nil || identity.Company != "" {
		return identity, err
	}
	if cfg.CompanyID == "" {
		where := "with --company-id"
		if s.InConsole {
			where = "under Advanced"
		}
		return identity, fmt.Errorf("Lumics names no company for %s. Give its 24-digit id %s.", identity.User, where)
	}
	endpoint, err := endpointFor(cfg)
	if err != nil {
		return identity, err
	}
	if err := CompanyVisible(ctx, estate.New(cfg, endpoint, identity.source, estate.NewCache(estate.CacheBytes), time.Now)); err != nil {
		return identity, err
	}
	identity.Company, identity.companyID = "company "+cfg.CompanyID, cfg.CompanyID
	return identity, nil
}

// CompanyVisible checks that the user can read the pinned company.
func CompanyVisible(ctx context.Context, records *estate.Estate) error {
	company, err := records.Company(ctx, "")
	if err != nil {
		return err
	}
	if err = company.Probe(ctx); fault.Is(err, fault.NotPermitted) {
		return errors.New(fault.From(err).Message)
	}
	return err
}
