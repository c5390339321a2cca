package estate

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

const (
	// enoughWitnesses is how many of a list's records others must name, and none beyond it, to rule out a ceiling.
	// A ceiling that hid a third of the records at random would spare so many once in 3,000 times.
	enoughWitnesses = 20
	// consultShare is the part of a call's remaining time that other sources may take.
	consultShare = 0.4
)

// A source names records of a set without reading its list. One that fails names fewer or none.
type source func(ctx context.Context, name func(id string))

// consult puts on the roll the records that other sources name. If the reply's length is suspect,
// it goes on until they have named enough, and failing that looks for a longer list.
func (v *vetting) consult(call context.Context) {
	ctx, stop := task.Share(call, consultShare)
	defer stop()
	named, backed := idSet{}, false
	for _, ask := range v.sources() {
		ask(ctx, named.add)
		listed := 0
		for id := range named {
			if v.reply.ids.has(id) {
				listed++
			}
		}
		if backed = listed >= enoughWitnesses; backed || len(named) > 0 && !v.suspect() {
			break
		}
	}
	v.roll.expect(named)
	if v.set.Kind == Address {
		v.rereadSubnet(ctx)
		backed = v.matchesUsedCount()
	}
	if !backed && v.suspect() && !v.reply.filled() && !v.watched() {
		v.seekLongerList(ctx)
	}
	if call.Err() == nil {
		v.roll.update(func(s *standing) { s.consulted, s.backed = time.Now(), backed })
	}
}

// sources are in order of cost.
func (v *vetting) sources() (sources []source) {
	if v.set.Kind == Device {
		sources = append(sources, v.summarized)
		if v.suspect() {
			sources = append(sources, v.withComponents)
		}
	}
	for _, set := range []Set{Subnets, Groups, Devices} {
		for _, reference := range set.Kind.References {
			if reference.Route == v.set.Kind.Route && (set != v.set || v.reply.length > 0) {
				sources = append(sources, func(ctx context.Context, name func(string)) {
					_ = v.skim(ctx, set, func(r record.Record) { name(r.Ref(reference.Field)) })
				})
			}
		}
	}
	return sources
}

// summarized names the devices that have had SNMP samples within the hour.
func (c *Company) summarized(ctx context.Context, name func(string)) {
	now := c.Now()
	window := url.Values{"fromMs": {strconv.FormatInt(now.Add(-time.Hour).UnixMilli(), 10)}, "toMs": {strconv.FormatInt(now.UnixMilli(), 10)}}
	// Without a summary, it has no names to give.
	_ = c.Summaries(ctx, "snmp", window, lumics.Sink{Begin: func() {}, Beside: func(string, record.Value) {}, Grouped: func(class string, item record.Value) {
		if class == "devices" {
			name(record.IDOf(item))
		}
	}})
}

// withComponents names the devices that have interfaces.
func (c *Company) withComponents(ctx context.Context, name func(string)) {
	sets, _ := c.InterfaceSets(ctx)
	for _, set := range sets {
		_ = c.skim(ctx, set, func(r record.Record) { name(r.Ref("device")) })
	}
}

// seekLongerList reads the lists that are likeliest to be longer than the reply, until one is.
func (v *vetting) seekLongerList(ctx context.Context) {
	var fullest record.Record
	read := func(set Set) {
		if v.outgrown() {
			return
		}
		_ = v.skim(ctx, set, func(r record.Record) {
			if r.Get("usedCount").Int() > max(fullest.Get("usedCount").Int(), int64(v.reply.length)) {
				fullest = r
			}
		})
	}
	if read(Subnets); !fullest.IsZero() {
		read(AddressesOf(fullest))
	}
	if v.set.Kind != Device {
		read(Devices)
	}
}

// skim visits one reply's records. It neither vets nor caches them, so that two lists which witness for each other never wait for each other.
func (c *Company) skim(ctx context.Context, set Set, visit func(record.Record)) error {
	_, err := c.estate.readWhole(ctx, set.Kind, c.Route(set), func() {}, func(r record.Record) error {
		visit(r)
		return nil
	})
	return err
}
