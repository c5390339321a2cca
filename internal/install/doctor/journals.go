package doctor

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
)

// Journals has a failure for each journal in the config folder that cannot be used, and for each window in any
// of them that should have ended. It asks Lumics nothing.
func Journals(cfg config.Config) (checks []Check) {
	unusable := journal.CheckAll(cfg.ConfigDir)
	open, err := change.OpenWindows(cfg.ConfigDir, time.Now)
	if err != nil && unusable == nil {
		unusable = []error{err}
	}
	for _, err := range unusable {
		checks = append(checks, Check{Name: "journal", Status: Failed, Detail: setup.Explain(err)})
	}
	for _, w := range open {
		if w.Overdue {
			checks = append(checks, Check{"Maintenance", Failed, w.String(), setup.HowToEnd(cfg, w)})
		}
	}
	return checks
}
