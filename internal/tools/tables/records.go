package tables

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
)

// named is a record with the names of those that it refers to.
type named struct {
	record.Record
	nameOf func(id string) string
	// within is an address's subnet, or a component's type.
	within record.Record
}

func own(name string, as sqlbox.Type, meaning string) column[named] {
	return field[named](name, name, as, meaning)
}

// reference gives a field's id, and the name of the record that has it.
func reference(path, name, table string) []column[named] {
	return []column[named]{
		field[named](name+"Id", path, sqlbox.ID, "`"+table+".id`"),
		col(name, sqlbox.Text, "Its name", func(r named) sqlbox.Value { return text(r.nameOf(r.Ref(path))) }),
	}
}

var (
	id    = own("id", sqlbox.ID, "")
	whole = col("json", sqlbox.JSON, "The whole record", func(r named) sqlbox.Value { return text(r.Raw()) }).hidden()
)

func texts(names ...string) (columns []column[named]) {
	for _, name := range names {
		columns = append(columns, own(name, sqlbox.Text, ""))
	}
	return columns
}

func columns(all ...column[named]) []column[named] { return all }

// namesFor reads the lists that a set refers to, if the statement uses any of those names. One that is missing would change its answer.
func (r *reading) namesFor(ctx context.Context, table string, set estate.Set) func() (nameOf func(id string) string, _ error) {
	used := slices.DeleteFunc(slices.Clone(set.Kind.References), func(to estate.Reference) bool { return !r.uses(table, to.Field) })
	if len(used) == 0 {
		return func() (func(string) string, error) { return nil, nil }
	}
	wait := r.company.Names(ctx, set)
	return func() (func(string) string, error) {
		names := wait()
		return names.Of, names.Needed(ctx, func(field string) bool { return r.uses(table, field) })
	}
}

// listOf reads a whole set, with the fields that an abridged list would lack.
func listOf(table string, set estate.Set, kept ...string) func(context.Context, *reading, sqlbox.Need, func(named)) error {
	return func(ctx context.Context, r *reading, _ sqlbox.Need, add func(named)) error {
		awaitNames := r.namesFor(ctx, table, set)
		list, err := r.company.Keeping(slices.DeleteFunc(slices.Clone(kept), func(path string) bool { return !r.uses(table, path) })...).List(ctx, set)
		if err != nil {
			return err
		}
		if list.Abridged && r.uses(table, "json") {
			caveat.Add(ctx, caveat.Cut.Of("fields", note.Abridged{Set: set.String()}))
		}
		nameOf, err := awaitNames()
		for _, found := range query.Sorted(list.Records, set.Kind.Order, false) {
			add(named{Record: found, nameOf: nameOf})
		}
		return err
	}
}

var customProperties = own("customProperties", sqlbox.JSON, "An array of `customProperty` and `value`").hidden()

var devices = definition[named]{
	name: "devices", about: "A device", size: 2000, rows: listOf("devices", estate.Devices, "description", "customProperties"),
	columns: slices.Concat(
		columns(id, own("name", sqlbox.Text, ""), own("ipAddress", sqlbox.Address, ""), own("location", sqlbox.Text, "Its site")),
		texts("deviceType", "model", "version", "description"), reference("collector", "collector", "collectors"),
		columns(
			own("priority", sqlbox.Integer, ""), col("enabled", sqlbox.Boolean, "", func(r named) sqlbox.Value { return boolean(!estate.Disabled(r.Record)) }),
			own("maintenanceMode", sqlbox.Boolean, ""),
			col("modules", sqlbox.Text, "Those that are on, such as `deviceConfigs,ping,snmp`", func(r named) sqlbox.Value {
				on := slices.DeleteFunc(estate.Modules(r.Record), func(module string) bool { return !estate.Polls(r.Record, module) })
				return text(strings.Join(slices.Sorted(slices.Values(on)), ","))
			}),
			own("createdAt", sqlbox.Time, ""), own("updatedAt", sqlbox.Time, ""), customProperties, whole,
		),
	),
}.table()

var collectors = definition[named]{
	name: "collectors", about: "A collector", size: 10, rows: listOf("collectors", estate.Collectors),
	columns: slices.Concat(columns(id, own("name", sqlbox.Text, ""), own("ipAddress", sqlbox.Address, "")), texts("location", "version", "description"), columns(
		col("needsRestart", sqlbox.Boolean, "", func(r named) sqlbox.Value { return boolean(health.JudgeCollector(r.Record, "") != nil) }),
		field[named]("needsRestartSince", "needsRestart", sqlbox.Time, ""), whole,
	)),
}.table()

var groups = definition[named]{
	name: "groups", about: "An IPAM group", size: 20, rows: listOf("groups", estate.Groups),
	columns: slices.Concat(columns(id), texts("name", "type", "description"), reference("parent", "parent", "groups"), columns(whole)),
}.table()

var subnets = definition[named]{
	name: "subnets", about: "A subnet", size: 500, rows: listOf("subnets", estate.Subnets),
	columns: slices.Concat(
		columns(
			id, col("subnet", sqlbox.Address, "Such as `10.1.0.0/24`", func(r named) sqlbox.Value { return text(estate.Subnet.Label(r.Record)) }),
			own("network", sqlbox.Address, ""), own("cidr", sqlbox.Integer, "The prefix's length"), own("description", sqlbox.Text, ""), own("vlan", sqlbox.Integer, ""), own("vrf", sqlbox.Text, ""),
		),
		reference("parent", "parent", "groups"), reference("collector", "collector", "collectors"),
		columns(
			own("usedCount", sqlbox.Number, "Null until it is scanned"), own("addressCount", sqlbox.Number, "Null until it is scanned"),
			col("usedPercent", sqlbox.Number, "Percent", func(r named) sqlbox.Value {
				return number(100 * r.Get("usedCount").Float() / cmp.Or(r.Get("addressCount").Float(), math.NaN()))
			}),
			own("lastScan", sqlbox.Time, ""), customProperties, whole,
		),
	),
}.table()

var addresses = definition[named]{
	name: "addresses", about: "An IPAM address, of any subnet", size: 20_000, rows: readAddresses,
	group: func(r named) string { return estate.Subnet.Label(r.within) },
	then: func(r named) string {
		addr, _ := estate.Addr(r.Record)
		return string(addr.AsSlice()) + r.ID()
	},
	columns: slices.Concat(
		columns(id, own("ipAddress", sqlbox.Address, "")), texts("name", "dnsName"), columns(own("macAddress", sqlbox.MAC, "")),
		columns(
			own("state", sqlbox.Text, "`used` or `reserved`"),
			col("subnetId", sqlbox.ID, "`subnets.id`", func(r named) sqlbox.Value { return text(r.within.ID()) }),
			col("subnet", sqlbox.Address, "Such as `10.1.0.0/24`", func(r named) sqlbox.Value { return text(estate.Subnet.Label(r.within)) }),
			field[named]("lastStatus", "scanHistory.lastStatus", sqlbox.Text, "`up` or `down`, at the last scan"),
			field[named]("lastScan", "scanHistory.lastScan", sqlbox.Time, ""), field[named]("firstUp", "scanHistory.firstUp", sqlbox.Time, ""),
		),
		texts("description", "note", "nat"), columns(whole),
	),
}.table()

func readAddresses(ctx context.Context, r *reading, _ sqlbox.Need, add func(named)) error {
	recall, err := r.company.Recall(ctx)
	if err != nil {
		return err
	}
	list, err := r.company.List(ctx, estate.Subnets)
	if err != nil {
		return err
	}
	recall.EachAddress(ctx, list.Records, nil, func(subnet, found record.Record) { add(named{Record: found, within: subnet}) })
	recall.Note(ctx, estate.NoMore)
	return nil
}

var changes = definition[named]{
	name: "changes", about: "A change made through this server, as `list_changes` gives it", size: 100,
	columns: slices.Concat(
		columns(id, own("time", sqlbox.Time, "")), texts("user", "tool", "summary", "outcome", "progress"),
		columns(own("undoes", sqlbox.ID, "`changes.id`"), own("undoneBy", sqlbox.ID, "`changes.id`"), own("steps", sqlbox.JSON, "An array, with each record's `kind`, `id`, `name`, `before` and `after`").hidden()),
	),
	rows: func(ctx context.Context, r *reading, _ sqlbox.Need, add func(named)) error {
		all, err := r.company.Changes(ctx, r.uses("changes", "steps"))
		for _, change := range all {
			add(named{Record: change})
		}
		return err
	},
}.table()

var companies = definition[named]{
	name: "companies", about: "A company that is asked about", size: 1,
	columns: slices.Concat(columns(id), texts("name", "timezone"), columns(own("devices", sqlbox.Number, "How many it has"))),
	rows: func(ctx context.Context, r *reading, _ sqlbox.Need, add func(named)) error {
		row := record.Of(record.Set("id", r.company.ID()), record.Set("name", r.company.Name(ctx)))
		zone, known, err := r.company.Zone(estate.InZone(ctx, nil))
		if known {
			row = row.With(record.Set("timezone", zone.String()))
		}
		if err == nil && r.uses("companies", "devices") {
			var list estate.List
			list, err = r.company.List(ctx, estate.Devices)
			row = row.With(record.Set("devices", len(list.Records)))
		}
		add(named{Record: row})
		return err
	},
}.table()
