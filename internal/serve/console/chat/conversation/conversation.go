// Package conversation runs a chat between a person, a model and the MCP server. It knows nothing of HTTP.
package conversation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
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
	tools func() (*toolbox, error)
	// history belongs to the turn that is running.
	history []provider.Message
	turns   sync.WaitGroup

	mu       sync.Mutex
	entries  []Entry
	revision int
	changed  chan struct{}
	// stop is set while a turn runs, and decision while it waits for a click on the plan with that ticket.
	stop     context.CancelFunc
	decision chan bool
	ticket   string
	closed   bool
	// unanswered is the latest question, until its answer is whole.
	unanswered string
	tokens     provider.Usage
	uncounted  bool
}

// New connects to the server when it is first needed. The server must offer the lean list.
func New(server func() *mcp.Server) *Conversation {
	return &Conversation{ID: rand.Text(), changed: make(chan struct{}), tools: sync.OnceValues(func() (*toolbox, error) { return connect(server()) })}
}

// Ask starts a turn. With an error, the question was not taken.
func (c *Conversation) Ask(model Model, question string) error {
	question = strings.TrimSpace(strings.ReplaceAll(question, "\r\n", "\n"))
	c.mu.Lock()
	defer c.mu.Unlock()
	switch length := utf8.RuneCountInString(question); {
	case length == 0:
		return errors.New("Type a question first.")
	case length > MaxQuestion:
		return fmt.Errorf("That is %d characters, and the most is %d. Shorten it; for a large table, give the path of its file.", length, MaxQuestion)
	case c.stop != nil || c.closed:
		return errBusy
	}
	if last := len(c.history) - 1; last >= 0 && !c.history[last].FromModel {
		// Some servers need the roles to alternate, and a stopped request must not look open.
		c.history = append(c.history, provider.Message{FromModel: true, Text: "(This was left unfinished.)"})
	}
	c.history = append(c.history, provider.Message{Text: question + "\n\n(Sent at " + time.Now().Format(time.RFC3339) + ")"})
	c.unanswered = question
	c.push(Entry{Kind: Question, Text: question})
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
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	c.publish()
	c.turns.Go(func() {
		defer stop()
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
	})
}

// Stop ends the turn. A write that was approved runs on, so that its outcome is known.
func (c *Conversation) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stop != nil {
		c.stop()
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

// Close stops it for good, without waiting, and returns any question that is still unanswered.
func (c *Conversation) Close() (unanswered string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.stop != nil {
		c.stop()
	}
	c.publish()
	if len(c.entries) > 0 {
		go func() {
			c.turns.Wait()
			if box, err := c.tools(); err == nil {
				_ = box.session.Close() // Nobody is left to tell.
			}
		}()
	}
	return c.unanswered
}

// Download reads a file that a result linked to.
func (c *Conversation) Download(ctx context.Context, file *mcp.ResourceLink) ([]byte, error) {
	box, err := c.tools()
	if err != nil {
		return nil, err
	}
	read, err := box.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: file.URI})
	if err != nil {
		return nil, err
	}
	var content []byte
	for _, part := range read.Contents {
		content = append(append(content, part.Text...), part.Blob...)
	}
	return content, nil
}
