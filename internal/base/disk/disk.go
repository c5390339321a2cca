// Package disk reads text and writes private files the same way everywhere.
package disk

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	lockWait = 10 * time.Second
	lockPoll = 10 * time.Millisecond
)

// Text reads UTF-8, or the UTF-16 that Windows's tools write, without its byte order mark.
func Text(source io.Reader, limit int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("it is over the limit of %d kB", limit>>10)
	}
	return text, err
}

// ReadText is Text for a file.
func ReadText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Text(file, limit)
}

// WritePrivate replaces a file atomically, through any symlink, readable only by its owner.
func WritePrivate(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := Replace(path, content); err != nil {
		return err
	}
	return os.Chmod(path, 0o600)
}

// Lock excludes other processes and goroutines until unlock is called or this process ends.
// Without a deadline in ctx, it waits ten seconds.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lockWait)
		defer cancel()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}
