package source

import (
	"cmp"
	"context"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"unique"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// mostHeld is the most records of one type that are read into the cache. More are passed over as they come.
	mostHeld = 150_000
	// mostListed is the most that a call has time to pass over.
	mostListed = 1_000_000
)

// list is what the records of one item type say.
type list struct {
	// passedOver means that it was not read, for its size.
	passedOver bool
	// items are those in scope, by device.
	items map[string][]model.Item
	// ignored are the ids of those in scope that are not of the feed's kind, such as memory among volumes.
	ignored map[string]bool
	// others has those by device, for a question that names one.
	others map[string][]model.Item
	// counts has how many each device of the company has.
	counts map[string]int
	// speeds are those of the links outside the scope, by id.
	speeds map[string]float64
	whole  bool
}

// readList gives what it could read, even with an error.
func (q *Querier) readList(ctx context.Context, f *Feed) (*list, error) {
	l := &list{}
	var all []listed
	restart := func() {
		all = nil
		*l = list{items: map[string][]model.Item{}, ignored: map[string]bool{}, others: map[string][]model.Item{}, counts: map[string]int{}, speeds: map[string]float64{}}
	}
	if restart(); f.vast {
		if all, l.whole = q.keptList(ctx, f); l.whole {
			for _, component := range all {
				l.add(q, f, component)
			}
			return l, nil
		}
	}
	ofVolumes := role.IsVolume(f.itemType)
	visit := func(r record.Record) {
		owner := unique.Make(r.Ref("device")).Value()
		if q.byID[owner] == nil && !f.vast && f.size > mostItems {
			// Of so many, another device's are only counted.
			l.counts[owner]++
			return
		}
		component := listed{itemOf(r), owner, false}
		component.NoDisk = ofVolumes && !isDisk(component.Name, r.Text("hrStorageType"))
		if l.add(q, f, component); f.vast {
			all = append(all, component)
		}
	}
	set := estate.Set{Kind: estate.Component, ComponentType: q.company.ComponentTypeOf(ctx, f.itemType)}
	var doubt string
	var err error
	switch {
	case set.ComponentType == "":
		err = fault.New(fault.NotFound, "No definition has the item type %s.", f.itemType)
	case f.size > mostListed:
		err = fault.New(fault.InvalidResponse, "There are too many to list.")
	case f.size > mostHeld:
		doubt, err = q.company.EachComponent(ctx, set, restart, visit)
	default:
		var held estate.List
		held, err = q.company.ListWithDoubt(ctx, set)
		for _, r := range held.Records {
			visit(r)
		}
		doubt = held.Doubt
	}
	if l.whole = err == nil && doubt == ""; err != nil {
		caveat.Add(ctx, caveat.Unread.Of(string(f.Kind), note.RecordsUnread{Kind: f.Kind, Cause: causeOf(err)}))
	} else if l.whole && f.vast {
		q.keepList(f, all)
	}
	return l, err
}

// listed is what a component's record says. A change to it needs a new version of the store.
type listed struct {
	model.Item
	Owner string
	// NoDisk is a volume such as memory.
	NoDisk bool
}

func (l *list) add(q *Querier, f *Feed, component listed) {
	l.counts[component.Owner]++
	d, item := q.byID[component.Owner], component.Item
	if d == nil {
		if f.Kind == role.Links && f.size <= mostItems {
			l.speeds[item.ID] = item.Speed
		}
		return
	}
	if item.Device = &d.Device; component.NoDisk {
		l.ignored[item.ID], l.others[d.ID] = true, append(l.others[d.ID], item)
	} else {
		l.items[d.ID] = append(l.items[d.ID], item)
	}
}

// loopback matches the names of interfaces that have no wire.
var loopback = regexp.MustCompile(`(?i)^(lo|null)[\d.]*$|loopback`)

// itemOf shares no memory with the record.
func itemOf(r record.Record) (item model.Item) {
	var megabits, bits float64
	for _, field := range r.Fields() {
		switch text := field.Value.String(); field.Name {
		case "id", "_id":
			item.ID = strings.Clone(text)
		case "name":
			item.Name = strings.Clone(text)
		case "ifAlias":
			item.Alias = strings.Clone(text)
		case "isMonitored":
			item.Unmonitored = text == "false"
		case "ifAdminStatus":
			item.Shut = text == "2" || strings.EqualFold(text, "down")
		case "ifType":
			item.Nominal = text == "24" || strings.Contains(text, "oopback")
		case "ifHighSpeed":
			megabits = field.Value.Float()
		case "ifSpeed":
			bits = field.Value.Float()
		}
	}
	item.Name = cmp.Or(item.Name, item.ID)
	item.Nominal = item.Nominal || megabits+bits > 0 && strings.ContainsAny(item.Name, "lL") && loopback.MatchString(item.Name)
	setSpeed(&item, cmp.Or(megabits*1e6, bits))
	return item
}

// setSpeed ignores the most that 32 bits hold, at which ifSpeed stops.
func setSpeed(item *model.Item, bits float64) {
	if bits > 0 && math.Abs(bits-math.MaxUint32) >= 2 && !item.Nominal {
		item.Speed = bits
	}
}

var (
	// diskType matches hrStorageFixedDisk and hrStorageNetworkDisk, by number or name, and flash memory, which is a router's disk.
	diskType = regexp.MustCompile(`(?i)(^|\.)(4|9|10)$|(fixed|network) ?disk|flash`)
	// alwaysFull matches memory, and the file systems that are full by design.
	alwaysFull = regexp.MustCompile(`(?i)^((physical|virtual|cached|shared|available|real) memory|memory buffers|swap space)$` +
		`|^(devfs|procfs|/proc|/dev$|/snap/)|mounted on: \S*/(dev|proc)$|/packages/mnt/|(^|[ /])(cdrom|dvd)\d*($|/)`)
)

func isDisk(name, storageType string) bool {
	return (storageType == "" || diskType.MatchString(storageType)) && !alwaysFull.MatchString(name)
}

// owners keeps the devices that have items of the feed, or all of them if that is not known.
func (f *Feed) owners(devices []*device) []*device {
	if f.OfDevices() {
		return devices
	}
	l, _ := f.list()
	return slices.DeleteFunc(slices.Clone(devices), func(d *device) bool { return l.whole && len(l.counts) > 0 && l.items[d.ID] == nil })
}

// seriesOf gives every item on some devices its series: those on record, and those that only the rows show.
func (s *selection) seriesOf(f *Feed, devices []*device, found rows, read []when.Window) []*model.Series {
	return s.seriesAmong(f, f.itemsOn(devices), byID(devices), found, read)
}

// itemsOn gives those on record, or the devices themselves.
func (f *Feed) itemsOn(devices []*device) iter.Seq[*model.Item] {
	return func(yield func(*model.Item) bool) {
		for _, d := range devices {
			items := []model.Item{{ID: d.ID, Device: &d.Device}}
			if !f.OfDevices() {
				l, _ := f.list()
				items = l.items[d.ID]
			}
			for i := range items {
				if !yield(&items[i]) {
					return
				}
			}
		}
	}
}

func byID(devices []*device) map[string]*device {
	found := make(map[string]*device, len(devices))
	for _, d := range devices {
		found[d.ID] = d
	}
	return found
}

// seriesAmong gives some items their series, and so it does the other components that the rows show on the chosen devices.
func (s *selection) seriesAmong(f *Feed, items iter.Seq[*model.Item], chosen map[string]*device, found rows, read []when.Window) (all []*model.Series) {
	add := func(item *model.Item) {
		var samples []model.Sample
		if row := found[item.ID]; row != nil {
			samples, row.taken = row.sorted(), true
		}
		if s.Items == nil || s.Items[item.ID] {
			all = append(all, &model.Series{Item: *item, Kind: f.Kind, Roles: f.Roles, Read: read, Samples: samples})
		}
	}
	for item := range items {
		add(item)
	}
	if f.OfDevices() {
		return all
	}
	l, _ := f.list()
	for id, row := range found {
		if d := chosen[row.owner]; d != nil && !row.taken && !l.ignored[id] && (f.Kind != role.Volumes || isDisk(row.name, "")) {
			add(&model.Item{ID: id, Name: cmp.Or(row.name, id), Device: &d.Device})
		}
	}
	return all
}

// Listed gives the items of a kind in scope, by their records and without any sample. Those of no kind are the devices that anything polls.
func (q *Querier) Listed(ctx context.Context, kind role.Kind) (all []model.Item) {
	if kind == "" || kind == role.Devices || kind == role.Pings {
		for _, d := range q.devices {
			if kind == "" && d.Main != "" || kind != "" && d.has(moduleOf(kind)) {
				all = append(all, model.Item{ID: d.ID, Device: &d.Device})
			}
		}
		return all
	}
	for _, f := range q.Feeds(ctx, kind) {
		all = append(all, q.ItemsOf(ctx, f)...)
	}
	return all
}

// ItemsOf is Listed for one feed. It adds a caveat if their list is not whole.
func (q *Querier) ItemsOf(ctx context.Context, f *Feed) (all []model.Item) {
	if !f.OfDevices() {
		if l, err := f.list(); err == nil && l.passedOver {
			caveat.Add(ctx, caveat.Unread.About(string(f.Kind), "Missing: the %s, which are too many to read before a sync.", f.Kind).Advising(remedy.Sync))
		} else if err == nil && !l.whole {
			caveat.Add(ctx, caveat.Unread.Of(string(f.Kind), note.RecordsUnread{Kind: f.Kind, Cause: fault.InvalidResponse}))
		}
	}
	for item := range f.itemsOn(q.polledBy(f.module)) {
		all = append(all, *item)
	}
	return all
}
