package cli

import (
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// remedies say how to add or replace each kind of credential, in the place where the user set it.
type remedies struct{ token, password, incompleteSignIn, missing string }

func remediesFor(cfg config.Config) remedies {
	if cfg.Bundle {
		const form = "in the extension's settings (Claude Desktop: Settings > Extensions > Lumics network monitoring > Configure)"
		return remedies{
			token:            "Paste a new token " + form + ", or clear it and give your email and password there, which do not expire.",
			password:         "Check the email and password " + form + ". The host garbles a password that holds $$ or $&: use a token for such an account.",
			incompleteSignIn: "Fill in both the email and the password " + form + ".",
			missing:          "Add a token, or your email and password, " + form + ".",
		}
	}
	return remedies{
		token:            "Set LUMICS_TOKEN to a new token and restart the client, or run `lumics-mcp setup` to stop editing it by hand.",
		password:         "Correct LUMICS_USERNAME and LUMICS_PASSWORD if need be, and restart the client.",
		incompleteSignIn: "LUMICS_USERNAME and LUMICS_PASSWORD go together: set both, and restart the client.",
		missing:          "Run `" + cfg.Command("setup") + "` in a terminal, or set LUMICS_TOKEN.",
	}
}

// newSource picks the first credential there is: the demo's, a token, a password, the profile's.
func newSource(cfg config.Config, mint credential.Minter) credential.Source {
	remedy := remediesFor(cfg)
	switch {
	case cfg.Demo:
		return credential.Fixed{Value: cfg.Token, Origin: "demo", Remedy: "Restart the demo."}
	case cfg.Token != "":
		return credential.Fixed{Value: cfg.Token, Origin: "LUMICS_TOKEN", Remedy: remedy.token}
	case cfg.Username != "" && cfg.Password != "":
		return &credential.SignIn{
			Username: cfg.Username, Password: cfg.Password, Origin: "LUMICS_USERNAME, renewed by signing in", Remedy: remedy.password,
			Mint: mint, Block: credential.BlockFor(cfg.ConfigDir, cfg.BaseURL, cfg.Username),
		}
	case cfg.Username != "" || cfg.Password != "":
		return credential.Fixed{Remedy: remedy.incompleteSignIn}
	}
	profiles, _ := cfg.ConfigDir.Profiles() // Each call reports a file that cannot be read.
	return &credential.Stored{Config: cfg, Mint: mint, Missing: remedy.missing, Started: profiles[cfg.Profile].Settings}
}
