package problems

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// mostBytes is room for some thousands of rules.
const mostBytes = 1 << 20

// File is a company's rules, which people may edit while processes do.
type File struct {
	Path string
	// Clock gives the zone of times that have none.
	Clock when.Clock
}

// text is empty if there is no file.
func (f File) text() (string, error) {
	text, err := disk.ReadText(f.Path, mostBytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(text), err
}

// Read is Parse of the file.
func (f File) Read() ([]Rule, []Mistake, error) {
	text, err := f.text()
	if err != nil {
		return nil, nil, err
	}
	return Parse(text, f.Clock)
}

// Edit takes out the rules with an id, which it returns, and puts in another unless that is nil.
func (f File) Edit(ctx context.Context, id string, put *Rule, preview bool) (removed []Rule, _ error) {
	edit := func() error {
		text, err := f.text()
		if err == nil {
			_, _, err = Parse(text, f.Clock)
		}
		if err != nil {
			return err
		}
		switch text, removed = edited(text, id, put, f.Clock); {
		case preview || put == nil && removed == nil:
			return nil
		case len(text) > mostBytes:
			return fmt.Errorf("it would be over the limit of %d kB, so remove some rules first", mostBytes>>10)
		}
		_ = disk.RemoveUnfinished(f.Path) // They only take room.
		return disk.WritePrivate(f.Path, []byte(text))
	}
	err := disk.WhileLocked(ctx, f.Path+".lock", edit)
	return removed, err
}
