package credential

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// Stored is a profile's credential. It looks at the profile on each use, so a
// new login needs no restart, and opens the keyring only when that has changed.
type Stored struct {
	// Now is as in Fixed.
	Now func() time.Time
	// Config is what the server was started with.
	Config config.Config
	Mint   Minter
	// Missing is the sentence that says how to add a credential when there is no profile.
	Missing string
	// Renew, if set, keeps up a token that was saved to be renewed.
	Renew Renewer

	flight singleflight.Group
	mu     sync.Mutex
	loaded config.Credential
	source Source
}

func (s *Stored) current(ctx context.Context) (Source, error) {
	cfg := s.Config
	profiles, err := cfg.ConfigDir.Profiles()
	if err != nil {
		return nil, fault.New(fault.NotConfigured, "%v.", err)
	}
	profile, found := profiles[cfg.Profile]
	saved := profile.Credential
	login := "Run `" + cfg.Command("login") + "` in a terminal; no restart is needed."
	if cfg.Surface == config.Console {
		login = "Sign in again under Settings."
	}
	switch {
	case !found, saved.ID == "" && cfg.Surface == config.Extension:
		return Fixed{Remedy: s.Missing}, nil
	case saved.ID == "":
		return Fixed{Remedy: login}, nil
	case saved.BaseURL != cfg.BaseURL:
		return nil, fault.New(fault.NotConfigured, "The saved credential is for %s and is never sent elsewhere, but this server is set to %s. Unset %s, or restart the client if setup has changed the address.", saved.BaseURL, cfg.BaseURL, cfg.Name("BASE_URL"))
	}
	s.mu.Lock()
	source := s.source
	known := s.loaded == saved
	s.mu.Unlock()
	if known {
		return source, nil
	}
	select {
	case opened := <-s.flight.DoChan(saved.ID, func() (any, error) { return s.open(context.WithoutCancel(ctx), saved, login) }):
		source, _ := opened.Val.(Source)
		return source, opened.Err
	case <-ctx.Done():
		return nil, fault.New(fault.NotConfigured, "The keyring has not answered yet. Answer its dialog if there is one, and try again.")
	}
}

func (s *Stored) open(ctx context.Context, saved config.Credential, login string) (Source, error) {
	cfg := s.Config
	secret, err := Vault{cfg.ConfigDir, cfg.Profile}.Load(ctx, saved)
	if errors.Is(err, ErrKeyring) {
		return nil, fault.New(fault.NotConfigured, "The credential is in the keyring, but %v. Unlock it and try again, or run `%s --store file`.", err, cfg.Command("login"))
	} else if err != nil {
		return nil, fault.New(fault.NotConfigured, "The saved credential cannot be used: %v. %s", err, login)
	}
	origin := "profile " + cfg.Profile + " (" + string(saved.Store) + ")"
	fixed := Fixed{Value: secret, Origin: origin, Remedy: login, Now: s.Now}
	if saved.Username == "" {
		fixed.Remedy = GetAnother(saved.BaseURL, secret) + ". " + login
	}
	var source Source = fixed
	if saved.RenewsFor > 0 && s.Renew != nil {
		fixed.Origin += ", renewed while in use"
		renewed := &renewing{vault: Vault{cfg.ConfigDir, cfg.Profile}, saved: saved, renew: s.Renew, fixed: fixed}
		renewed.hold(secret)
		source = renewed
	} else if saved.StaySignedIn {
		source = &SignIn{
			Username: saved.Username, Password: secret, Origin: origin + ", renewed by signing in", Remedy: login,
			Mint: s.Mint, Block: BlockFor(cfg.ConfigDir, saved.BaseURL, saved.Username), Saved: true,
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded != saved {
		s.loaded = saved
		s.source = source
	}
	return s.source, nil
}

func (s *Stored) Token(ctx context.Context) (string, error) {
	source, err := s.current(ctx)
	if err != nil {
		return "", err
	}
	return source.Token(ctx)
}

func (s *Stored) Refused(ctx context.Context, token string) error {
	source, err := s.current(ctx)
	if err != nil {
		return err
	}
	if fixed, isFixed := source.(Fixed); isFixed && fixed.Value != token {
		return nil
	}
	return source.Refused(ctx, token)
}

func (s *Stored) Revoked(ctx context.Context) {
	if source, err := s.current(ctx); err == nil {
		source.Revoked(ctx)
	}
}

func (s *Stored) Status(ctx context.Context) Status {
	source, err := s.current(ctx)
	if err != nil {
		return Status{Origin: "unusable"}
	}
	return source.Status(ctx)
}
