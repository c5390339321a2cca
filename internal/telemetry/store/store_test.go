package store

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

var noon = time.Date(2026, 7, 15, 12, 0, 0, 0, time.UTC)

func at(instant time.Time) func() time.Time { return func() time.Time { return instant } }

func lasting(life time.Duration) Chunk { return Chunk{ReadAt: noon, Until: noon.Add(life)} }

func valueOf(s *Store, key string) (value string) {
	for _, chunk := range s.Chunks(key) {
		if chunk.Load(&value) {
			break
		}
	}
	return value
}

func TestAChunkIsItsOwnersUntilItExpires(t *testing.T) {
	folder := t.TempDir()
	Open(folder, "ann", 1e6, at(noon)).Save("../key", lasting(time.Hour), "kept")
	for _, c := range []struct {
		owner string
		now   time.Time
		want  string
	}{{"ann", noon, "kept"}, {"bob", noon, ""}, {"ann", noon.Add(59 * time.Minute), "kept"}, {"ann", noon.Add(time.Hour), ""}} {
		if got := valueOf(Open(folder, c.owner, 1e6, at(c.now)), "../key"); got != c.want {
			t.Errorf("%s at %s gets %q, want %q", c.owner, c.now, got, c.want)
		}
	}
}

func TestAClockSetBackDropsWhatWasReadAhead(t *testing.T) {
	folder := t.TempDir()
	Open(folder, "ann", 1e6, at(noon)).Save("key", lasting(time.Hour), "read ahead")
	Open(folder, "ann", 1e6, at(noon.Add(-8*time.Hour)))
	if got := valueOf(Open(folder, "ann", 1e6, at(noon)), "key"); got != "" {
		t.Errorf("got %q once the clock had caught up", got)
	}
}

func TestAnyDamageDropsAChunk(t *testing.T) {
	s := Open(t.TempDir(), "ann", 1e6, at(noon))
	const value = "the one true value"
	s.Save("key", lasting(time.Hour), value)
	path := s.Chunks("key")[0].path
	whole, _ := os.ReadFile(path)
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
	for i := range whole {
		flipped := append([]byte(nil), whole...)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if got := valueOf(s, "key"); got != value && (got != "" || s.Chunks("key") != nil) {
				t.Fatalf("damage at byte %d gives %q, and leaves %d chunks", i, got, len(s.Chunks("key")))
			}
		}
	}
}

func TestTheLimitHoldsAndWhatLastsLongestStays(t *testing.T) {
	const limit = 400_000
	folder := t.TempDir()
	s := Open(folder, "ann", limit, at(noon))
	s.Save("coarse", lasting(720*time.Hour), "kept")
	s.Save("too large", lasting(time.Hour), noise(limit))
	for i := range 100 {
		s.Save(fmt.Sprint(i), lasting(time.Hour+time.Duration(i)*time.Second), noise(10_000))
		var total int64
		_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, _ error) error {
			if !info.IsDir() {
				total += info.Size()
			}
			return nil
		})
		if total > limit {
			t.Fatalf("%d bytes after %d chunks", total, i+1)
		}
	}
	if valueOf(s, "coarse") != "kept" || s.Chunks("0") != nil || s.Chunks("99") == nil || s.Chunks("too large") != nil {
		t.Error("the wrong chunks were dropped")
	}
}

func noise(size int) []byte {
	bytes := make([]byte, size)
	_, _ = rand.Read(bytes)
	return bytes
}

func TestAFolderThatCannotBeWrittenKeepsNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if Writable(file) == nil || Writable(t.TempDir()) != nil {
		t.Error("Writable is wrong")
	}
	for _, s := range []*Store{Open(file, "ann", 1e6, at(noon)), nil} {
		if s.Save("key", lasting(time.Hour), "lost"); valueOf(s, "key") != "" {
			t.Error("it was kept")
		}
	}
}
