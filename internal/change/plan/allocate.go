package plan

import (
	"context"
	"net/netip"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

// Allocate asks to reserve a subnet's next free addresses, each with the fields.
type Allocate struct {
	Subnet     record.Record
	Fields     record.Record
	Count      int
	Contiguous bool
}

// Allocation is what it takes to choose other addresses than those planned.
type Allocation struct {
	Allocate
	// Promised addresses must be skipped, since an earlier write of them may yet land.
	Promised []netip.Addr
}

func (a Allocate) Keys() Keys {
	return Keys{Request: Digest("allocate", journal.PlaceOf(estate.AddressesOf(a.Subnet)), nil, a.Fields, a.Count, a.Contiguous)}
}

func (a Allocate) AddTo(ctx context.Context, d *Draft) error {
	d.Allocation = &Allocation{Allocate: a}
	if adopted, err := a.adoptUnreported(ctx, d); adopted || err != nil {
		return err
	}
	unsettled, _ := d.Journal.Unsettled() // A journal that cannot be read stops the change before it is sent.
	for _, earlier := range unsettled {
		if d.Journal.Now().Sub(earlier.LastSent()) < journal.LateLanding {
			d.Allocation.Promised = append(d.Allocation.Promised, AddressesIn(earlier.Steps)...)
		}
	}
	free, err := ipam.FreeAddresses(ctx, d.Company, a.Subnet, a.Count, a.Contiguous, d.Allocation.Promised...)
	if err != nil {
		return err
	}
	if free.Doubt != "" {
		// An allocation that is called incomplete would be asked for again.
		d.Warn("%s", free.Doubt)
	}
	if found := len(free.Addresses); found < a.Count {
		err := fault.New(fault.Conflict, "%s has only %s free, of the %d asked for, so none was reserved.", free.Subnet, free.Total, a.Count)
		if a.Contiguous {
			err = fault.New(fault.Conflict, "The longest free run in %s has %d addresses, of the %d asked for, so none was reserved.", free.Subnet, found, a.Count)
		}
		if found == 0 {
			return fault.New(fault.Conflict, "%s is full, so no address was reserved. Use another subnet.", free.Subnet)
		}
		return err.Adding("Ask for fewer, or use another subnet.")
	}
	d.Reserve(free.Addresses)
	return nil
}

// adoptUnreported answers a repeated request with the addresses of the first, if its caller never heard that it got them.
// It notes in the journal that they have now been given, which is all that planning ever writes.
func (a Allocate) adoptUnreported(ctx context.Context, d *Draft) (adopted bool, _ error) {
	repeats, _ := d.Journal.Repeats(a.Keys().Request, journal.LateLanding)
	for _, heading := range repeats {
		if !heading.Unreported || !d.Journal.Sees(heading.Author) || d.Preview {
			continue
		}
		entry, err := d.Journal.Read(heading.ID)
		if err != nil {
			continue
		}
		recorded, contested, err := d.recheck(ctx, estate.AddressesOf(a.Subnet), journal.Standing(entry.Steps))
		if err != nil {
			return false, err
		}
		if !recorded {
			continue
		}
		claim := d.Journal.Claim(entry.ID)
		if claim == nil {
			continue
		}
		claim.Unreported = false
		saved := claim.Save() == nil
		claim.Release(saved && claim.InDoubt() == 0)
		d.DoneBy, d.Idle = entry.ID, claim.Steps
		caveat.Add(ctx, caveat.State.About(entry.ID, "These are the addresses of an earlier call whose reply was lost. If you have used them and need more, ask again."))
		if contested != nil {
			caveat.Add(ctx, caveat.Unapplied.About(entry.ID, "Do not use %s, which someone elsewhere took too. Undo this change to give ours up, then ask again.", NamesOf(contested)))
		}
		return true, nil
	}
	return false, nil
}

// recheck reports whether Lumics still has all that the steps reserved, and which of it someone else has too.
func (d *Draft) recheck(ctx context.Context, set estate.Set, steps []*journal.Step) (recorded bool, contested []*journal.Step, _ error) {
	for _, step := range steps {
		current, err := d.Look.Record(ctx, set, step.ID)
		if err != nil || !values.Has(current, step.After.Select("ipAddress")) {
			return false, nil, err
		}
		twins, err := d.Look.Twins(ctx, set, current)
		if err != nil {
			return false, nil, err
		}
		if twins != nil {
			contested = append(contested, step)
		}
	}
	return len(steps) > 0, contested, nil
}

func AddressesIn(steps []*journal.Step) (addresses []netip.Addr) {
	for _, step := range steps {
		if addr, known := estate.Addr(step.After); known && step.RecordKind() == estate.Address {
			addresses = append(addresses, addr)
		}
	}
	return addresses
}

// Reserve adds a step of the Allocation for each address, and returns those steps.
func (p *Plan) Reserve(addresses []netip.Addr) []*journal.Step {
	for _, addr := range addresses {
		fields := record.Of(record.Set("ipAddress", addr), record.Set("state", "reserved")).With(p.Allocation.Fields.Fields()...)
		p.Add(&journal.Step{Op: journal.Create, Place: journal.PlaceOf(estate.AddressesOf(p.Allocation.Subnet)), After: fields}, record.Record{})
	}
	return p.Steps[len(p.Steps)-len(addresses):]
}
