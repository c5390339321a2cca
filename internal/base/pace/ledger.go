package pace

import (
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
)

const (
	ledgerFile    = "spent.json"
	ledgerVersion = 1
	day           = 24 * time.Hour
)

// ledger is what processes know of each other's reading. Only the lock's holder writes it.
type ledger struct {
	Version int `json:"version"`
	// Bytes were downloaded on Day.
	Day    time.Time       `json:"day"`
	Bytes  int64           `json:"bytes"`
	Passes map[string]pass `json:"passes"`
}

// readLedger starts afresh if the file is missing, damaged or of another version.
func readLedger(limits Limits) (l ledger) {
	text, err := disk.ReadText(filepath.Join(limits.Folder, ledgerFile), 1<<20)
	if err != nil || json.Unmarshal(text, &l) != nil || l.Version != ledgerVersion || l.Bytes < 0 {
		l = ledger{Version: ledgerVersion}
	}
	if l.Passes == nil {
		l.Passes = map[string]pass{}
	}
	l.turnTo(limits.Now())
	return l
}

// turnTo begins a new day's count. A clock set back earns no bytes, and holds nothing up for longer than usual.
func (l *ledger) turnTo(now time.Time) {
	today := now.UTC().Truncate(day)
	if today.After(l.Day) {
		l.Bytes = 0
	}
	l.Day = today
	for name, last := range l.Passes {
		if last.At.After(now) {
			last.At = now
			l.Passes[name] = last
		} else if now.Sub(last.At) > 2*day {
			delete(l.Passes, name)
		}
	}
}

func (l *ledger) spent(limits Limits) bool { return !limits.Lifted && l.Bytes >= limits.DayBytes }

func (l *ledger) write(limits Limits) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	path := filepath.Join(limits.Folder, ledgerFile)
	_ = disk.RemoveUnfinished(path) // They only take room.
	return disk.WritePrivate(path, text)
}

// Spent reports whether the day's bytes are used up.
func (l Limits) Spent() bool { return new(readLedger(l)).spent(l) }
