package acceptance

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const (
	cursorConfig = ".cursor/mcp.json"
	profilesFile = "saved/profiles.json"
)

// site is a machine with a tenant's URL, a config folder named saved, and no credential.
type site struct {
	*machine
	tenant *demo.Tenant
	url    string
}

func newSite(t *testing.T, behaviour demo.Behaviour) site {
	m := newMachine(t)
	tenant := demo.New(demo.Options{Devices: 5, Record: true, Behaviour: behaviour})
	url := servertest.Listen(t, tenant)
	return site{m.with("LUMICS_BASE_URL="+url, "LUMICS_CONFIG_DIR="+filepath.Join(m.home, "saved")), tenant, url}
}

// pipe runs the program with a secret on standard input, and checks that no secret is printed.
func (m *machine) pipe(status int, secret, args string) string {
	m.t.Helper()
	stdout, stderr := m.run(status, secret, binary, strings.Fields(args)...)
	m.lacks(stdout+stderr, "eyJ", demo.Password)
	return stdout + stderr
}

func (s site) setUp(args string) string {
	s.t.Helper()
	return s.pipe(0, s.tenant.Token(), "setup --yes --client cursor --store file --token-stdin "+args)
}

func (m *machine) says(text string, phrases ...string) {
	m.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			m.t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func (m *machine) lacks(text string, phrases ...string) {
	m.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			m.t.Errorf("%q is in:\n%s", phrase, text)
		}
	}
}

func (m *machine) put(name, content string) {
	path := filepath.Join(m.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
}

// files returns the content of every file in the home folder.
func (m *machine) files() map[string]string {
	files := map[string]string{}
	home := os.DirFS(m.home)
	err := fs.WalkDir(home, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(home, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		m.t.Fatal(err)
	}
	return files
}

// holdsTokens checks how many files hold a token, that those are private, and that none holds the password.
func (m *machine) holdsTokens(want int) {
	m.t.Helper()
	var names []string
	for name, content := range m.files() {
		m.lacks(content, demo.Password)
		if !strings.Contains(content, "eyJ") {
			continue
		}
		names = append(names, name)
		if info, err := os.Stat(filepath.Join(m.home, name)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			m.t.Errorf("%s is not private: %v", name, err)
		}
	}
	if len(names) != want {
		m.t.Errorf("tokens are in %q, want %d files", names, want)
	}
}

func (s site) signIns() (count int) {
	for _, request := range s.tenant.Requests() {
		if request.Path == "/me/token" {
			count++
		}
	}
	return count
}

func TestSetupWithATokenThenAgainThenRemove(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	const own = "{\n  // mine\n  \"mcpServers\": {\n    \"other\": {\"command\": \"x\"}\n  }\n}\n"
	s.put(cursorConfig, own)
	s.says(s.setUp("--dry-run"), "mcp.json", "nothing was changed")
	if files := s.files(); !maps.Equal(files, map[string]string{cursorConfig: own}) {
		t.Errorf("a dry run left %q", files)
	}
	s.says(s.pipe(0, "Authorization: Bearer "+s.tenant.Token()+"\r\n", "setup --yes --client cursor --store file --token-stdin"), demo.CompanyName, "read-only tools", "over 30 days")
	s.holdsTokens(1)
	first := s.files()
	s.says(first[cursorConfig], "// mine", `"lumics"`, "--config-dir")
	s.says(s.setUp(""), "already has the entry")
	s.pipe(0, "", "setup --yes")
	s.pipe(0, "", "setup --remove --dry-run")
	if files := s.files(); !maps.Equal(files, first) {
		t.Errorf("later runs changed %q to %q", first, files)
	}
	s.says(s.pipe(0, "", "setup --yes --remove"), "logout")
	if got := s.files()[cursorConfig]; got != own {
		t.Errorf("removal left %q", got)
	}
}

func TestSetupMintsFromAPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	const args = "setup --yes --client cursor --store file --password-stdin --username " + demo.Username
	for flag, seconds := range map[string]string{"": "86400", "--expires-in=7d": "604800"} {
		s.tenant.ResetRequests()
		s.lacks(s.pipe(0, demo.Password+"\r\n", args+" "+flag), "over 30 days")
		if got := s.tenant.Requests()[0].Query.Get("expiresIn"); got != seconds || s.signIns() != 1 {
			t.Errorf("%d sign-ins, for %s seconds, want one for %s", s.signIns(), got, seconds)
		}
		s.holdsTokens(1)
	}
}

func TestSetupOfTheDemo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.pipe(0, "", "setup --yes --demo --client cursor")
	m.says(m.lumics(0, "call", "get_me"), "Demo data")
	m.holdsTokens(0)
}

func TestSetupRefusalsChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{MeWithoutCompany: true})
	const yes, token = "setup --yes --client cursor --store file ", "--token-stdin "
	for _, tc := range []struct{ stdin, args, want string }{
		{"", "setup", "--yes"},
		{"", "login", "--token-stdin"},
		{"", yes, "no credential"},
		{"", yes + token, "empty"},
		{"wrong", yes + token, "refused the token"},
		{"wrong", yes + "--password-stdin --username " + demo.Username, "refused the email"},
		{"wrong", yes + "--password-stdin", "--username"},
		{"", yes + "--stay-signed-in", "only in the keyring"},
		{"", yes + "--expires-in 1M", "minutes or months"},
		{"", yes + "--store vault", "keyring or file"},
		{"", yes + "--client cursr", "no client"},
		{s.tenant.Token(), yes + token, "--company-id"},
		{s.tenant.Token(), yes + token + "--company-id " + strings.Repeat("0", 24), "sees nothing"},
	} {
		s.says(s.pipe(1, tc.stdin, tc.args), tc.want)
	}
	if files := s.files(); len(files) > 0 {
		t.Errorf("refusals left %q", files)
	}
	s.says(s.setUp("--company-id "+demo.CompanyID), demo.CompanyID)
}

func TestSetupOfTwoProfilesBesideABrokenClient(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	const gemini, broken = ".gemini/settings.json", "{\n  \"a\": 1\n  \"b\": 2\n}"
	s.put(gemini, broken)
	s.says(s.pipe(1, s.tenant.Token(), "setup --yes --client gemini --client cursor --store file --token-stdin"), "left alone", "line 3")
	s.says(s.setUp("--profile rw --allow-writes"), "changes allowed")
	s.says(s.files()[cursorConfig], `"lumics"`, `"lumics-rw"`)
	s.says(s.files()[gemini], broken)
	s.holdsTokens(2)
	s.says(s.lumics(0, "call", "get_server_info"), `"read-only"`)
	s.says(s.lumics(0, "call", "get_server_info", "--profile", "rw"), `"read-write"`)
	s.pipe(0, "", "setup --yes --remove --client cursor --profile rw")
	s.says(s.files()[cursorConfig], `"lumics"`)
	s.lacks(s.files()[cursorConfig], "lumics-rw")
}

func TestSetupImportsATypeScriptEntry(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.put(cursorConfig, `{"mcpServers":{"lumics":{"command":"npx","args":["-y","@zenixsolutions/lumics-mcp"],"env":{"LUMICS_TOKEN":"`+
		s.tenant.Token()+`","LUMICS_BASE_URL":"`+s.url+`","LUMICS_TIMEOUT_MS":"12345"}}}}`)
	s.pipe(0, "", "setup --yes --client cursor --store file")
	s.lacks(s.files()[cursorConfig], "npx", "eyJ")
	s.says(s.files()[profilesFile], "12345")
	s.holdsTokens(1) // Not even the backup keeps it.
}
