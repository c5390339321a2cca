package plan

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

var errNoFields = fault.Invalid("No field to change was given. Add at least one.")

// Update asks to change fields of one record. A target is an id, a name or an address.
type Update struct {
	Set    estate.Set
	Target string
	Fields record.Record
}

func (u Update) Keys() Keys {
	return Keys{Request: RequestKey(journal.Update, u.Set, []string{u.Target}, u.Fields), Independent: !couldDuplicate(u.Fields)}
}

func couldDuplicate(fields record.Record) bool {
	return len(fields.Select("name", "ipAddress", "network", "netmask", "cidr", "vrf", "parent").Fields()) > 0
}

func (u Update) AddTo(ctx context.Context, d *Draft) error {
	if len(u.Fields.Fields()) == 0 {
		return errNoFields
	}
	target, err := d.Company.Get(ctx, u.Set, u.Target)
	if err != nil {
		return err
	}
	fields, err := d.CheckFields(ctx, u.Set, u.Fields, target)
	if err != nil {
		return err
	}
	return d.AddUpdate(ctx, journal.Update, u.Set, target, fields, nil)
}

// UpdateDevices asks to give many devices the same values in one request.
type UpdateDevices struct {
	Targets []string
	Fields  record.Record
}

func (u UpdateDevices) Keys() Keys {
	return Keys{Request: RequestKey(journal.Update, estate.Devices, u.Targets, u.Fields), Independent: !couldDuplicate(u.Fields)}
}

func (u UpdateDevices) AddTo(ctx context.Context, d *Draft) error {
	if len(u.Fields.Fields()) == 0 {
		return errNoFields
	}
	targets, err := d.Company.FindAll(ctx, estate.Devices, u.Targets)
	if err != nil {
		return err
	}
	fields, err := d.CheckFields(ctx, estate.Devices, u.Fields, targets[0])
	if err != nil {
		return err
	}
	d.Batch, d.BatchBody = true, fields
	identify, planned := RulesOf(estate.Device).Identify, map[string]record.Record{}
	for _, current := range targets {
		key := identify(current.With(fields.Fields()...))
		if other, taken := planned[key]; taken && identify(other) != identify(current) {
			return fault.New(fault.Conflict, "That would make duplicates of %s, so nothing was sent. Give each its own name or address.", some(estate.Device, []record.Record{other, current}))
		}
		planned[key] = current
		if err := d.AddUpdate(ctx, journal.Update, estate.Devices, current, fields, nil); err != nil {
			return err
		}
	}
	for _, field := range []string{"name", "ipAddress"} {
		if len(targets) > 1 && fields.Get(field).Exists() {
			d.Warn("All %d devices would have the same %s.", len(targets), field)
		}
	}
	return nil
}

// SetDiscovery asks to overwrite when one module of a device was last discovered.
type SetDiscovery struct {
	Device, Module string
	Date           time.Time
}

func (s SetDiscovery) Keys() Keys {
	fields := record.Of(record.Set("module", s.Module), record.Set("date", lumics.DiscoveryStamp(s.Date)))
	return Keys{Request: RequestKey(journal.Discovery, estate.Devices, []string{s.Device}, fields), Independent: true}
}

func (s SetDiscovery) AddTo(ctx context.Context, d *Draft) error {
	device, err := d.Company.Get(ctx, estate.Devices, s.Device)
	if err != nil {
		return err
	}
	keys := estate.Modules(device)
	at := slices.IndexFunc(keys, func(key string) bool {
		return strings.EqualFold(key, s.Module) || strings.EqualFold(device.Text("modules."+key+".module"), s.Module)
	})
	if at < 0 {
		return fault.Invalid("%s has no module %q. Its modules are: %s.", estate.Device.Label(device), words.Clip(s.Module, 60), strings.Join(keys, ", "))
	}
	fields := record.Of(record.Set("modules."+keys[at]+".lastDiscovery", lumics.DiscoveryStamp(s.Date)))
	return d.AddUpdate(ctx, journal.Discovery, estate.Devices, device, fields, nil)
}

// AddUpdate plans to give a record the fields. It may come to duplicate only the records in tolerated.
func (d *Draft) AddUpdate(ctx context.Context, op journal.Op, set estate.Set, current, fields record.Record, tolerated []string) error {
	step := &journal.Step{Op: op, Place: journal.PlaceOf(set)}
	step.Before, step.After = values.Difference(current, fields)
	d.Add(step, current)
	d.warnOfEffects(step)
	changed := current.With(step.After.Fields()...)
	if rules := RulesOf(set.Kind); rules.Identify(changed) == rules.Identify(current) {
		return nil
	}
	twins, err := d.Look.Twins(ctx, set, current)
	if err != nil {
		return err
	}
	step.Twins = IDsOf(twins)
	if set.Kind == estate.Subnet && set.Kind.Label(changed) != step.Name {
		if err := d.checkRange(ctx, current, changed); err != nil {
			return err
		}
	}
	if set.Kind == estate.Subnet && !ipam.SameVRF(current, changed) {
		if err := d.checkMove(ctx, changed); err != nil {
			return err
		}
	}
	step.Alike, err = d.CheckNeighbours(ctx, set, changed, tolerated)
	return err
}
