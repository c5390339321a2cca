package change

import (
	"context"
	"net/netip"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

// replacementRounds is how often other addresses are sought for those that someone else took.
const replacementRounds = 2

func (w *work) planAllocation(ctx context.Context) error {
	if adopted, err := w.adoptUnreported(ctx); adopted || err != nil {
		return err
	}
	for _, earlier := range w.journal.Within(lateLanding) {
		w.promised = append(w.promised, addressesIn(filter(earlier.Steps, (*journal.Step).InDoubt))...)
	}
	free, err := ipam.FreeAddresses(ctx, w.company, w.Set.Subnet, w.Count, w.Contiguous, w.promised...)
	if err != nil {
		return err
	}
	if found := len(free.Addresses); found < w.Count {
		err := fault.New(fault.Conflict, "%s has only %s free, of the %d asked for, so none was reserved.", free.Subnet, free.Total, w.Count)
		if w.Contiguous {
			err = fault.New(fault.Conflict, "The longest free run in %s has %d addresses, of the %d asked for, so none was reserved.", free.Subnet, found, w.Count)
		}
		return err.Adding("Ask for fewer, or use another subnet.")
	}
	w.reserve(free.Addresses)
	return nil
}

// adoptUnreported answers a repeated request with the addresses of the first, if its caller never heard that it got them.
func (w *work) adoptUnreported(ctx context.Context) (adopted bool, _ error) {
	for _, entry := range slices.Backward(w.visible(w.journal.Within(lateLanding))) {
		if !entry.Unreported || entry.Request != w.entry.Request || w.DryRun {
			continue
		}
		recorded, contested, err := w.recheck(ctx, reserved(entry.Steps))
		if err != nil {
			return false, err
		}
		if !recorded {
			continue
		}
		claim := w.journal.Claim(entry.ID)
		if claim == nil {
			continue
		}
		claim.Unreported = false
		saved := claim.Save() == nil
		claim.Release(saved && !slices.ContainsFunc(claim.Steps, (*journal.Step).InDoubt))
		w.settledBy, w.entry.Steps = entry.ID, claim.Steps
		w.say(caveat.State.About(entry.ID, "These are the addresses of an earlier call whose reply was lost. If you have used them and need more, ask again."))
		if contested != nil {
			w.say(caveat.Unapplied.About(entry.ID, "Do not use %s, which someone elsewhere took too. Undo this change to give ours up, then ask again.", namesOf(contested, maxNamed)))
		}
		return true, nil
	}
	return false, nil
}

// recheck reports whether Lumics still has all that the steps reserved, and which of it someone else has too.
func (w *work) recheck(ctx context.Context, steps []*journal.Step) (recorded bool, contested []*journal.Step, _ error) {
	for _, step := range steps {
		current, err := w.look.record(ctx, w.Set, step.ID)
		if err != nil || !has(current, step.After.Select("ipAddress")) {
			return false, nil, err
		}
		twins, err := w.look.twins(ctx, w.Set, current)
		if err != nil {
			return false, nil, err
		}
		if twins != nil {
			contested = append(contested, step)
		}
	}
	return len(steps) > 0, contested, nil
}

func addressesIn(steps []*journal.Step) (addresses []netip.Addr) {
	for _, step := range steps {
		if addr, known := estate.Addr(step.After); known && kindOf(step) == estate.Address {
			addresses = append(addresses, addr)
		}
	}
	return addresses
}

// reserve adds a step for each address, and returns those steps.
func (w *work) reserve(addresses []netip.Addr) []*journal.Step {
	for _, addr := range addresses {
		fields := record.Of(record.Set("ipAddress", addr), record.Set("state", "reserved")).With(w.Fields.Fields()...)
		w.add(&journal.Step{Op: Create, Place: placeOf(w.Set), After: fields}, record.Record{})
	}
	return w.entry.Steps[len(w.entry.Steps)-len(addresses):]
}

// reserved gives the applied creates whose record no other of the steps has deleted.
func reserved(steps []*journal.Step) []*journal.Step {
	gone := map[string]bool{}
	for _, step := range steps {
		gone[step.ID] = gone[step.ID] || step.Op == Delete && step.Outcome == journal.Applied
	}
	return filter(steps, func(s *journal.Step) bool { return s.Op == Create && s.Outcome == journal.Applied && !gone[s.ID] })
}

// secureAllocation gives up each address that someone elsewhere took too, since Lumics has no lock, and seeks others.
func (w *work) secureAllocation(ctx context.Context) {
	for round := 0; len(reserved(w.entry.Steps)) > 0 || !slices.ContainsFunc(w.entry.Steps, w.halts); round++ {
		if err := w.yieldContested(ctx); err != nil {
			w.say(caveat.Unread.About("addresses", "The addresses could not be read back (%s), so someone elsewhere may have taken the same ones.", fault.From(err).Code).Advising(remedy.AuditAddresses))
			return
		}
		missing := w.Count - len(reserved(w.entry.Steps))
		if missing == 0 || w.Contiguous || round == replacementRounds || slices.ContainsFunc(w.entry.Steps, w.halts) {
			return
		}
		free, err := ipam.FreeAddresses(ctx, w.company, w.Set.Subnet, missing, false, append(addressesIn(w.entry.Steps), w.promised...)...)
		if err != nil || w.perform(ctx, w.reserve(free.Addresses)) != nil {
			return
		}
	}
}

func (w *work) yieldContested(ctx context.Context) error {
	look, planned := newLookup(w.company), len(w.entry.Steps)
	list, err := look.list(ctx, w.Set)
	if err != nil {
		return err
	}
	if list.Doubt != "" {
		w.say(caveat.Cut.About("addresses", "Someone elsewhere may have taken the same addresses. %s", list.Doubt))
	}
	for _, step := range reserved(w.entry.Steps) {
		ours := step.After.With(record.Set("id", step.ID))
		if twins, _ := look.twins(ctx, w.Set, ours); twins != nil {
			w.add(&journal.Step{Op: Delete, Place: step.Place, Before: ours, Twins: idsOf(twins)}, ours)
		}
	}
	return w.perform(ctx, w.entry.Steps[planned:])
}
