package journal

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// The most that one company's journal keeps. The oldest changes go first.
const (
	MaxEntries = 5000
	MaxBytes   = 64 << 20
)

const (
	entrySuffix = ".json"
	// openSuffix names an empty file that marks an unsettled change, and is locked by whoever works on it.
	openSuffix = ".open"
)

// Journal is one company's changes at one Lumics address. Any number of processes may share it.
type Journal struct {
	// dir is empty when there is no config folder.
	dir                  string
	maxEntries, maxBytes int64
}

// Of returns a tenant's journal. It touches no file.
func Of(folder config.Folder, baseURL, companyID string) Journal {
	j := Journal{maxEntries: MaxEntries, maxBytes: MaxBytes}
	if address := sha256.Sum256([]byte(baseURL)); folder != "" {
		j.dir = folder.Path("journal", fmt.Sprintf("%x-%s", address[:6], companyID))
	}
	return j
}

func (j Journal) path(name string) string { return filepath.Join(j.dir, name) }

// files lists the folder by name, which is oldest first.
func (j Journal) files() ([]fs.DirEntry, error) {
	files, err := os.ReadDir(j.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

func (j Journal) ids(suffix string) (ids []string, err error) {
	files, err := j.files()
	for _, file := range files {
		if id, found := strings.CutSuffix(file.Name(), suffix); found && validID.MatchString(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Unsettled returns the ids of the changes that may still get another outcome, oldest first.
func (j Journal) Unsettled() ([]string, error) { return j.ids(openSuffix) }

// Since returns the change with an id and all later ones, oldest first; "" gives all.
// With an error, it still returns those that could be read.
func (j Journal) Since(first string) ([]*Entry, error) {
	ids, err := j.ids(entrySuffix)
	if err != nil {
		return nil, err
	}
	from, _ := slices.BinarySearch(ids, first)
	return j.readAll(ids[from:])
}

func (j Journal) readAll(ids []string) (entries []*Entry, err error) {
	for _, id := range ids {
		if entry, failed := j.Read(id); failed == nil {
			entries = append(entries, entry)
		} else if err == nil && !errors.Is(failed, fs.ErrNotExist) {
			err = failed
		}
	}
	return entries, err
}

// Within returns the readable changes of the latest period, oldest first.
func (j Journal) Within(period time.Duration) []*Entry {
	entries, _ := j.Since(idAt(time.Now().Add(-period).UnixMilli()))
	return entries
}

// Read returns one change. The id may be a user's text.
func (j Journal) Read(id string) (*Entry, error) {
	if j.dir == "" || !validID.MatchString(id) {
		return nil, fs.ErrNotExist
	}
	path := j.path(id + entrySuffix)
	text, err := disk.ReadText(path, MaxBytes)
	if version := gjson.GetBytes(text, "version").Int(); version > Version {
		return nil, fmt.Errorf("%s has format %d, from a newer lumics-mcp: upgrade this one", path, version)
	}
	var entry Entry
	if err == nil {
		err = json.Unmarshal(text, &entry)
	}
	if err == nil && (entry.ID != id || len(entry.Steps) == 0 || slices.ContainsFunc(entry.Steps, malformed)) {
		err = errors.New("it is not the change that its name says")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w): restore or remove that file", path, err)
	}
	return &entry, nil
}

// prune removes the oldest files until those left and one more change fit the bounds.
func (j Journal) prune(files []fs.DirEntry) {
	entries, size := int64(1), int64(0)
	for _, file := range slices.Backward(files) {
		id, _, _ := strings.Cut(file.Name(), ".")
		info, err := file.Info()
		if err != nil || !validID.MatchString(id) {
			continue
		}
		size += info.Size()
		if strings.HasSuffix(file.Name(), entrySuffix) {
			entries++
		}
		if entries > j.maxEntries || size > j.maxBytes {
			_ = os.Remove(j.path(file.Name())) // The next change tries again.
		}
	}
}

// Lock excludes everyone on this machine who locks the same key, until unlock is called.
func (j Journal) Lock(ctx context.Context, key string) (unlock func(), err error) {
	if j.dir == "" {
		return nil, config.ErrNoFolder
	}
	// Keys share 256 files, since a lock's file can never be removed safely.
	return disk.Lock(ctx, filepath.Join(j.dir, "locks", fmt.Sprintf("%02x", sha256.Sum256([]byte(key))[0])))
}

// Heading is the part of an entry that never changes.
type Heading struct {
	Author
	Undoes string
}

// headings holds those of each folder's entries, by id, so that each of a team's callers need not read everyone's files.
var headings = struct {
	sync.Mutex
	byFolder map[string]map[string]Heading
}{byFolder: map[string]map[string]Heading{}}

// Select is like Since for the whole journal, and gives only the changes that are wanted.
func (j Journal) Select(wanted func(Heading) bool) ([]*Entry, error) {
	ids, err := j.idsWhere(wanted)
	if err != nil {
		return nil, err
	}
	return j.readAll(ids)
}

// idsWhere includes the files that cannot be read, which may be anyone's.
func (j Journal) idsWhere(wanted func(Heading) bool) (found []string, err error) {
	headings.Lock()
	defer headings.Unlock()
	ids, err := j.ids(entrySuffix)
	kept := make(map[string]Heading, len(ids))
	for _, id := range ids {
		heading, known := headings.byFolder[j.dir][id]
		if !known {
			entry, unread := j.Read(id)
			if unread != nil {
				found = append(found, id)
				continue
			}
			heading = Heading{entry.Author, entry.Undoes}
		}
		if kept[id] = heading; wanted(heading) {
			found = append(found, id)
		}
	}
	headings.byFolder[j.dir] = kept
	return found, err
}
