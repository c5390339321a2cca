package config

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func defaults() Config {
	return Config{
		Profile: "default", BaseURL: DefaultBaseURL, Toolsets: AllToolsets,
		Timeout: 30 * time.Second, CallTimeout: 50 * time.Second,
		MaxRetries: 2, MaxRetryWait: 30 * time.Second, LateWriteWait: 5 * time.Second, MaxConcurrency: 4,
		HistoryDays: 90, StoreMB: 1024, BackgroundRate: 1, BackgroundMB: 1000, ToolList: "full", MaxOutputChars: 25000, OutputFormat: Compact, LogLevel: slog.LevelInfo,
		Transport: "stdio", HTTP: HTTP{Host: "127.0.0.1", Port: 3000},
	}
}

func wantConfig(t *testing.T, change func(*Config), sources ...Values) {
	t.Helper()
	want := defaults()
	change(&want)
	got, err := Parse(sources...)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("Parse(%v): %v (-want +got):\n%s", sources, err, diff)
	}
}

func TestUnsetValuesGiveTheDefaults(t *testing.T) {
	for _, blank := range []string{"", " \t\r\n", "${user_config.token}", " ${user_config.x} "} {
		wantConfig(t, func(*Config) {}, FromEnvironment(func(string) string { return blank }))
	}
}

func TestTheFirstSourceWithAValueWins(t *testing.T) {
	environment := map[string]string{"LUMICS_DEMO": "off", "LUMICS_MAX_RETRIES": "0", "LUMICS_READ_ONLY": "${user_config.read_only}", "DRY_RUN": "on"}
	expected := func(c *Config) {
		c.Demo = true
		c.MaxRetries = 0
		c.ReadOnly = true
	}
	wantConfig(t, expected,
		Values{"DEMO": "on"},
		FromEnvironment(func(name string) string { return environment[name] }),
		Values{"MAX_RETRIES": "overridden, so never parsed", "READ_ONLY": "on"})
}

func TestBooleans(t *testing.T) {
	for name, field := range map[string]func(*Config) *bool{
		"DEMO":                    func(c *Config) *bool { return &c.Demo },
		"READ_ONLY":               func(c *Config) *bool { return &c.ReadOnly },
		"NO_DELETE":               func(c *Config) *bool { return &c.NoDelete },
		"DRY_RUN":                 func(c *Config) *bool { return &c.DryRun },
		"ALLOW_CROSS_COMPANY":     func(c *Config) *bool { return &c.AllowCrossCompany },
		"ENABLE_BATCH_UPDATE":     func(c *Config) *bool { return &c.EnableBatchUpdate },
		"ENABLE_TOKEN_REVOCATION": func(c *Config) *bool { return &c.EnableTokenRevocation },
	} {
		for text, want := range map[string]bool{"1": true, "TRUE": true, "Yes": true, "on": true, "0": false, "False": false, "no": false, "OFF": false} {
			wantConfig(t, func(c *Config) { *field(c) = want }, Values{name: text})
		}
	}
}

func TestAcceptedValues(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	pem := filepath.Join(home, "my ca.pem")
	for _, tc := range []struct {
		name, value string
		change      func(*Config)
	}{
		{"TOKEN", "Bearer a.b.c", func(c *Config) { c.Token = "a.b.c" }},
		{"COMPANY_ID", `"5F1A00C0FFEE00000000A001"`, func(c *Config) { c.CompanyID = "5f1a00c0ffee00000000a001" }},
		{"BASE_URL", "HTTPS://Lumics.Example/api/v1//", func(c *Config) { c.BaseURL = "https://lumics.example/api/v1" }},
		{"BASE_URL", "http://127.0.0.1:81/api/v1", func(c *Config) { c.BaseURL = "http://127.0.0.1:81/api/v1" }},
		{"BASE_URL", "http://LOCALHOST/", func(c *Config) { c.BaseURL = "http://localhost" }},
		{"BASE_URL", "http://[::1]:81", func(c *Config) { c.BaseURL = "http://[::1]:81" }},
		{"CA_FILE", `"` + pem + `"`, func(c *Config) { c.CAFile = pem }},
		{"CA_FILE", "~/my ca.pem", func(c *Config) { c.CAFile = pem }},
		{"TOOLSETS", "IPAM, metrics devices,", func(c *Config) { c.Toolsets = []Toolset{IPAM, Metrics, Devices} }},
		{"TIMEOUT_MS", " 1000 ", func(c *Config) { c.Timeout = time.Second }},
		{"TIMEOUT_MS", "300000", func(c *Config) { c.Timeout = 5 * time.Minute }},
		{"CALL_TIMEOUT_MS", "600000", func(c *Config) { c.CallTimeout = 10 * time.Minute }},
		{"LATE_WRITE_WAIT_MS", "0", func(c *Config) { c.LateWriteWait = 0 }},
		{"MAX_RETRY_WAIT_MS", "0", func(c *Config) { c.MaxRetryWait = 0 }},
		{"MAX_CONCURRENCY", "1", func(c *Config) { c.MaxConcurrency = 1 }},
		{"MAX_OUTPUT_CHARS", "1000000", func(c *Config) { c.MaxOutputChars = 1e6 }},
		{"OUTPUT_FORMAT", "JSON", func(c *Config) { c.OutputFormat = JSON }},
		{"LOG_LEVEL", "Debug", func(c *Config) { c.LogLevel = slog.LevelDebug }},
		{"LOG_LEVEL", "warn", func(c *Config) { c.LogLevel = slog.LevelWarn }},
		{"LOG_LEVEL", "silent", func(c *Config) { c.LogLevel = slog.LevelError + 1 }},
	} {
		wantConfig(t, tc.change, Values{tc.name: tc.value})
	}
}

func TestProxy(t *testing.T) {
	for value, want := range map[string]string{
		"proxy.example:8080":             "http://proxy.example:8080",
		"'https://me:pw@proxy.example'":  "https://me:pw@proxy.example",
		"socks5://proxy.example:1080   ": "socks5://proxy.example:1080",
	} {
		if cfg, err := Parse(Values{"PROXY": value}); err != nil || cfg.Proxy.String() != want {
			t.Errorf("%q gave %v, %v, want %s", value, cfg.Proxy, err, want)
		}
	}
}

func TestBadValuesNameTheVariableAndTheRemedy(t *testing.T) {
	for _, tc := range []struct {
		name, remedy string
		values       []string
	}{
		{"TOKEN", "token", []string{"my secret", `{"jwt":"secret"}`, `{"token":"secret`, "secret…", `""`, "Bearer "}},
		{"COMPANY_ID", "24 hexadecimal", []string{"secret", strings.Repeat("a", 23), strings.Repeat("a", 25)}},
		{"BASE_URL", "must be a URL", []string{"secret", "ftp://lumics.example", "https://", "https://secret:port"}},
		{"BASE_URL", "https:", []string{"http://lumics.example", "http://127.0.0.2", "http://localhost.example", "http://localhost@lumics.example"}},
		{"BASE_URL", "remove", []string{"https://me:secret@lumics.example", "https://lumics.example?secret", "https://lumics.example?", "https://lumics.example#secret"}},
		{"PROXY", "must be a URL", []string{"ftp://me:secret@proxy.example", "http://", "me:secret@proxy.example:port"}},
		{"READ_ONLY", "true or false", []string{"secret", "2"}},
		{"TOOLSETS", "choose from devices", []string{"devices,alerts", ","}},
		{"TIMEOUT_MS", "1000 to 300000", []string{"999", "300001", "30s", "1e4", "secret"}},
		{"CALL_TIMEOUT_MS", "to 600000", []string{"0", "600001"}},
		{"MAX_RETRIES", "0 to 10", []string{"-1", "11"}},
		{"MAX_RETRY_WAIT_MS", "0 to 600000", []string{"-1"}},
		{"MAX_CONCURRENCY", "1 to 64", []string{"0", "65"}},
		{"MAX_OUTPUT_CHARS", "1000 to 1000000", []string{"999", "1000001"}},
		{"OUTPUT_FORMAT", "compact, json", []string{"secret"}},
		{"LOG_LEVEL", "debug, info", []string{"secret"}},
	} {
		for _, value := range tc.values {
			_, err := Parse(Values{tc.name: value})
			if err == nil || !strings.HasPrefix(err.Error(), Prefix+tc.name+" ") || !strings.Contains(err.Error(), tc.remedy) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s=%q gave %v, want the name and %q, and no secret", tc.name, value, err, tc.remedy)
			}
		}
	}
}

func TestEveryBadValueIsReportedAtOnce(t *testing.T) {
	_, err := Parse(Values{"DRY_RUN": "maybe", "LOG_LEVEL": "loud"})
	if err == nil || !strings.Contains(err.Error(), "LUMICS_DRY_RUN") || !strings.Contains(err.Error(), "LUMICS_LOG_LEVEL") {
		t.Errorf("got %v", err)
	}
}

var pastedTokens = []string{
	"a.b-c.d_e", `"a.b-c.d_e"`, "'a.b-c.d_e'", "“a.b-c.d_e”", "\ufeffa.b-c.d_e\r\n", "a.b-\r\nc.d_e",
	"Bearer a.b-c.d_e", `"bearer  a.b-c.d_e"`, `Bearer "a.b-c.d_e"`, "Authorization: Bearer a.b-c.d_e",
	`{"token":"a.b-c.d_e","expiresIn":86400}`, "'{\n  \"token\": \"a.b-c.d_e\"\n}'",
}

func TestCleanToken(t *testing.T) {
	for _, pasted := range pastedTokens {
		if got, err := CleanToken(pasted); got != "a.b-c.d_e" || err != nil {
			t.Errorf("CleanToken(%q) = %q, %v", pasted, got, err)
		}
	}
}

func FuzzCleanToken(f *testing.F) {
	for _, pasted := range append([]string{"", "{", `{"token":7}`, `{"token":"a\u0000"}`}, pastedTokens...) {
		f.Add(pasted)
	}
	f.Fuzz(func(t *testing.T, pasted string) {
		token, err := CleanToken(pasted)
		if (token == "") != (err != nil) {
			t.Fatalf("got %q, %v", token, err)
		}
		if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) || strings.Trim(token, quotes) != token {
			t.Errorf("%q is not fit for a header", token)
		}
	})
}
