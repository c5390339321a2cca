// Package parts joins a grid's rows to the components and devices that they are of, and reads their figures by role.
package parts

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// singleReads is how many components' records are read one by one, where the company has too many to list.
const singleReads = 24

// Scope is the devices that a question is about.
type Scope struct {
	company *estate.Company
	// Devices has the most important first.
	Devices []estate.Owned
	byID    map[string]owner
}

type owner struct {
	estate.Owned
	name, site string
	resting    bool
}

func NewScope(company *estate.Company, devices []estate.Owned) *Scope {
	s := &Scope{company: company, Devices: estate.ByImportance(devices), byID: make(map[string]owner, len(devices))}
	for _, device := range devices {
		s.byID[device.ID()] = owner{device, device.Text("name"), device.Text("location"), estate.Disabled(device.Record) || device.Get("maintenanceMode").Bool()}
	}
	return s
}

func (s *Scope) Device(id string) (estate.Owned, bool) {
	found, inScope := s.byID[id]
	return found.Owned, inScope
}

// Watched gives the devices that should have samples of a module.
func (s *Scope) Watched(module string) []estate.Owned {
	return slices.DeleteFunc(slices.Clone(s.Devices), func(device estate.Owned) bool { return !estate.Watched(device.Record, module) })
}

// Resting counts the devices that are disabled or in maintenance.
func (s *Scope) Resting() (count int) {
	for _, device := range s.byID {
		if device.resting {
			count++
		}
	}
	return count
}

// Modules are those that poll any of the devices for measurements.
func (s *Scope) Modules() []string {
	seen := map[string]bool{}
	for _, device := range s.Devices {
		for _, module := range estate.Modules(device.Record) {
			if !seen[module] && module != "syslog" && module != "deviceConfigs" && estate.Watched(device.Record, module) {
				seen[module] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// Part is a component, or a device itself, with its figures.
type Part struct {
	ID, Name, Alias          string
	Device, DeviceName, Site string
	Unmonitored              bool
	// Record is zero if it could not be read.
	Record record.Record
	Row    *metrics.Row
}

func OfDevice(device estate.Owned) Part {
	return Part{ID: device.ID(), Device: device.ID(), DeviceName: device.Text("name"), Site: device.Text("location")}
}

// Kind is an item type with the metrics that fill its roles.
type Kind struct {
	Module, ItemType string
	Roles            map[role.Role]metrics.Metric
	// Grid is where Figure reads.
	Grid  *metrics.Grid
	items int
}

func KindOf(v *metrics.Vocabulary, itemType string) Kind {
	return Kind{Module: v.Module, ItemType: itemType, Roles: v.Roles(itemType), items: v.Items[itemType]}
}

// Wanted asks for those of some roles that are filled.
func (k Kind) Wanted(roles ...role.Role) metrics.Wanted {
	wanted := metrics.Wanted{ItemType: k.ItemType, Items: k.items}
	for _, r := range roles {
		if k.Roles[r].Known() {
			wanted.Metrics = append(wanted.Metrics, k.Roles[r])
		}
	}
	return wanted
}

// Figure gives a role's figure in one slice: in bits a second, percent or milliseconds where it is such a thing.
func (k Kind) Figure(row *metrics.Row, r role.Role, slice int) metrics.Figure {
	metric := k.Roles[r]
	if !slices.Contains(k.Grid.Properties, metric.Property) {
		return metrics.Figure{Avg: math.NaN(), Max: math.NaN()}
	}
	return k.Grid.Series(row, metric.Property)[slice].Times(metric.MeasuredIn().Scale())
}

// Components are the records of one item type.
type Components struct {
	Kind
	scope   *Scope
	records func() (map[string]record.Record, error)
	set     func() estate.Set
}

// Components starts to read their records, so that those are at hand once the metrics are.
func (s *Scope) Components(ctx context.Context, v *metrics.Vocabulary, itemType string) *Components {
	c := &Components{Kind: KindOf(v, itemType), scope: s}
	c.set = sync.OnceValue(func() estate.Set {
		return estate.Set{Kind: estate.Component, ComponentType: s.company.ComponentTypeOf(ctx, itemType)}
	})
	c.records = task.Start(func() (map[string]record.Record, error) {
		byID := map[string]record.Record{}
		if c.set().ComponentType == "" {
			return byID, fault.New(fault.NotFound, "No definition has the item type %s.", itemType)
		}
		if c.items > metrics.MostItems {
			return byID, nil
		}
		list, err := s.company.ListWithDoubt(ctx, c.set())
		for _, component := range list.Records {
			byID[component.ID()] = component
		}
		return byID, err
	})
	return c
}

// Part reports whether a row may be of a device in scope that is being polled.
func (c *Components) Part(row *metrics.Row) (Part, bool) {
	records, _ := c.records()
	r := records[row.ID]
	part := Part{
		ID: row.ID, Name: cmp.Or(r.Text("name"), row.Name, row.ID), Alias: r.Text("ifAlias"), Device: cmp.Or(r.Ref("device"), row.Device),
		Unmonitored: r.Get("isMonitored").Raw == "false", Record: r, Row: row,
	}
	device, inScope := c.scope.byID[part.Device]
	part.DeviceName, part.Site = device.name, device.site
	return part, inScope && !device.resting
}

// In gives a grid's components that are in scope, and makes it the grid that Figure reads.
func (c *Components) In(ctx context.Context, grid *metrics.Grid) (all []Part) {
	c.Grid = grid
	records, err := c.records()
	if c.items > metrics.MostItems {
		c.readBusiest(ctx, records)
	}
	all, strays := slices.Grow(all, len(grid.Rows)), 0
	for _, row := range grid.Rows {
		if part, inScope := c.Part(row); inScope {
			all = append(all, part)
		} else if part.Device == "" {
			strays++
		}
	}
	if err != nil {
		caveat.Add(ctx, caveat.Unread.About(c.ItemType, "Missing: the records of %s, with their names, aliases and speeds (%s).", c.ItemType, fault.From(err).Code))
	}
	if strays > 0 {
		caveat.Add(ctx, caveat.Unjudged.About(c.ItemType, "Not judged: %s of %s that could not be matched to a device.", words.Count(strays, "item"), c.ItemType))
	}
	return all
}

// readBusiest reads the records of the rows whose first metrics are highest.
func (c *Components) readBusiest(ctx context.Context, into map[string]record.Record) {
	load := func(row *metrics.Row) (highest float64) {
		for _, property := range c.Grid.Properties[:min(2, len(c.Grid.Properties))] {
			if figure := c.Grid.Series(row, property)[len(c.Grid.Slices)-1]; figure.Avg > highest {
				highest = figure.Avg
			}
		}
		return highest
	}
	rows := slices.SortedFunc(maps.Values(c.Grid.Rows), func(a, b *metrics.Row) int { return cmp.Compare(load(b), load(a)) })
	c.readEach(ctx, rows, into)
	if len(into) < len(rows) {
		caveat.Add(ctx, caveat.Unnamed.About(c.ItemType, "The company has too many of %s to list, so only the busiest %d and the first in trouble have their names.", c.ItemType, len(into)))
	}
}

func (c *Components) readEach(ctx context.Context, rows []*metrics.Row, into map[string]record.Record) {
	for _, component := range gather.Each(ctx, rows, gather.Options{Most: singleReads}, func(ctx context.Context, row *metrics.Row) (record.Record, error) {
		return c.scope.company.Get(ctx, c.set(), row.ID)
	}).Values() {
		into[component.ID()] = c.scope.company.NameComponents(ctx, c.set(), component)[0]
	}
}

// Name gives parts their names and aliases, where the company has too many to list and these were not among the busiest.
func (c *Components) Name(ctx context.Context, wanted []*Part) {
	if c.items <= metrics.MostItems {
		return
	}
	records, _ := c.records()
	var unread []*metrics.Row
	for _, part := range wanted {
		if part.Record.IsZero() {
			unread = append(unread, part.Row)
		}
	}
	c.readEach(ctx, unread, records)
	for _, part := range wanted {
		*part, _ = c.Part(part.Row)
	}
}

// Owners keeps the devices that have such a component, or all of them if that is unknown.
func (c *Components) Owners(devices []estate.Owned) []estate.Owned {
	records, _ := c.records()
	owns := map[string]bool{}
	for _, component := range records {
		owns[component.Ref("device")] = true
	}
	return slices.DeleteFunc(slices.Clone(devices), func(device estate.Owned) bool { return len(records) > 0 && !owns[device.ID()] })
}
