package conversation

import (
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/write"
)

type Kind string

const (
	Question Kind = "question"
	Reply    Kind = "reply"
	ToolCall Kind = "call"
	Notice   Kind = "notice"
	Failure  Kind = "failure"
)

// State is how far a reply or a call is.
type State string

const (
	Running  State = "running"
	Waiting  State = "waiting"
	Done     State = "done"
	Failed   State = "failed"
	Declined State = "declined"
	Stopped  State = "stopped"
	// Refused, NotApplied and Unknown are for a write.
	Refused    State = "refused"
	NotApplied State = "not applied"
	Unknown    State = "outcome unknown"
)

// Entry is one thing that the person sees.
type Entry struct {
	// ID is its place in the conversation.
	ID    int
	Kind  Kind
	State State
	// Text is the result, for a call, and Brief its one line for a person.
	Text, Brief string
	// Attached is the name that a question's file has in the files folder.
	Attached string

	Tool, Arguments string
	// Caveats are those of a call's result, and Chart is a PNG.
	Caveats []caveat.Caveat
	Chart   []byte
	File    *files.Saved

	Writes bool
	// Plan is set while a write waits for a click, and Done and Steps once its job runs.
	Plan        *Plan
	Done, Steps int
	// ChangeID is where the journal has the write, in Company if the call named one.
	ChangeID, Company string

	revision int
}

type Plan struct {
	Proposal *write.Proposal
	// Ticket is what Decide takes, so that a click counts only for the plan that it was under.
	Ticket string
}

// View is a conversation at one moment.
type View struct {
	Revision int
	// Entries are those that have changed since the revision asked about.
	Entries []Entry
	// Waiting means that a plan awaits a click. Unfinished means that Resume has something to do.
	Busy, Waiting, Unfinished bool
	Tokens                    provider.Usage
	// Uncounted means that Tokens lacks some replies.
	Uncounted bool
}

// View also returns a channel that is closed at the next change.
func (c *Conversation) View(since int) (View, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return View{
		Revision: c.revision, Entries: slices.DeleteFunc(slices.Clone(c.entries), func(e Entry) bool { return e.revision <= since }),
		Busy: c.stop != nil, Waiting: c.decision != nil, Unfinished: c.stop == nil && c.unanswered != "", Tokens: c.tokens, Uncounted: c.uncounted,
	}, c.changed
}

func (c *Conversation) Entry(id int) (Entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id < 0 || id >= len(c.entries) {
		return Entry{}, false
	}
	return c.entries[id], true
}

// publish needs the lock.
func (c *Conversation) publish() {
	c.revision++
	close(c.changed)
	c.changed = make(chan struct{})
}

// push needs the lock.
func (c *Conversation) push(entry Entry) (id int) {
	c.publish()
	entry.ID, entry.revision = len(c.entries), c.revision
	c.entries = append(c.entries, entry)
	return entry.ID
}

func (c *Conversation) add(entry Entry) (id int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.push(entry)
}

// edit calls change with the lock held.
func (c *Conversation) edit(id int, change func(*Entry)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.publish()
	c.entries[id].revision = c.revision
	change(&c.entries[id])
}
