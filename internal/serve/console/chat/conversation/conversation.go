// Package conversation runs a chat between a person, a model and the tools. It knows nothing of HTTP.
package conversation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const (
	// MaxRounds is how many times in a row the model may call tools before the person must let it go on.
	MaxRounds = 12
	// MaxQuestion is in characters, and leaves room for a pasted table.
	MaxQuestion = 50_000
)

var errBusy = errors.New("The last question is still being answered. Wait for it, or press Stop.")

// Model is who answers. Open may wait for the keyring.
type Model struct {
	Name string
	Open func(context.Context) (provider.Provider, error)
}

// Conversation is safe for concurrent use. It answers in the background, so leaving the page stops nothing.
// All its models must be one provider's.
type Conversation struct {
	// ID tells it from those before it.
	ID    string
	tools toolbox
	now   func() time.Time
	// history belongs to the turn that is running.
	history []provider.Message

	mu       sync.Mutex
	entries  []Entry
	revision int
	changed  chan struct{}
	// stop is set while a turn runs, and decision while it waits for a click on the plan with that ticket.
	stop     context.CancelCauseFunc
	decision chan bool
	ticket   string
	closed   bool
	// unanswered is the latest question, until its answer is whole.
	unanswered string
	tokens     provider.Usage
	uncounted  bool
}

func New(env tools.Env, log *slog.Logger) *Conversation {
	return &Conversation{ID: rand.Text(), changed: make(chan struct{}), tools: newToolbox(env, log), now: env.Estate.Now}
}

// Ask starts a turn. file may be nil, and the model is told only its name. With an error, the question was not taken.
func (c *Conversation) Ask(model Model, question string, file *Attachment) error {
	question = strings.TrimSpace(strings.ReplaceAll(question, "\r\n", "\n"))
	c.mu.Lock()
	defer c.mu.Unlock()
	switch length := utf8.RuneCountInString(question); {
	case length == 0:
		return errors.New("Type a question first.")
	case length > MaxQuestion:
		return fmt.Errorf("That is %d characters, and the most is %d. Shorten it; for a large table, attach its file.", length, MaxQuestion)
	case c.stop != nil || c.closed:
		return errBusy
	}
	entry, text := Entry{Kind: Question, Text: question}, question
	if file != nil {
		var err error
		if entry.Attached, err = c.tools.keep(*file); err != nil {
			return err
		}
		text += "\n\n(Attached: \"" + entry.Attached + "\". Give that name as the file of import_records, reconcile_ipam or provision_site.)"
	}
	if last := len(c.history) - 1; last >= 0 && !c.history[last].FromModel {
		// Some servers need the roles to alternate, and a stopped request must not look open.
		c.history = append(c.history, provider.Message{FromModel: true, Text: "(This was left unfinished.)"})
	}
	c.history = append(c.history, provider.Message{Text: text + "\n\n(Sent at " + c.now().Format(time.RFC3339) + ")"})
	c.unanswered = question
	c.push(entry)
	c.begin(model)
	return nil
}

// Resume goes on from where a turn failed, was stopped or met its bound. It runs no call again.
func (c *Conversation) Resume(model Model) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.stop != nil || c.closed:
		return errBusy
	case c.unanswered == "":
		return errors.New("There is nothing to go on with. Ask a question.")
	}
	c.begin(model)
	return nil
}

// begin needs the lock.
func (c *Conversation) begin(model Model) {
	ctx, stop := context.WithCancelCause(context.Background())
	c.stop = stop
	c.publish()
	go func() {
		defer stop(nil)
		err := c.turn(ctx, model)
		c.mu.Lock()
		defer c.mu.Unlock()
		switch {
		case err == nil:
			c.unanswered = ""
		case ctx.Err() != nil:
			c.push(Entry{Kind: Notice, Text: "Stopped."})
		case errors.Is(err, errRounds):
			c.push(Entry{Kind: Notice, Text: err.Error()})
		default:
			c.push(Entry{Kind: Failure, Text: err.Error()})
		}
		c.stop = nil
		c.publish()
	}()
}

// Stop ends the turn, and stops its job. Any other write that was approved runs on, so that its outcome is known.
func (c *Conversation) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stop != nil {
		c.stop(errStopped)
	}
}

// Decide answers the plan that has the ticket.
func (c *Conversation) Decide(ticket string, approve bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.decision == nil || ticket != c.ticket {
		return errors.New("That plan no longer waits for an answer, so this click did nothing.")
	}
	c.decision <- approve
	c.decision = nil
	return nil
}

// Close ends it for good, without waiting or stopping a job, and returns any question that is still unanswered.
func (c *Conversation) Close() (unanswered string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.stop != nil {
		c.stop(nil)
	}
	c.publish()
	return c.unanswered
}

// Download reads a file that a call has made.
func (c *Conversation) Download(file *files.Saved) ([]byte, error) {
	_, content, err := c.tools.env.Outbox.Load(file.ID)
	return content, err
}
