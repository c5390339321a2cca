package change

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Pipeline carries out one caller's changes.
type Pipeline struct {
	Estate *estate.Estate
	Writer estate.Writer
	// Folder and BaseURL say which journal is used.
	Folder  config.Folder
	BaseURL string
	// Caller names an OAuth caller.
	Caller string
	// Private hides the changes that others made.
	Private bool
}

// work is one call on its way through the pipeline.
type work struct {
	Pipeline
	Call
	say     func(caveat.Caveat)
	company *estate.Company
	journal journal.Journal
	// look holds what planning has read.
	look *lookup

	// entry holds the steps that change something, and idle those that would not.
	entry *journal.Entry
	idle  []*journal.Step
	// current holds each target as it was just read, by id.
	current map[string]record.Record
	// batchBody is what a batch update sends to all its devices.
	batchBody    record.Record
	consequences []string
	// promised are addresses that an allocation must skip, since an earlier write of them may yet land.
	promised []netip.Addr
	// settledBy names an earlier change that has done what was asked.
	settledBy string

	claim   *journal.Claim
	replies map[*journal.Step]reply
}

// Run carries out a call against company, which must be a fresh handle.
func (p Pipeline) Run(ctx context.Context, company *estate.Company, call Call) (Report, error) {
	w, err := p.begin(ctx, company, call)
	if err != nil {
		return Report{}, err
	}
	if key := w.lockKey(); key != "" && !call.DryRun {
		unlock, err := w.lock(ctx, key)
		if err != nil {
			return Report{}, err
		}
		defer unlock()
	}
	unsettled := w.settleEarlier(ctx)
	if err := w.plan(ctx); err != nil {
		return Report{}, err
	}
	if !call.DryRun && len(w.entry.Steps) > 0 && w.settledBy == "" {
		if err := w.checkUnsettled(unsettled); err != nil {
			return Report{}, err
		}
		if call.Approve != nil {
			if err := call.Approve(w.question(ctx)); err != nil {
				return Report{}, err
			}
		}
		if err := w.carryOut(ctx); err != nil {
			return Report{}, err
		}
	}
	return w.report(ctx)
}

func (p Pipeline) begin(ctx context.Context, company *estate.Company, call Call) (*work, error) {
	user, err := p.Estate.User(ctx)
	if err != nil {
		return nil, err
	}
	companyID := company.ID()
	if companyID == "" {
		// A revocation belongs to no company. It is kept where the user will look for it, if there is such a place.
		companyID, _ = p.Estate.Pin(ctx)
	}
	author := journal.Author{UserID: user.ID(), User: cmp.Or(user.Text("email"), user.Text("name")), Caller: p.Caller}
	return &work{
		Pipeline: p, Call: call, company: company, journal: journal.Of(p.Folder, p.BaseURL, companyID), look: newLookup(company),
		say:     func(c caveat.Caveat) { caveat.Add(ctx, c) },
		entry:   &journal.Entry{Company: companyID, Author: author, Tool: call.Tool, Request: call.digest(), Batch: call.Batch},
		current: map[string]record.Record{}, replies: map[*journal.Step]reply{},
	}, nil
}

// lockKey is the same for calls that, run at once, could make the same record twice.
func (w *work) lockKey() string {
	switch {
	case w.Op == Undo:
		return w.undoLockKey()
	case w.Set.Kind == estate.Address && (w.Op == Allocate || w.Fields.Get("ipAddress").Exists()):
		return estate.Subnet.Label(w.Set.Subnet)
	case w.Op == Create:
		return w.Set.Kind.Route + " " + fold(w.Fields.Text("name"))
	}
	return ""
}

// undoLockKey makes an undo that may bring addresses back take turns with whatever else takes them.
func (w *work) undoLockKey() string {
	if entry, err := w.journal.Read(fold(w.Targets[0])); err == nil {
		switch first := entry.Steps[0]; kindOf(first) {
		case estate.Address:
			return estate.Subnet.Label(first.Subnet)
		case estate.Subnet:
			return first.Name
		}
	}
	return string(Undo)
}

func (w *work) lock(ctx context.Context, key string) (unlock func(), err error) {
	wait, cancel := task.Share(ctx, 0.75)
	defer cancel()
	if unlock, err = w.journal.Lock(wait, key); err != nil && wait.Err() != nil {
		return nil, fault.New(fault.Locked, "Another change like this one is still under way on this machine, so nothing was sent. Try again.")
	} else if err != nil {
		return nil, unwritable(err)
	}
	return unlock, nil
}

func unwritable(err error) error {
	return fault.New(fault.NotConfigured, "The journal cannot be written (%v), so nothing was sent. Free some space, or set LUMICS_CONFIG_DIR to a folder that this server may write.", err)
}

// carryOut sends the plan. It fails only if nothing was sent; otherwise each step has its outcome.
func (w *work) carryOut(ctx context.Context) (err error) {
	if w.claim, err = w.journal.Begin(w.entry); err != nil {
		return unwritable(err)
	}
	settled := false
	defer func() { w.claim.Release(settled) }()
	if err := w.perform(ctx, w.entry.Steps); err != nil {
		return err
	}
	switch w.Op {
	case Allocate:
		w.secureAllocation(ctx)
	case Undo:
		w.completeRestored(ctx)
	}
	if err := w.claim.Save(); err != nil {
		w.say(caveat.State.About("journal", "The journal could not record the outcome (%v). It will be read back from Lumics at the next look.", err))
		return nil
	}
	settled = !slices.ContainsFunc(w.entry.Steps, (*journal.Step).InDoubt)
	return nil
}

// warn adds a consequence, which the person is shown before they approve and the result repeats.
func (w *work) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(w.consequences, text) {
		w.consequences = append(w.consequences, text)
	}
}
