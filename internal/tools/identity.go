package tools

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// companyLookup bounds the one request that get_server_info makes, so that it also answers when Lumics does not.
const companyLookup = 5 * time.Second

func identityTools() []Tool {
	return []Tool{
		unscoped("get_me", "Show the signed-in Lumics user, role and company.", getMe),
		companyTool(),
		unscoped("get_server_info", "Show this server's version, company, mode and token expiry, and which setting hides each missing tool. Needs no credential.", getServerInfo),
		gated(Gate{"ENABLE_TOKEN_REVOCATION", func(cfg config.Config) bool { return cfg.EnableTokenRevocation }},
			declareWrite(Admin, "revoke_tokens", "Revoke every API token of the signed-in user, this server's and other programs' too. Cannot be undone.", unscopedWrite,
				intent(func(none) change.Intent { return plan.Revoke{} }))),
	}
}

func getMe(ctx context.Context, env Env, _ none) (*document.Document, error) {
	user, err := env.Estate.Me(ctx)
	if pin := env.Config.CompanyID; pin != "" && pin != user.Ref("company") {
		caveat.Add(ctx, caveat.State.About("company", "The other tools work in company %s, set by %s.", pin, env.Config.Name("COMPANY_ID")))
	}
	return &document.Document{Summary: "user " + user.Text("email"), Facts: user}, err
}

type serverInfoArgs struct {
	CheckUpdates bool `json:"checkUpdates"`
}

func getServerInfo(ctx context.Context, env Env, args serverInfoArgs) (*document.Document, error) {
	lookup, cancel := context.WithTimeout(ctx, companyLookup)
	defer cancel()
	user, err := env.Estate.User(lookup)
	cfg, status := env.Config, env.Estate.Credential(lookup)
	if err != nil {
		caveat.Add(ctx, caveat.State.About("company", "Lumics could not be asked for the company. %v", fault.From(err)))
	}
	company := user.Get("company")
	if cfg.CompanyID != "" && cfg.CompanyID != user.Ref("company") {
		company = record.ValueOf(cfg.CompanyID)
	}
	facts := serverFacts{Version: version.String(), BaseURL: cfg.BaseURL, Mode: Mode(cfg), Demo: env.Estate.Simulated(), CrossCompany: cfg.AllowCrossCompany, Credential: status.Origin}
	if id := record.IDOf(company); id != "" {
		facts.Company = new(record.Of(record.Set("id", id), record.Field{Name: "name", Value: company.Get("name")}))
	}
	if !status.Expires.IsZero() {
		facts.TokenExpires = new(record.Stamp(status.Expires))
	}
	if args.CheckUpdates {
		if update, err := version.Check(ctx, env.Transport, cfg.Surface == config.Extension); err != nil {
			caveat.Add(ctx, caveat.Unread.About("update", "Missing: the update check, since %v.", err))
		} else {
			facts.Update = update.String()
		}
	}
	var rows []toolRow
	for _, tool := range All() {
		rows = append(rows, toolRow{Prefix + tool.Name, tool.Class, cfg.Reword(tool.HiddenBy(cfg))})
	}
	if cfg.ReadOnly {
		caveat.Add(ctx, caveat.State.About("mode", "Changing records is %s", cfg.TurnedOff(config.Prefix+"READ_ONLY")))
	}
	return &document.Document{Summary: "lumics-mcp " + version.String(), Facts: document.FactsOf(facts), Tables: always("tools", rows)}, nil
}

type serverFacts struct {
	Version      string         `json:"version"`
	BaseURL      string         `json:"baseUrl"`
	Company      *record.Record `json:"company"`
	Mode         string         `json:"mode"`
	Demo         bool           `json:"demo"`
	CrossCompany bool           `json:"crossCompany"`
	Credential   string         `json:"credential"`
	TokenExpires *string        `json:"tokenExpires"`
	Update       string         `json:"update,omitzero"`
}

type toolRow struct {
	Name     string `json:"name"`
	Class    Class  `json:"class"`
	HiddenBy string `json:"hiddenBy,omitzero"`
}

// Mode names what the settings let the tools do.
func Mode(cfg config.Config) string {
	switch {
	case cfg.ReadOnly || cfg.LacksWriteScope:
		return "read-only"
	case cfg.DryRun:
		return "dry-run"
	case cfg.NoDelete:
		return "no-delete"
	}
	return "read-write"
}
