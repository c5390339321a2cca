package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/sheet"
	"github.com/lumics-mcp/lumics-mcp/internal/output/text"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

const (
	// statusWait keeps a silent keyring from holding up a result that needed no credential.
	statusWait = 100 * time.Millisecond
	// BugMessage reports a panic.
	BugMessage = "lumics-mcp hit a bug of its own. If this was a change, read the record before trying again. Please report it, with the server's log."
)

// Env is what one call may use.
type Env struct {
	Config  config.Config
	Estate  *estate.Estate
	Changes change.Pipeline
	// Transport reaches other hosts than Lumics, through the same proxy.
	Transport http.RoundTripper
	Files     files.Folder
	Outbox    files.Outbox
	// Backlog is nil unless the process lives on, and reads on what a deadline cut short.
	Backlog *watch.Backlog
	// Approve has the person approve a plan. Invoke sets it.
	Approve func(change.Question) error
	// alwaysAsk is the call's AlwaysAsk.
	alwaysAsk bool
	// patient is set for a call that waits for its job to end.
	patient  context.Context
	progress func(done, total int)
}

type Call struct {
	Tool Tool
	// Arguments is a JSON object.
	Arguments []byte
	// CanAsk means that a Question can be put to a person.
	CanAsk bool
	// MayGoUnseen means that a client stands between, which may answer a Question without showing it.
	MayGoUnseen bool
	// AlwaysAsk puts every change to the person, whatever it does and whatever the settings say.
	AlwaysAsk bool
	// All asks for the whole answer, with no paging, shortening or output budget.
	All bool
	// AsBook asks for a result as Reply.Book, and not as text.
	AsBook bool
	// ToEnd means that a job is waited for, however long it takes.
	ToEnd bool
	// AsDocument asks for only Reply.Document, with no text or pictures.
	AsDocument bool
	// Progress, if set, is told how far a job is.
	Progress func(done, total int)
	// Ticket and Answer are those of the Question that this call repeats, if it does.
	Ticket string
	Answer Answer
}

// Reply is a result, a failure or a question. It holds no secret.
type Reply struct {
	Text string
	// Brief is what a person is shown in place of Text: its summary, or a failure's message with no advice that names a tool.
	Brief string
	// Failure is the code that Text starts with, or empty.
	Failure fault.Code
	// Remedy is the failure's, which Text words.
	Remedy remedy.Remedy
	// Unapplied means that a part of a change is not known to be as asked.
	Unapplied bool
	// Question asks for the call to be made again, with the person's answer.
	Question *Question
	// PNG is the result's chart. View is the same for the interactive view, which hosts do not pass to the model.
	PNG  []byte
	View json.RawMessage
	// Book takes the place of Text, for a call that asks so.
	Book *sheet.Book
	// File is one that the call made.
	File *files.Saved
	// Document is any result's. A caller that lays it out must redact it.
	Document *document.Document
}

// Invoker runs one caller's calls, whatever carries them. It is safe for concurrent use.
type Invoker struct {
	env       Env
	log       *slog.Logger
	approvals approvals
}

// NewInvoker returns an invoker of the tools that env's settings allow.
func NewInvoker(env Env, log *slog.Logger) *Invoker { return &Invoker{env: env, log: log} }

// Invoke runs a call under the gates, the deadline and the rules of approval.
func (in *Invoker) Invoke(ctx context.Context, call Call) (reply Reply) {
	started := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			in.log.Error("panic", "tool", call.Tool.Name, "cause", cause, "stack", string(debug.Stack()))
			reply = in.Fail(fault.New(fault.ServerError, BugMessage))
		}
	}()
	doc, err := in.run(ctx, call)
	if question, asking := errors.AsType[*Question](err); asking {
		return Reply{Question: question}
	}
	if err == nil && !call.AsDocument {
		reply, err = in.write(doc, call)
	}
	if err != nil {
		reply = in.Fail(err)
	} else {
		reply.Document = doc
		reply.Unapplied = slices.ContainsFunc(doc.Caveats, func(c caveat.Caveat) bool { return c.Code == caveat.Unapplied })
	}
	in.log.Debug("call", "tool", call.Tool.Name, "outcome", cmp.Or(string(reply.Failure), "ok"), "took", time.Since(started), "chars", len(reply.Text))
	return reply
}

func (in *Invoker) run(ctx context.Context, call Call) (*document.Document, error) {
	env := in.env
	call, err := unwrap(call, env.Config)
	if err != nil {
		return nil, err
	}
	if err := call.Tool.checkExists(env.Config); err != nil {
		return nil, err
	}
	if err := in.takeAnswer(call); err != nil {
		return nil, err
	}
	env.Approve, env.alwaysAsk = in.orInTerminal(call, in.approver(call)), call.AlwaysAsk
	if call.ToEnd {
		env.patient, env.progress = ctx, call.Progress
	}
	ctx, cancel := context.WithTimeout(task.WithWidth(task.Begin(ctx), env.Config.MaxConcurrency), env.Config.CallTimeout)
	defer cancel()
	defer env.Estate.BeginCall()()
	if call.All {
		ctx = task.WithAll(ctx)
	}
	ctx, ranOut := task.WatchTime(ctx)
	doc, err := call.Tool.answer(ctx, env, call.Arguments)
	if err == nil && ranOut() {
		in.readOn(call, doc)
	}
	return doc, err
}

func (t Tool) checkExists(cfg config.Config) error {
	if gate := t.HiddenBy(cfg); gate != "" {
		return fault.New(fault.NotPermitted, "%s%s is %s", Prefix, t.Name, cfg.TurnedOff(gate))
	}
	return nil
}

// answer runs the handler, and gives its document with every caveat.
func (t Tool) answer(ctx context.Context, env Env, arguments []byte) (*document.Document, error) {
	ctx, collected := caveat.Collect(ctx)
	if task.WantsAll(ctx) {
		arguments = t.unpaged(ctx, arguments)
	}
	doc, err := t.run(ctx, env, arguments)
	if err != nil {
		return nil, err
	}
	if task.WantsAll(ctx) {
		unpage(ctx, doc)
	}
	glance, stop := context.WithTimeout(ctx, statusWait)
	defer stop()
	if warning := env.Estate.Credential(glance).Warning; warning != "" {
		caveat.Add(ctx, caveat.State.About("credential", "%s", warning))
	}
	if env.Estate.Simulated() {
		caveat.Add(ctx, caveat.State.About("demo", "Demo data, from a simulated tenant."))
	}
	doc.Caveats = worded(append(collected(), doc.Caveats...))
	doc.Localize()
	return doc, nil
}

// worded gives each caveat its text for an assistant.
func worded(caveats []caveat.Caveat) []caveat.Caveat {
	for i, c := range caveats {
		caveats[i].Text = wording.Reader{}.Caveat(c)
	}
	return caveats
}

func (in *Invoker) write(doc *document.Document, call Call) (reply Reply, err error) {
	writer := in.writer()
	if call.All {
		writer.Budget = math.MaxInt32
	}
	if reply.File = doc.File; call.AsBook {
		reply.Book = new(in.env.book(doc))
	} else {
		whole, summary := writer.WriteWithSummary(doc)
		reply.Text, reply.Brief = in.env.redact(whole), in.env.redact(summary)
	}
	if doc.Chart == nil {
		return reply, nil
	}
	if reply.PNG, err = doc.Chart.PNG(); err != nil {
		return reply, err
	}
	reply.View, err = doc.Chart.View()
	return reply, err
}

func (in *Invoker) Fail(err error) Reply {
	failure := fault.From(err)
	brief := failure.Message
	if !needsTool(failure.Remedy.Action) {
		brief = strings.TrimSpace(brief + " " + adviser(in.env.Config)(failure.Remedy))
	}
	brief = words.Clip(words.Visible(brief), in.env.Config.MaxOutputChars)
	return Reply{Text: in.env.redact(in.writer().Failure(err)), Brief: in.env.redact(brief), Failure: failure.Code, Remedy: failure.Remedy}
}

func (in *Invoker) writer() text.Writer {
	return text.Writer{Format: in.env.Config.OutputFormat, Budget: in.env.Config.MaxOutputChars, Advise: adviser(in.env.Config)}
}

func (env Env) redact(shown string) string { return credential.Redact(shown, env.Config.Token) }
