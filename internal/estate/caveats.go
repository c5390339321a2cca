package estate

import (
	"fmt"
	"slices"
	"sync"
)

// Caveats collects what must be said beside one call's answer. Reads add to it
// themselves, so no tool can forget to. It is safe for concurrent use.
type Caveats struct {
	mu            sync.Mutex
	doubts, notes []string
}

// Doubt records why the answer rests on less than all the data.
func (c *Caveats) Doubt(format string, args ...any) { c.add(&c.doubts, format, args) }

// Note records something worth knowing about a whole answer.
func (c *Caveats) Note(format string, args ...any) { c.add(&c.notes, format, args) }

func (c *Caveats) add(list *[]string, format string, args []any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// Collected returns the doubts, in a fixed order, then the notes, and whether there was no doubt.
func (c *Caveats) Collected() (notes []string, complete bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append(slices.Sorted(slices.Values(c.doubts)), c.notes...), len(c.doubts) == 0
}
