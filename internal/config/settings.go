package config

import (
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
)

// DefaultBaseURL is the hosted Lumics service.
const DefaultBaseURL = "https://app.lumics.io/api/v1"

type Setting struct {
	Name string
	// Default is parsed like any value; "" leaves the setting unset.
	Default string
	Help    string
	// Secret keeps the value out of profiles and marks it as sensitive in a form.
	Secret bool
	apply  func(*Config, string) error
}

func setting[T any](name, fallback, help string, parse func(string) (T, error), field func(*Config) *T) Setting {
	return Setting{Name: name, Default: fallback, Help: help, apply: func(cfg *Config, value string) (err error) {
		*field(cfg), err = parse(value)
		return err
	}}
}

func secret(s Setting) Setting {
	s.Secret = true
	return s
}

func anyText(value string) (string, error) { return value, nil }

// Settings is the table of all settings, in the manual's order.
var Settings = slices.Concat(commonSettings, httpSettings)

var commonSettings = []Setting{
	secret(setting("TOKEN", "", "The Lumics API token. It may be pasted with `Bearer `, with quotes, or as the whole `{\"token\":...}` reply.",
		CleanToken, func(c *Config) *string { return &c.Token })),
	setting("USERNAME", "", "With `LUMICS_PASSWORD`, instead of a token: the server signs in as needed, and keeps hour-long tokens in memory.",
		anyText, func(c *Config) *string { return &c.Username }),
	secret(setting("PASSWORD", "", "The password of `LUMICS_USERNAME`.",
		anyText, func(c *Config) *string { return &c.Password })),
	setting("PROFILE", DefaultProfile, "The saved profile to use. Flag: `--profile`.",
		parseProfile, func(c *Config) *string { return &c.Profile }),
	setting("CONFIG_DIR", "", "The folder of what is saved. Unset, it is `lumics-mcp` in the OS's config folder, or `%USERPROFILE%\\.lumics-mcp` on Windows. Flag: `--config-dir`.",
		parseFolder, func(c *Config) *Folder { return &c.ConfigDir }),
	setting("COMPANY_ID", "", "The company that every tool is pinned to. Unset, it is the token's own.",
		ParseCompanyID, func(c *Config) *string { return &c.CompanyID }),
	setting("BASE_URL", DefaultBaseURL, "The API's address. `http:` is accepted only for `127.0.0.1`, `localhost` and `[::1]`.",
		ParseBaseURL, func(c *Config) *string { return &c.BaseURL }),
	setting("CA_FILE", "", "A PEM file of certificate authorities to trust besides the system's.",
		ParsePath, func(c *Config) *string { return &c.CAFile }),
	setting("PROXY", "", "A proxy's URL. Unset, `HTTPS_PROXY` and `NO_PROXY` apply.",
		ParseProxy, func(c *Config) **url.URL { return &c.Proxy }),
	setting("DEMO", "off", "Use the built-in simulated tenant instead of Lumics. Flag: `--demo`.",
		ParseBool, func(c *Config) *bool { return &c.Demo }),

	setting("READ_ONLY", "off", "Only the tools that change nothing in Lumics exist.",
		ParseBool, func(c *Config) *bool { return &c.ReadOnly }),
	setting("NO_DELETE", "off", "No Destructive or Admin tools exist, except `undo_change`, which then refuses to delete.",
		ParseBool, func(c *Config) *bool { return &c.NoDelete }),
	setting("DRY_RUN", "off", "Write tools are listed, but only preview.",
		ParseBool, func(c *Config) *bool { return &c.DryRun }),
	setting("CONFIRM", "", "Ask the person before a Destructive or Admin call: `auto` (when the client can ask), `always` (else refuse) or `never`. Unset is as `auto`, except that [what needs a person](changes.md#what-needs-a-person) is refused when none can be asked.",
		oneOf(ConfirmAuto, ConfirmAlways, ConfirmNever), func(c *Config) *Confirm { return &c.Confirm }),
	setting("TOOLSETS", "all", "A comma-separated choice of "+toolsetNames()+". `get_me` and `get_server_info` are always on, and the journal's tools whenever writes are.",
		parseToolsets, func(c *Config) *[]Toolset { return &c.Toolsets }),
	setting("TOOL_LIST", "full", "`full`, or `lean`: [a few tools that reach the rest](answers.md#the-lean-list), in a quarter of the tokens. Setup and the bundle choose `lean`.",
		oneOf(Full, Lean), func(c *Config) *ToolList { return &c.ToolList }),
	setting("ALLOW_CROSS_COMPANY", "off", "Let a call name [a company other than the pinned one](companies.md), or all.",
		ParseBool, func(c *Config) *bool { return &c.AllowCrossCompany }),
	setting("ENABLE_BATCH_UPDATE", "off", "List `batch_update_devices` and the tools for [jobs](jobs.md).",
		ParseBool, func(c *Config) *bool { return &c.EnableBatchUpdate }),
	setting("ENABLE_TOKEN_REVOCATION", "off", "List `revoke_tokens`.",
		ParseBool, func(c *Config) *bool { return &c.EnableTokenRevocation }),

	setting("TIMEOUT_MS", "30000", "The time allowed for one request, from 1000 to 300000.",
		milliseconds(1000, 300_000), func(c *Config) *time.Duration { return &c.Timeout }),
	setting("CALL_TIMEOUT_MS", "50000", "The time allowed for one tool call, from 1000 to 600000. Most clients give up at 60 s.",
		milliseconds(1000, 600_000), func(c *Config) *time.Duration { return &c.CallTimeout }),
	setting("MAX_RETRIES", "2", "Retries per request, up to 10.",
		integer(0, 10), func(c *Config) *int { return &c.MaxRetries }),
	setting("MAX_RETRY_WAIT_MS", "30000", "The total wait between one request's retries, up to 600000.",
		milliseconds(0, 600_000), func(c *Config) *time.Duration { return &c.MaxRetryWait }),
	setting("LATE_WRITE_WAIT_MS", "5000", "How long a create, or a job's step, whose reply was lost gets to land before a repeat is sent, up to 60000.",
		milliseconds(0, 60_000), func(c *Config) *time.Duration { return &c.LateWriteWait }),
	setting("MAX_CONCURRENCY", "4", "Requests to Lumics at once, from 1 to 64.",
		integer(1, 64), func(c *Config) *int { return &c.MaxConcurrency }),

	setting("HISTORY_DAYS", "90", "How long the [local copy](history.md) keeps changes, up to 3650. Only `sync` applies a lower value to a history that exists. `0` keeps no copy.",
		integer(0, 3650), func(c *Config) *int { return &c.HistoryDays }),
	setting("STORE_MB", "1024", "The most disk that kept samples take. `0`, or `LUMICS_HISTORY_DAYS=0`, keeps none.",
		integer(0, 1_000_000), func(c *Config) *int { return &c.StoreMB }),
	setting("BACKGROUND_RATE", "1", "Requests a second for samples that no call is waiting for, `sync`'s among them. From 0.001 to 1000.",
		decimal(0.001, 1000), func(c *Config) *float64 { return &c.BackgroundRate }),
	setting("BACKGROUND_MB", "1000", "The most that those requests download in a day, over all processes. `0` makes none.",
		integer(0, 1_000_000), func(c *Config) *int { return &c.BackgroundMB }),
	setting("FILES_DIR", "", "The only folder whose [files](jobs.md#files) tools may use. Unset, it is `Lumics` in your documents folder.",
		ParsePath, func(c *Config) *string { return &c.FilesDir }),
	setting("METRIC_ROLES", "", "What this tenant's own metric names mean, such as `Calculated.rx=trafficIn:bits/s,Rate.lost=loss`. See [Health](health.md#what-the-names-mean).",
		role.ParseOverrides, func(c *Config) *role.Overrides { return &c.MetricRoles }),

	setting("MAX_OUTPUT_CHARS", "25000", "The longest text of a result, from 1000 to 1000000.",
		integer(1000, 1_000_000), func(c *Config) *int { return &c.MaxOutputChars }),
	setting("OUTPUT_FORMAT", "compact", "`compact` or `json`.",
		oneOf(Compact, JSON), func(c *Config) *Format { return &c.OutputFormat }),
	setting("LOG_LEVEL", "info", "`debug` (adds a record per call), `info`, `warn`, `error` or `silent`. Logs go to stderr.",
		parseLogLevel, func(c *Config) *slog.Level { return &c.LogLevel }),
}

// FieldType is a kind of field in the bundle's form.
type FieldType string

const (
	Text         FieldType = "string"
	Switch       FieldType = "boolean"
	FileChoice   FieldType = "file"
	FolderChoice FieldType = "directory"
)

// Form is how the bundle's form shows a setting to an operator.
type Form struct {
	Type        FieldType
	Title, Help string
	// On is a Switch's default.
	On bool
}

type FormSetting struct {
	Setting
	Form Form
}

// FormSettings returns the settings that the bundle's form has, in its order.
func FormSettings() []FormSetting {
	field := func(name string, form Form) FormSetting {
		return FormSetting{Settings[slices.IndexFunc(Settings, func(s Setting) bool { return s.Name == name })], form}
	}
	const rare = "Rarely needed. "
	return []FormSetting{
		field("TOKEN", Form{Type: Text, Title: "Lumics token", Help: "This is all that you need. Sign in to Lumics in your browser, open " + TokenPage(DefaultBaseURL, UsualLifetime) +
			" and paste all that it shows. That asks for 30 days; the number is seconds, so 86400 is a day."}),
		field("USERNAME", Form{Type: Text, Title: "Or: email", Help: "With your password, instead of a token, so that you stay signed in. Not for single sign-on."}),
		field("PASSWORD", Form{Type: Text, Title: "Password", Help: "Only with an email. If it holds $$ or $&, use a token instead."}),
		field("READ_ONLY", Form{Type: Switch, On: true, Title: "Read only", Help: "Turn this off to let the assistant add, edit and delete records. You are asked before each delete if this app can ask. If it cannot, the assistant's word is enough, even for what undo cannot bring back, such as a device's metric history."}),
		field("ENABLE_BATCH_UPDATE", Form{Type: Switch, Title: "Allow bulk changes", Help: "With Read only off, lets the assistant import spreadsheets, and edit or decommission many records in one change."}),
		field("FILES_DIR", Form{Type: FolderChoice, Title: "Advanced: folder for files", Help: rare + "Where exports go and spreadsheets are read from, if not Lumics in your documents folder."}),
		field("COMPANY_ID", Form{Type: Text, Title: "Advanced: company id", Help: rare + "Only to work in another company than your own."}),
		field("BASE_URL", Form{Type: Text, Title: "Advanced: Lumics API address", Help: rare + "Only if yours is not " + DefaultBaseURL + "."}),
		field("PROXY", Form{Type: Text, Title: "Advanced: proxy", Help: rare + "Only if your network needs one, such as http://proxy.example.com:8080."}),
		field("CA_FILE", Form{Type: FileChoice, Title: "Advanced: certificate authority file", Help: rare + "A PEM file, if your network inspects TLS."}),
		field("ALLOW_CROSS_COMPANY", Form{Type: Switch, Title: "Advanced: allow other companies", Help: rare + "Lets the assistant work in any company that your user can see."}),
		field("ENABLE_TOKEN_REVOCATION", Form{Type: Switch, Title: "Advanced: allow revoking tokens", Help: rare + "Lets the assistant end every API token of your user."}),
	}
}
