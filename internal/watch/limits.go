// Package watch reads samples that no call waits for, so that the store has them when a call does.
package watch

import (
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// MB is the unit of the settings.
	MB = 1_000_000
	// width keeps to the usual rate while a reply takes up to two seconds.
	width = 2
)

func limitsOf(cfg config.Config, records *estate.Estate) pace.Limits {
	return pace.Limits{
		Folder: cfg.ConfigDir.Path(estate.SamplesFolder), Rate: cfg.BackgroundRate, Width: min(width, cfg.MaxConcurrency),
		DayBytes: int64(cfg.BackgroundMB) * MB, Busy: records.Busy, Now: records.Now,
	}
}
