package clients

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
)

// Apply plans again from the file as it is now, and replaces it atomically, keeping
// its links and permissions. It returns the path of a private backup, or "" if there
// was nothing to back up or to change.
func (e Edit) Apply(ctx context.Context) (backup string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	e, err = e.plan()
	if err != nil || !e.Changed() {
		return "", err
	}
	target, err := resolve(e.Path)
	if err != nil {
		return "", fmt.Errorf("Cannot write %s: %w", e.Path, err)
	}
	// A rename would succeed on a read-only file, against its owner's wish.
	if info, err := os.Stat(target); err == nil && info.Mode().Perm()&0o200 == 0 {
		return "", fmt.Errorf("%s is read-only, so it was left as it is. Make it writable, or change the entry by hand.", target)
	}
	if len(e.before.raw) > 0 {
		if backup, err = e.backUp(); err != nil {
			return "", fmt.Errorf("Cannot back up %s, so it was left as it is: %w", e.Path, err)
		}
	}
	if e.tryClaudeCLI(ctx) {
		// Whatever the program left undone is done directly.
		e, err = e.plan()
		if err != nil || !e.Changed() {
			return backup, err
		}
	}
	if err := disk.Replace(target, []byte(e.after.text)); err != nil {
		return backup, fmt.Errorf("Cannot write %s: %w", e.Path, err)
	}
	return backup, nil
}

// resolve follows links to the file to write, which need not exist, and makes its folder.
func resolve(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		// Split and not Dir, which would cancel a ".." against a linked folder.
		folder, name := filepath.Split(path)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return "", err
		}
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = folder + string(filepath.Separator) + path
		}
	}
	return "", errors.New("too many links")
}

// backUp writes beside the link and not its target, which may be under version control.
func (e Edit) backUp() (string, error) {
	content, err := e.backupContent()
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(e.Path), filepath.Base(e.Path)+time.Now().Format(".20060102-150405")+"-*.bak")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// backupContent is the old file, with the credentials that the edit removes masked.
func (e Edit) backupContent() ([]byte, error) {
	doc := e.before
	keys := e.Client.shape
	for _, name := range e.touched() {
		for _, secret := range []string{"LUMICS_TOKEN", "LUMICS_PASSWORD"} {
			if _, kept := e.after.entry(name).Env[secret]; kept {
				continue
			}
			for _, path := range [][]string{{name, keys.env, secret}, {name, keys.command, keys.env, secret}} {
				if _, found := doc.get(path...); found {
					doc.set(mask, path...)
				}
			}
		}
	}
	if doc.text == e.before.text {
		return doc.raw, doc.err
	}
	return []byte(doc.text), doc.err
}
