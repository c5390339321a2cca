package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// room is how many more bytes this process may write to each folder before it measures it again.
var room = struct {
	sync.Mutex
	left map[string]int64
}{left: map[string]int64{}}

// onDisk allows for a file system's blocks.
func onDisk(size int64) int64 { return (size + 4095) / 4096 * 4096 }

// makeRoom reports whether so many bytes may be written. Each process takes a twentieth of the limit at a time, and
// leaves three more free, so four can write at once within it.
func (s *Store) makeRoom(size int64) bool {
	room.Lock()
	defer room.Unlock()
	share := s.limit / 20
	if room.left[s.folder] < size {
		wanted := max(size, share)
		if most := s.limit - wanted - 3*share; most < 0 || s.prune(most) > most {
			return false
		}
		room.left[s.folder] = wanted
	}
	room.left[s.folder] -= size
	return true
}

// prune drops what has expired, and then what would expire soonest, until at most so many bytes are left. It returns how many are.
func (s *Store) prune(most int64) (total int64) {
	type sized struct {
		Chunk
		size int64
	}
	var all []sized
	eachChunkFile(s.folder, func(path string, info fs.FileInfo) {
		// What is no chunk is being written, or was left by a process that was killed.
		if chunk, is := chunkAt(path); is && chunk.lives(s.now()) {
			all, total = append(all, sized{chunk, onDisk(info.Size())}), total+onDisk(info.Size())
		} else if is || time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(path)
		}
	})
	slices.SortFunc(all, func(a, b sized) int { return a.Until.Compare(b.Until) })
	for _, chunk := range all {
		if total > most && os.Remove(chunk.path) == nil {
			total -= chunk.size
		}
	}
	return total
}

// Size is how many bytes a folder's chunks take on disk.
func Size(folder string) (total int64) {
	eachChunkFile(folder, func(_ string, info fs.FileInfo) { total += onDisk(info.Size()) })
	return total
}

func eachChunkFile(folder string, visit func(path string, info fs.FileInfo)) {
	_ = filepath.Walk(folder, func(path string, info fs.FileInfo, _ error) error {
		if info != nil && !info.IsDir() && strings.Contains(info.Name(), ".chunk") {
			visit(path, info)
		}
		return nil
	})
}
