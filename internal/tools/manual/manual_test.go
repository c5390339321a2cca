package manual

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const root = "../../.."

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(filepath.Join(root, path), []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), want); diff != "" {
		t.Errorf("%s has drifted; run go test ./internal/tools/manual -update\n%s", path, diff)
	}
}

func TestGeneratedPagesAreCurrent(t *testing.T) {
	for path, generated := range map[string]string{"docs/settings.md": Settings(), "docs/tools.md": Tools(), "docs/query.md": Tables()} {
		written, _, _ := strings.Cut(read(t, path), Marker)
		checkGenerated(t, path, written+Marker+generated)
	}
}

func TestManifestAndListingsAreCurrent(t *testing.T) {
	const version = "0.0.0-dev"
	checkGenerated(t, "manifest.json", Manifest(version, Platforms))
	checkGenerated(t, "bundle/server.json", RegistryEntry(version, strings.Repeat("0", 64)))
	checkGenerated(t, "bundle/plugin/.claude-plugin/plugin.json", Plugin(version))
}

func TestThePrivacyPolicyIsTheReadmesUnderTheModulesOwner(t *testing.T) {
	module := strings.Fields(read(t, "go.mod"))[1]
	policies := gjson.Get(read(t, "manifest.json"), "privacy_policies").Array()
	if len(policies) != 1 || policies[0].Str != "https://"+module+"#privacy" || !regexp.MustCompile(`(?m)^## Privacy\r?$`).MatchString(read(t, "README.md")) {
		t.Errorf("the policies are %v, which is not the README's Privacy section at %s", policies, module)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	readme := read(t, "README.md")
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		path, _ := filepath.Rel(root, page)
		path = filepath.ToSlash(path)
		if path != "README.md" && !strings.Contains(readme, "("+path+")") {
			t.Errorf("the README does not list %s", path)
		}
		for _, link := range links.FindAllStringSubmatch(read(t, path), -1) {
			target, anchor, _ := strings.Cut(link[1]+link[2], "#")
			if target = filepath.Join(filepath.Dir(path), target); link[1]+link[2] == "#"+anchor {
				target = path
			}
			if text := read(t, target); anchor != "" && !slices.Contains(anchorsOf(text), anchor) {
				t.Errorf("%s: %s has no heading %s", path, target, anchor)
			}
		}
	}
}

var (
	links     = regexp.MustCompile(`\]\(([^):]+)\)|src="([^":]+)"`)
	headings  = regexp.MustCompile(`(?m)^#+ (.+?)\r?$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range headings.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualCanBeReadInAnEvening(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	size := len(read(t, "README.md"))
	for _, page := range pages {
		written, _, _ := strings.Cut(read(t, "docs/"+filepath.Base(page)), "<!-- The rest of this page is generated")
		size += len(written)
	}
	if size >= 120_000 {
		t.Errorf("the written pages have %d bytes", size)
	}
}
