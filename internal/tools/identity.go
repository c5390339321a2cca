package tools

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

// companyLookup bounds the one request that get_server_info makes, so that it also answers when Lumics does not.
const companyLookup = 5 * time.Second

func identityTools() []Tool {
	return []Tool{
		unscoped("get_me", "Show the signed-in Lumics user, role and company.", getMe),
		unscoped("get_server_info", "Show this server's version, company, mode and token expiry, and which setting hides each missing tool. Needs no credential.", getServerInfo),
		gated(Gate{"ENABLE_TOKEN_REVOCATION", func(cfg config.Config) bool { return cfg.EnableTokenRevocation }},
			declareWrite(Admin, "revoke_tokens", "Revoke every API token of the signed-in user, this server's and other programs' too. Cannot be undone.", false,
				intent(revoking))),
	}
}

func getMe(ctx context.Context, env Env, _ none) (render.Result, error) {
	user, err := env.Estate.Me(ctx)
	result := render.Result{Body: render.Object{Summary: "user " + user.Text("email"), Record: user}}
	if pin := env.Config.CompanyID; pin != "" && pin != user.Ref("company") {
		result.Notes = []string{"The other tools work in company " + pin + ", set by LUMICS_COMPANY_ID."}
	}
	return result, err
}

func getServerInfo(ctx context.Context, env Env, _ none) (result render.Result, _ error) {
	lookup, cancel := context.WithTimeout(ctx, companyLookup)
	defer cancel()
	user, err := env.Estate.User(lookup)
	cfg, status := env.Config, env.Estate.Credential(lookup)
	if err != nil {
		result.Notes = []string{"Lumics could not be asked for the company. " + fault.From(err).Error()}
	}
	company := user.Get("company")
	if cfg.CompanyID != "" && cfg.CompanyID != user.Ref("company") {
		company = record.ValueOf(cfg.CompanyID)
	}
	facts := record.Of(record.Set("version", version.String()), record.Set("baseUrl", cfg.BaseURL), record.Set("company", nil), record.Set("mode", Mode(cfg)),
		record.Set("demo", env.Estate.Simulated()), record.Set("crossCompany", cfg.AllowCrossCompany), record.Set("credential", status.Origin), record.Set("tokenExpires", nil))
	if id := record.IDOf(company); id != "" {
		facts = facts.With(record.Set("company", record.Of(record.Set("id", id), record.Field{Name: "name", Value: company.Get("name")})))
	}
	if !status.Expires.IsZero() {
		facts = facts.With(record.Set("tokenExpires", record.Stamp(status.Expires)))
	}
	var rows []record.Record
	for _, tool := range All() {
		row := record.Of(record.Set("name", Prefix+tool.Name), record.Set("class", tool.Class))
		if setting := tool.HiddenBy(cfg); setting != "" {
			row = row.With(record.Set("hiddenBy", setting))
		}
		rows = append(rows, row)
	}
	result.Body = render.Report{Summary: "lumics-mcp " + version.String(), Facts: facts, Sections: []render.Section{{Name: "tools", Rows: rows}}}
	return result, nil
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
