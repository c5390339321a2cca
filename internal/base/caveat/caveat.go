// Package caveat is what must be said beside an answer. Reads add caveats to
// their call's context themselves, so that no tool can forget to pass one on.
package caveat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
)

type Code string

// These make an answer incomplete.
const (
	// Unread means that data which the answer needs was not read.
	Unread Code = "unread"
	// Cut means that a list is shortened, or may be.
	Cut Code = "cut"
	// Unjudged means that the data cannot settle a part of the question.
	Unjudged Code = "unjudged"
	// Unapplied means that a part of a change is not known to be as asked.
	Unapplied Code = "unapplied"
)

// These go with a complete answer.
const (
	// Empty means that there is nothing, or less than was asked for.
	Empty Code = "empty"
	// Unnamed means that ids are shown without their names.
	Unnamed Code = "unnamed"
	// Method says how the answer was worked out, or what it assumes.
	Method Code = "method"
	// Consequence is what a change does besides what was asked for.
	Consequence Code = "consequence"
	// State is about the server, the credential or the call, and not about the data.
	State Code = "state"
)

// Incomplete reports whether the code means that an answer rests on less than all the data.
func (c Code) Incomplete() bool { return c == Unread || c == Cut || c == Unjudged || c == Unapplied }

type Caveat struct {
	Code Code
	// Subject is what it is about, such as a device's name or "devices".
	Subject string
	// Note is what there is to say, which each front end words for its own reader.
	Note note.Note
	// Text says it, and names no tool. Where there is a Note, it is empty until the call ends.
	Text   string
	Remedy remedy.Remedy
}

func (c Code) About(subject, format string, args ...any) Caveat {
	return Caveat{Code: c, Subject: subject, Text: fmt.Sprintf(format, args...)}
}

// Of makes a caveat of a note.
func (c Code) Of(subject string, n note.Note) Caveat {
	return Caveat{Code: c, Subject: subject, Note: n}
}

// content is the same for two caveats that say the same.
func (c Caveat) content() string {
	if c.Note != nil {
		return fmt.Sprintf("%T%v", c.Note, c.Note)
	}
	return c.Text
}

// Advising returns the caveat with a remedy about its subject.
func (c Caveat) Advising(action remedy.Action) Caveat {
	c.Remedy = remedy.Remedy{Action: action, Subject: c.Subject}
	return c
}

// Because returns the caveat with the remedy of the failure that its text quotes.
func (c Caveat) Because(err error) Caveat {
	c.Remedy = fault.From(err).Remedy
	return c
}

type collectorKey struct{}

type collector struct {
	mu      sync.Mutex
	caveats []Caveat
}

// Collect returns a context that takes caveats, and a function that gives those added so far:
// first the incomplete ones, sorted because reads race, then the rest as they came.
func Collect(ctx context.Context) (_ context.Context, collected func() []Caveat) {
	c := &collector{}
	return context.WithValue(ctx, collectorKey{}, c), func() []Caveat {
		c.mu.Lock()
		defer c.mu.Unlock()
		var incomplete, rest []Caveat
		for _, caveat := range c.caveats {
			if caveat.Code.Incomplete() {
				incomplete = append(incomplete, caveat)
			} else {
				rest = append(rest, caveat)
			}
		}
		slices.SortFunc(incomplete, func(a, b Caveat) int { return strings.Compare(a.content(), b.content()) })
		return append(incomplete, rest...)
	}
}

// Incomplete reports whether the call that ctx belongs to already has a caveat that makes it so.
func Incomplete(ctx context.Context) bool {
	c, collecting := ctx.Value(collectorKey{}).(*collector)
	if !collecting {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.caveats, func(said Caveat) bool { return said.Code.Incomplete() })
}

// Add gives a caveat to the call that ctx belongs to, unless the same has been said. It is safe for concurrent use.
func Add(ctx context.Context, caveat Caveat) {
	c, collecting := ctx.Value(collectorKey{}).(*collector)
	if !collecting {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.ContainsFunc(c.caveats, func(said Caveat) bool { return said.Code == caveat.Code && said.content() == caveat.content() }) {
		c.caveats = append(c.caveats, caveat)
	}
}
