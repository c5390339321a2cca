// Package store keeps on disk what can be read again from Lumics. It is a cache: whatever fails in it counts as not kept.
//
// Each chunk is a file that is written once and named by all that a lookup needs, so processes share it without locks.
package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// version is a folder's name. Change it with any value's form: another version's chunks are never opened, and expire.
const version = "v1"

// Store is one owner's part of a folder. A nil Store keeps nothing. It is safe for concurrent use.
type Store struct {
	folder, owner string
	limit         int64
	now           func() time.Time
}

// lastUsed names a file whose time is the clock's at the last Open.
const lastUsed = "last-used"

// Writable says why nothing can be kept in a folder, for a caller that reads only to keep.
func Writable(folder string) error {
	probe := filepath.Join(folder, version, "probe")
	err := cmp.Or(os.MkdirAll(filepath.Dir(probe), 0o700), os.WriteFile(probe, []byte(version), 0o600))
	_ = os.Remove(probe)
	return err
}

// Open gives an owner's part of a folder that takes at most so many bytes for all owners.
func Open(folder, owner string, limit int64, now func() time.Time) *Store {
	s, mark := &Store{folder, owner, limit, now}, filepath.Join(folder, lastUsed)
	// What was kept while the clock was ahead must go before the clock catches up with it.
	if last, err := os.Stat(mark); err == nil && last.ModTime().Sub(now()) > time.Minute {
		s.prune(limit)
	}
	if os.MkdirAll(folder, 0o700) == nil && os.WriteFile(mark, nil, 0o600) == nil {
		_ = os.Chtimes(mark, time.Time{}, now())
	}
	return s
}

// Chunk describes one value that was read.
type Chunk struct {
	// Span is the time that it is about, of which what lies before Settled will not change.
	Span    when.Window
	Settled time.Time
	// It is kept from ReadAt to Until at most. What has least time left is dropped first.
	ReadAt, Until time.Time

	path string
}

const chunkName = "%d_%d_%d_%d_%d.chunk"

func (s *Store) prefix(key string) string {
	sum := sha256.Sum256([]byte(s.owner + "\x00" + key))
	return filepath.Join(s.folder, version, fmt.Sprintf("%x", sum[0]), fmt.Sprintf("%x-", sum[1:16]))
}

func chunkAt(path string) (Chunk, bool) {
	var at [5]int64
	_, name, _ := strings.Cut(filepath.Base(path), "-")
	_, err := fmt.Sscanf(name, chunkName+"\n", &at[0], &at[1], &at[2], &at[3], &at[4])
	of := func(i int) time.Time { return time.UnixMilli(at[i]).UTC() }
	return Chunk{when.Window{From: of(0), To: of(1)}, of(2), of(3), of(4), path}, err == nil
}

// lives is false for a chunk from the future too. The clock that said it had settled was wrong.
func (c Chunk) lives(now time.Time) bool { return !c.ReadAt.After(now) && c.Until.After(now) }

// Chunks gives those of a key, the last read first. Their times are to the millisecond.
func (s *Store) Chunks(key string) (chunks []Chunk) {
	if s == nil {
		return nil
	}
	folder, prefix := filepath.Split(s.prefix(key))
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), prefix) {
			continue
		}
		if chunk, is := chunkAt(folder + file.Name()); is && chunk.lives(s.now()) {
			chunks = append(chunks, chunk)
		} else if is {
			_ = os.Remove(chunk.path)
		}
	}
	slices.SortFunc(chunks, func(a, b Chunk) int { return b.ReadAt.Compare(a.ReadAt) })
	return chunks
}

// InParts is a value that is too large to encode at once. Any other is one that gob can encode.
type InParts interface {
	EncodeParts(*gob.Encoder) error
	DecodeParts(*gob.Decoder) error
}

// Load reads a chunk's value, and reports whether it could. One that is damaged is dropped.
func (c Chunk) Load(into any) bool {
	packed, err := os.ReadFile(c.path)
	if err != nil {
		return false
	}
	if decode(packed, into) != nil {
		_ = os.Remove(c.path)
		return false
	}
	return true
}

// decode unzips twice, since the checksum comes last and must pass first.
func decode(packed []byte, into any) error {
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, plain); err != nil {
		return err
	}
	if err := plain.Reset(bytes.NewReader(packed)); err != nil {
		return err
	}
	if parts, is := into.(InParts); is {
		return parts.DecodeParts(gob.NewDecoder(plain))
	}
	return gob.NewDecoder(plain).Decode(into)
}

func encode(value any) ([]byte, error) {
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if parts, is := value.(InParts); is && err == nil {
		err = parts.EncodeParts(gob.NewEncoder(zipped))
	} else if err == nil {
		err = gob.NewEncoder(zipped).Encode(value)
	}
	err = errors.Join(err, zipped.Close())
	return packed.Bytes(), err
}

// Save keeps a value in place of some other chunks.
func (s *Store) Save(key string, c Chunk, value any, replaces ...Chunk) {
	if s == nil {
		return
	}
	packed, err := encode(value)
	if err != nil || !s.makeRoom(onDisk(int64(len(packed)))) {
		return
	}
	path := s.prefix(key) + fmt.Sprintf(chunkName, c.Span.From.UnixMilli(), c.Span.To.UnixMilli(), c.Settled.UnixMilli(), c.ReadAt.UnixMilli(), c.Until.UnixMilli())
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || disk.Replace(path, packed) != nil {
		return
	}
	for _, old := range replaces {
		if old.path != path {
			_ = os.Remove(old.path)
		}
	}
}
