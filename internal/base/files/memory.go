package files

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

// Limits on what is held for callers on other machines.
const (
	heldFor       = time.Hour
	heldBytesEach = 2 * MaxSentBytes
	heldBytesAll  = 8 * MaxSentBytes
)

// Memory holds files for callers on other machines, for a while. The zero Memory is empty.
type Memory struct {
	mu sync.Mutex
	// held is oldest first.
	held []heldFile
}

type heldFile struct {
	Saved
	owner   *memoryOutbox
	content []byte
}

type memoryOutbox struct{ *Memory }

// Outbox returns a new caller's.
func (m *Memory) Outbox() Outbox { return &memoryOutbox{m} }

func (o *memoryOutbox) Save(name string, write func(io.Writer) error) (Saved, error) {
	var out boundedBuffer
	err := write(&out)
	if out.overflowed {
		return Saved{}, fault.Invalid("The file is over the limit of %d MiB for a server on HTTP. Ask for fewer rows or fields, or for xlsx, which is compressed.", MaxSentBytes>>20)
	} else if err != nil {
		return Saved{}, err
	}
	saved := newSaved(splitName(name))
	saved.Size, saved.Expires = int64(len(out.content)), time.Now().Add(heldFor)
	o.mu.Lock()
	defer o.mu.Unlock()
	kept := o.makingRoom(saved.Size)
	all := saved.Size
	for _, file := range kept {
		all += file.Size
	}
	if all > heldBytesAll {
		return Saved{}, fault.New(fault.RateLimited, "This server is at its limit of %d MiB of files. Each is dropped after an hour, so try again later.", heldBytesAll>>20)
	}
	kept = append(kept, heldFile{saved, o, bytes.Clone(out.content)})
	o.held = kept
	time.AfterFunc(heldFor, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.held = slices.DeleteFunc(o.held, func(file heldFile) bool { return file.ID == saved.ID })
	})
	return saved, nil
}

// makingRoom gives the files that stay when this caller's oldest give way to one more.
func (o *memoryOutbox) makingRoom(size int64) (kept []heldFile) {
	for _, file := range slices.Backward(o.held) {
		if file.owner == o {
			size += file.Size
		}
		if file.owner != o || size <= heldBytesEach {
			kept = append(kept, file)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (o *memoryOutbox) Load(id string) (Saved, []byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, file := range o.held {
		if file.owner == o && file.ID == id {
			return file.Saved, file.content, nil
		}
	}
	return Saved{}, nil, errUnknown
}

type boundedBuffer struct {
	content    []byte
	overflowed bool
}

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if len(b.content)+len(more) > MaxSentBytes {
		b.overflowed = true
		return 0, io.ErrShortWrite
	}
	b.content = append(b.content, more...)
	return len(more), nil
}
