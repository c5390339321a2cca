package acceptance

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

const geminiConfig = ".gemini/settings.json"

func typeScriptEntry(url, token, more string) string {
	return fmt.Sprintf(`{"mcpServers":{"lumics":{"command":"npx","args":["-y","@zenixsolutions/lumics-mcp"],"env":{"LUMICS_TOKEN":%q,"LUMICS_BASE_URL":%q%s}}}}`, token, url, more)
}

func TestATypeScriptEntryOfAnotherTenantIsLeft(t *testing.T) {
	t.Parallel()
	for name, second := range map[string]func(s site) string{
		"another address": func(site) string {
			other := newSite(t, demo.Behaviour{})
			return typeScriptEntry(other.url, other.tenant.Mint(demo.Username, time.Hour), "")
		},
		"another company": func(s site) string {
			return typeScriptEntry(s.url, s.tenant.Token(), `,"LUMICS_COMPANY_ID":"`+demo.OtherCompanyID+`"`)
		},
	} {
		s := newSite(t, demo.Behaviour{})
		s.machine = s.with("LUMICS_BASE_URL=") // The entries give the address.
		own := second(s)
		s.put(cursorConfig, typeScriptEntry(s.url, s.tenant.Token(), ""))
		s.put(geminiConfig, own)
		for _, args := range []string{"", "--client cursor --client gemini", "--client gemini"} {
			s.says(s.pipe(1, "", "setup --yes --store file "+args), "--profile NAME --client gemini")
			if got := s.files()[geminiConfig]; got != own {
				t.Fatalf("%s: the second entry became %s", name, got)
			}
		}
		s.lacks(s.files()[cursorConfig]+s.files()[profilesFile], "npx", demo.OtherCompanyID)
		s.pipe(0, "", "setup --yes --store file --profile second --client gemini")
		s.says(s.files()[geminiConfig], "lumics-second")
		s.holdsTokens(2)
	}
}

func TestATypeScriptEntryOfTheSameTenantIsReplacedWithItsLimits(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.setUp("--allow-writes")
	s.put(geminiConfig, typeScriptEntry(s.url, s.tenant.Mint(demo.Username, time.Hour), `,"LUMICS_NO_DELETE":"on"`))
	s.says(s.pipe(0, "", "setup --yes --client gemini"), "no-delete mode")
	s.holdsTokens(1)
}

func TestAnEntrysOwnModeIsTold(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.put(geminiConfig, fmt.Sprintf(`{"mcpServers":{"lumics":{"command":%q,"env":{"LUMICS_READ_ONLY":"off"}}}}`, binary))
	s.says(s.pipe(1, s.tenant.Token(), "setup --yes --client cursor --client gemini --store file --token-stdin --allow-writes=false"),
		"The server for Cursor starts, lists 13 read-only tools", "In Gemini CLI, the entry overrules the profile with LUMICS_READ_ONLY, and is read-write")
	s.says(s.diagnose(0), "cursor ok", "gemini warning", "changes allowed", "delete from the entry: LUMICS_READ_ONLY")
}

func TestTheDemoNeverChangesATenantsProfile(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.setUp("")
	s.pipe(0, "", "setup --yes --demo --allow-writes --allow-bulk")
	s.says(s.files()[cursorConfig], `"lumics"`, `"lumics-demo"`)
	s.says(s.lumics(0, "call", "get_server_info", "--profile", "demo"), `"read-write"`)
	s.pipe(0, "", "logout --demo")
	s.says(s.lumics(0, "call", "get_server_info"), `"read-only"`, s.url, demo.CompanyName)
	s.pipe(0, "", "setup --yes --demo --remove")
	s.says(s.files()[cursorConfig], `"lumics"`)
	s.lacks(s.files()[cursorConfig], "lumics-demo")

	// Nor does a tenant take over what the demo was allowed.
	s.lacks(s.files()[profilesFile], "https:")
	s.pipe(0, s.tenant.Token(), "login --profile demo --store file --token-stdin --base-url "+s.url)
	s.says(s.lumics(0, "call", "get_server_info", "--profile", "demo"), `"read-only"`, s.url)
	s.lacks(s.files()[profilesFile], "ENABLE_BATCH_UPDATE", "CONFIRM")
	s.says(s.pipe(1, "", "setup --yes --demo"), "name another with --profile")
}

func TestLogoutClearsWhatKilledLoginsLeftAndNamesOtherProfiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.setUp("")
	s.setUp("--profile default-two")
	for _, name := range []string{"default-abcdefghijkl.json", "default-abcdefghijkm.json123456", "default-abcdefghijkn.json.lumics-unfinished-1"} {
		s.put("saved/credentials/"+name, s.tenant.Token())
	}
	s.says(s.pipe(0, "", "setup --yes --remove"), "default-two", "uninstall")
	s.says(s.pipe(0, "", "logout"), "default-two", "uninstall")
	s.holdsTokens(1)
	s.lumics(0, "call", "get_me", "--profile", "default-two")
}

func TestAPastedTokenStaysSignedInWhereLumicsRenewsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.says(s.setUp("--stay-signed-in"), "at least every 27 days")
	s.says(s.files()[profilesFile], `"renewsFor": 2592000`)
	s.says(s.pipe(0, s.tenant.Token(), "login --token-stdin --stay-signed-in --expires-in 10h"), "at least every 9 h")
	s.pipe(0, s.tenant.Token(), "login --token-stdin")
	s.says(s.files()[profilesFile], `"renewsFor": 36000`)
	s.holdsTokens(1)
	s.lacks(fmt.Sprint(s.files()), s.tenant.Token())
	s.says(s.pipe(0, s.tenant.Token(), "login --token-stdin --stay-signed-in=false"), "It expires on")

	s = newSite(t, demo.Behaviour{BearerCannotMint: true})
	s.says(s.pipe(1, s.tenant.Token(), "login --store file --token-stdin --stay-signed-in"), "cannot stay signed in", "Nothing was changed")
	s.holdsTokens(0)
}

func TestDoctorAsksOnlyForALoginWhenTheTokenHasExpired(t *testing.T) {
	t.Parallel()
	s := newSite(t, demo.Behaviour{})
	s.setUp("")
	for name, content := range s.files() {
		s.put(name, strings.ReplaceAll(content, s.tenant.Token(), s.tenant.Mint(demo.Username, -time.Hour)))
	}
	report := s.diagnose(1)
	s.says(report, "token failed", "cursor failed the entry starts, but is not signed in", "lumics-mcp login")
	s.lacks(report, "lumics-mcp setup")
}

func TestEachClientGetsItsEntry(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	files := []string{".gemini/config/mcp_config.json", ".codeium/windsurf/mcp_config.json", ".config/devin/mcp_config.json"}
	if runtime.GOOS == "windows" {
		files[2] = "AppData/Roaming/devin/mcp_config.json"
	}
	for _, name := range files {
		m.put(name, "{}")
	}
	m.lacks(m.pipe(0, "", "setup --yes --demo"), "Gemini CLI")
	for _, name := range files {
		m.says(m.files()[name], `"lumics"`)
	}
	m.pipe(0, "", "setup --yes --remove")
	for _, name := range files {
		m.lacks(m.files()[name], "lumics")
	}
}
