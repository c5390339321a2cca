//go:build external

package consoletest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// ownEnvironment has the real home folder, where npm finds its settings.
var ownEnvironment = os.Environ()

// axeSource installs the accessibility checker.
var axeSource = sync.OnceValues(func() (string, error) {
	folder, err := os.MkdirTemp("", "axe")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	install := exec.Command("npm", "install", "--no-audit", "--no-fund", "--prefix", folder, "axe-core@4.14.1")
	install.Env = ownEnvironment
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	source, err := os.ReadFile(filepath.Join(folder, "node_modules", "axe-core", "axe.min.js"))
	return string(source), err
})

// seriousFaults gives what axe-core rates serious or critical on the page as it is.
func (b *Browser) seriousFaults() string {
	b.t.Helper()
	source, err := axeSource()
	if err != nil {
		b.t.Fatal(err)
	}
	if b.Eval("typeof axe") == "undefined" {
		b.Eval("(() => {" + source + "\n}).call(window)")
	}
	b.Eval(`(window.axeFound = undefined, axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => window.axeFound = violations
		.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html.slice(0, 200) + " " + v.nodes[0].failureSummary).join("\n"), e => window.axeFound = String(e)))`)
	b.Until("window.axeFound !== undefined")
	return b.Eval("window.axeFound")
}
