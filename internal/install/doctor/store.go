package doctor

import (
	"fmt"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
)

// Store says whether samples can be kept. It is never a failure, since answers are only slower without.
func Store(cfg config.Config, records *estate.Estate) Check {
	if !records.KeepsSamples() {
		return Check{Name: "samples", Status: Skipped, Detail: "none are kept, since LUMICS_STORE_MB or LUMICS_HISTORY_DAYS is 0"}
	}
	folder := cfg.ConfigDir.Path(estate.SamplesFolder)
	if err := store.Writable(folder); err != nil {
		return Check{"samples", Warning, "none can be kept, so answers are slower: " + err.Error(), "Make room on the disk, or allow writing in " + folder}
	}
	return Check{Name: "samples", Status: OK, Detail: fmt.Sprintf("they take %.0f of at most %d MB", float64(store.Size(folder))/1e6, cfg.StoreMB)}
}
