// Package config reads the settings. One table declares them for the parser and the manual.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
)

// Prefix starts the environment variable of every setting.
const Prefix = "LUMICS_"

type Format string

const (
	Compact Format = "compact"
	JSON    Format = "json"
)

// Confirm is when the person is asked before a Destructive or Admin call.
type Confirm string

const (
	// ConfirmUnset is ConfirmAuto, except that what needs a person is refused when none can be asked.
	ConfirmUnset  Confirm = ""
	ConfirmAuto   Confirm = "auto"
	ConfirmAlways Confirm = "always"
	ConfirmNever  Confirm = "never"
)

// ToolList is which tools a client is shown.
type ToolList string

const (
	Full ToolList = "full"
	Lean ToolList = "lean"
)

// Toolset is a group of tools that can be listed or hidden together.
type Toolset string

const (
	Devices    Toolset = "devices"
	Collectors Toolset = "collectors"
	Components Toolset = "components"
	IPAM       Toolset = "ipam"
	Metrics    Toolset = "metrics"
	Insights   Toolset = "insights"
)

var AllToolsets = []Toolset{Devices, Collectors, Components, IPAM, Metrics, Insights}

type Config struct {
	Token     string
	Username  string
	Password  string
	Profile   string
	ConfigDir Folder
	CompanyID string
	BaseURL   string
	CAFile    string
	Proxy     *url.URL
	Demo      bool
	// These are not settings. Saved is the profile's settings as they were loaded, or nil if no profile is in use.
	Surface Surface
	Saved   Values
	// Given holds the settings that a source above the profile has set.
	Given map[string]bool
	// Unknown are the variables with our prefix that are no setting.
	Unknown []string

	Timeout        time.Duration
	CallTimeout    time.Duration
	MaxRetries     int
	MaxRetryWait   time.Duration
	LateWriteWait  time.Duration
	MaxConcurrency int

	MetricRoles role.Overrides
	HistoryDays int
	// HistoryDaysChosen is not a setting. It means that HistoryDays was given, and is not the default.
	HistoryDaysChosen bool
	// StoreMB is the most disk that kept samples take. 0 keeps none.
	StoreMB int
	// BackgroundRate is the requests a second of reads that no call waits for. It is above 0.
	BackgroundRate float64
	// BackgroundMB is the most that those reads download in a day, over all processes. 0 makes none.
	BackgroundMB int
	FilesDir     string

	MaxOutputChars int
	OutputFormat   Format
	LogLevel       slog.Level

	ReadOnly              bool
	NoDelete              bool
	DryRun                bool
	Confirm               Confirm
	Toolsets              []Toolset
	ToolList              ToolList
	AllowCrossCompany     bool
	EnableBatchUpdate     bool
	EnableTokenRevocation bool
	// LacksWriteScope is not a setting. It marks the copy for an OAuth caller who may only read.
	LacksWriteScope bool

	Transport Transport
	HTTP      HTTP
}

// Values holds settings as text, by their names without the prefix.
type Values map[string]string

func FromEnvironment(getenv func(string) string) Values {
	values := Values{}
	for _, setting := range Settings {
		values[setting.Name] = getenv(Prefix + setting.Name)
	}
	return values
}

// Get returns a trimmed value, or "" when it is unset. A bundle's host passes
// a field that was left blank as its unexpanded placeholder.
func (v Values) Get(name string) string {
	value := strings.TrimSpace(v[name])
	if strings.HasPrefix(value, "${user_config") && strings.HasSuffix(value, "}") {
		return ""
	}
	return value
}

// Parse takes each setting from the first source that has it. Its error names
// every bad value and the remedy.
func Parse(sources ...Values) (Config, error) {
	var cfg Config
	var problems []error
	for _, setting := range Settings {
		value := setting.Default
		for _, source := range sources {
			if given := source.Get(setting.Name); given != "" {
				value = given
				break
			}
		}
		if value == "" {
			continue
		}
		if err := setting.apply(&cfg, value); err != nil {
			problems = append(problems, fmt.Errorf("%s%s %w", Prefix, setting.Name, err))
		}
	}
	cfg.HistoryDaysChosen = slices.ContainsFunc(sources, func(source Values) bool { return source.Get("HISTORY_DAYS") != "" })
	for _, source := range sources {
		unknown, misspelt := source.strays()
		cfg.Unknown, problems = append(cfg.Unknown, unknown...), append(problems, misspelt...)
	}
	return cfg, errors.Join(problems...)
}

// With returns a copy of v overlaid by the others, the last one on top.
func (v Values) With(others ...Values) Values {
	merged := Values{}
	for _, values := range append([]Values{v}, others...) {
		maps.Copy(merged, values)
	}
	return merged
}
