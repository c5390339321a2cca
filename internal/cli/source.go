package cli

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// remedies say how to add or replace each kind of credential, in the place where the user set it.
type remedies struct{ token, password, incompleteSignIn, missing string }

func remediesFor(cfg config.Config) remedies {
	getAnother := credential.GetAnother(cfg.BaseURL, cfg.Token)
	if cfg.Surface == config.Extension {
		return remedies{
			token:            getAnother + `, and paste it as "Lumics token" in ` + config.FormPlace + ". Or give your email and password there, to stay signed in.",
			password:         "Check the email and password in " + config.FormPlace + ". If the password holds $$ or $&, give a token instead.",
			incompleteSignIn: "Fill in both the email and the password in " + config.FormPlace + ".",
			missing:          "Add a token, or your email and password, in " + config.FormPlace + ". A token is at " + config.TokenPage(cfg.BaseURL, config.UsualLifetime) + " while you are signed in to Lumics.",
		}
	}
	all := remedies{
		token:            getAnother + ". Set LUMICS_TOKEN to it and restart the client, or run `lumics-mcp setup` to stop editing it by hand.",
		password:         "Correct LUMICS_USERNAME and LUMICS_PASSWORD if need be, and restart the client.",
		incompleteSignIn: "LUMICS_USERNAME and LUMICS_PASSWORD go together: set both, and restart the client.",
		missing:          "Run `" + cfg.Command("setup") + "` in a terminal, or set LUMICS_TOKEN.",
	}
	if cfg.Surface == config.Console {
		all.token, all.missing = getAnother+", and add a profile with it under Settings.", "Add a profile under Settings."
	}
	return all
}

// newSource gives the credential of some settings, under the gates of their profile.
func newSource(cfg config.Config, endpoint *lumics.Endpoint, now func() time.Time) credential.Source {
	source := firstCredential(cfg, endpoint, now)
	if cfg.Saved == nil || cfg.Demo {
		return source
	}
	return credential.Gated{Source: source, Config: cfg}
}

// firstCredential picks the first there is: the demo's, a token, a password, the profile's.
func firstCredential(cfg config.Config, endpoint *lumics.Endpoint, now func() time.Time) credential.Source {
	remedy := remediesFor(cfg)
	token := credential.Fixed{Value: cfg.Token, Origin: cfg.Name("TOKEN"), Remedy: remedy.token, Now: now}
	signIn := &credential.SignIn{
		Username: cfg.Username, Password: cfg.Password, Origin: cfg.Name("USERNAME") + ", renewed by signing in", Remedy: remedy.password,
		Mint: endpoint.SignIn, Block: credential.BlockFor(cfg.ConfigDir, cfg.BaseURL, cfg.Username),
	}
	switch canSignIn := cfg.Username != "" && cfg.Password != ""; {
	case cfg.Demo:
		return credential.Fixed{Value: cfg.Token, Origin: "demo", Remedy: "Restart the demo.", Now: now}
	case cfg.Token != "" && canSignIn:
		return &credential.Either{First: token, Then: signIn}
	case cfg.Token != "":
		return token
	case canSignIn:
		return signIn
	case cfg.Username != "" || cfg.Password != "":
		return credential.Fixed{Remedy: remedy.incompleteSignIn}
	}
	return &credential.Stored{Config: cfg, Mint: endpoint.SignIn, Renew: endpoint.Renew, Missing: remedy.missing, Now: now}
}
