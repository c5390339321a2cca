//go:build external && linux

package acceptance

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// snapshot releases the last commit once, from a fresh clone whose remote is a local path.
var snapshot = sync.OnceValues(func() (dist string, err error) {
	clone := filepath.Join(scratch, "clone")
	for _, args := range [][]string{{"git", "clone", "--quiet", repository, clone}, {"goreleaser", "check"}, {"goreleaser", "release", "--snapshot", "--clean"}} {
		cmd := exec.Command(args[0], args[1:]...)
		if args[0] != "git" {
			cmd.Dir = clone
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", args, err, output)
		}
	}
	return filepath.Join(clone, "dist"), nil
})

func released(t *testing.T) (dist, version string) {
	t.Helper()
	dist, err := snapshot()
	if err != nil {
		t.Fatal(err)
	}
	return dist, gjson.Get(readFile(t, dist, "metadata.json"), "version").Str
}

func TestReleaseHashesMatchTheirFiles(t *testing.T) {
	dist, version := released(t)
	hash := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, dist, name)))) }
	for suffix := range strings.FieldsSeq(`.mcpb _darwin_all.tar.gz _linux_amd64.tar.gz _linux_arm64.tar.gz _windows_amd64.zip _windows_arm64.zip
		_linux_amd64.deb _linux_arm64.deb _linux_amd64.rpm _linux_arm64.rpm`) {
		name := "lumics-mcp_" + version + suffix
		servertest.Contains(t, readFile(t, dist, "checksums.txt"), hash(name)+"  "+name)
	}
	cask := strings.ReplaceAll(readFile(t, dist, "homebrew", "Casks", "lumics-mcp.rb"), "#{version}", version)
	downloads := regexp.MustCompile(`url "[^"]*/([^/"]+)"\s+sha256 "(\w+)"`).FindAllStringSubmatch(cask, -1)
	for _, platform := range gjson.Get(readFile(t, dist, "scoop", "lumics-mcp.json"), "architecture").Map() {
		downloads = append(downloads, []string{"", filepath.Base(platform.Get("url").Str), platform.Get("hash").Str})
	}
	if len(downloads) != 5 {
		t.Errorf("the cask and the Scoop manifest have %d downloads, want 5:\n%s", len(downloads), cask)
	}
	for _, download := range downloads {
		if hash(download[1]) != download[2] {
			t.Errorf("the hash of %s is wrong", download[1])
		}
	}
}

func TestReleaseDebInstallsRunsAndUninstalls(t *testing.T) {
	dist, version := released(t)
	m := newMachine(t).with("PATH=/usr/sbin:/usr/bin:/sbin:/bin")
	root := filepath.Join(m.home, "root")
	if err := os.MkdirAll(filepath.Join(root, "var", "lib", "dpkg"), 0o755); err != nil {
		t.Fatal(err)
	}
	dpkg := func(args ...string) {
		m.run(0, "", "dpkg", append([]string{"--root=" + root, "--log=" + os.DevNull, "--force-not-root"}, args...)...)
	}
	dpkg("--install", filepath.Join(dist, "lumics-mcp_"+version+"_linux_"+runtime.GOARCH+".deb"))
	installed := filepath.Join(root, "usr", "bin", "lumics-mcp")
	shown, _ := m.run(0, "", installed, "version")
	tour, _ := m.run(0, "", installed, "demo")
	servertest.Contains(t, shown+tour+readFile(t, root, "usr/share/bash-completion/completions/lumics-mcp"), "lumics-mcp "+version+"\n", "fra-fw-01", "bash completion")
	dpkg("--purge", "lumics-mcp")
	if _, err := os.Stat(filepath.Join(root, "usr")); err == nil {
		t.Error("files were left behind")
	}
}
