package tables

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
)

// measure is a role that the table has, and the kind of series that has it.
type measure struct {
	role role.Role
	kind role.Kind
	unit string
}

var measures = []measure{
	{role.CPU, role.Devices, "percent"}, {role.Memory, role.Devices, "percent"}, {role.Uptime, role.Devices, "s"},
	{role.Loss, role.Pings, "percent"}, {role.RoundTrip, role.Pings, "ms"},
	{role.TrafficIn, role.Links, "bits/s"}, {role.TrafficOut, role.Links, "bits/s"},
	{role.ErrorsIn, role.Links, "packets/s"}, {role.ErrorsOut, role.Links, "packets/s"}, {role.DiscardsIn, role.Links, "packets/s"}, {role.DiscardsOut, role.Links, "packets/s"},
	{role.Used, role.Volumes, "percent"}, {role.Size, role.Volumes, "bytes"}, {role.ResponseTime, role.Web, "ms"},
}

func rolesOf(kind role.Kind) (roles []role.Role) {
	for _, m := range measures {
		if m.kind == kind {
			roles = append(roles, m.role)
		}
	}
	return roles
}

func rolesWithUnits() string {
	var all []string
	for _, m := range measures {
		all = append(all, "`"+string(m.role)+"` ("+m.unit+")")
	}
	return strings.Join(all, ", ")
}

// metric is one role of one item.
type metric struct {
	*model.Item
	role, unit string
	meanAndMax
	last float64
}

var metrics = definition[metric]{
	name: "metrics", about: "One role of one device or component that had samples in the window. Give `role` with `=`, `IN` or `LIKE`, and only that is read", size: 300_000,
	partedBy: "role", key: func(m metric) [2]string { return [2]string{m.role, m.ID} }, rows: readMetrics,
	group: func(m metric) string { return m.Device.Name },
	columns: slices.Concat(ofDevice(func(m metric) *model.Device { return m.Device }), []column[metric]{
		col("itemId", sqlbox.ID, "`interfaces.id` or `components.id`, or else the device's", func(m metric) sqlbox.Value { return text(m.ID) }),
		col("item", sqlbox.Text, "A component's name; null for the device itself", func(m metric) sqlbox.Value { return text(m.Name) }),
		col("role", sqlbox.Text, rolesWithUnits()+". With `=`, also any other metric's name, such as `temperature`", func(m metric) sqlbox.Value { return text(m.role) }),
		col("unit", sqlbox.Text, "Null if it is unknown", func(m metric) sqlbox.Value { return text(m.unit) }),
		col("mean", sqlbox.Number, "", func(m metric) sqlbox.Value { return number(m.mean) }),
		col("max", sqlbox.Number, "", func(m metric) sqlbox.Value { return number(m.max) }),
		col("last", sqlbox.Number, "The last poll; null if the window's last 20 minutes have none. It takes further requests", func(m metric) sqlbox.Value { return number(m.last) }),
	}),
}.table()

// lastPolls has by id the series that end with an item's last poll.
type lastPolls = map[string]*model.Series

func (r *reading) startLast(ctx context.Context, querier *source.Querier, key any, feeds func() []*source.Feed) func() (lastPolls, error) {
	return task.Start(func() (lastPolls, error) {
		if !r.uses("metrics", "last") {
			return nil, nil
		}
		return shared(r, [2]any{"last", key}, func() (lastPolls, error) { return querier.Last(ctx, feeds(), r.company.Window.To), nil })
	})
}

func readMetrics(ctx context.Context, r *reading, need sqlbox.Need, add func(metric)) error {
	querier, err := r.querier(ctx)
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(slices.Clone(measures), func(m measure) bool { return !inPart(need, string(m.role)) })
	if len(wanted) == 0 {
		return r.readNamedMetric(ctx, querier, need, add)
	}
	samples, lasts := make([]func() ([]*summary, error), len(wanted)), make([]func() (lastPolls, error), len(wanted))
	places := make([]int, len(wanted))
	for i, m := range wanted {
		roles := r.likelyRoles(m.kind)
		if !slices.Contains(roles, m.role) {
			roles = rolesOf(m.kind)
		}
		samples[i], places[i] = task.Start(func() ([]*summary, error) { return r.samplesOfKind(ctx, m.kind, roles) }), slices.Index(roles, m.role)
		lasts[i] = r.startLast(ctx, querier, m.kind, func() []*source.Feed { return querier.Feeds(ctx, m.kind) })
	}
	for i, m := range wanted {
		found, err := samples[i]()
		if err != nil {
			return err
		}
		last, _ := lasts[i]()
		addMetrics(ctx, found, places[i], last, m, string(m.role), add)
		if feeds := querier.Feeds(ctx, m.kind); feeds != nil && !slices.ContainsFunc(feeds, func(f *source.Feed) bool { return f.Metric(m.role) != "" }) {
			caveat.Add(ctx, caveat.Unjudged.Of(string(m.kind), note.NoMetric{Kind: m.kind, Roles: []role.Role{m.role}}).Advising(remedy.NameMetrics))
		}
	}
	return nil
}

// readNamedMetric reads one that is asked for by Lumics's own name for it.
func (r *reading) readNamedMetric(ctx context.Context, querier *source.Querier, need sqlbox.Need, add func(metric)) error {
	var roles []string
	for _, m := range measures {
		roles = append(roles, string(m.role))
	}
	if need.Like {
		return fault.Invalid("No role is like '%s'. They are: %s. Ask for any other metric with =.", words.Clip(need.Part, 60), strings.Join(roles, " "))
	}
	feeds, as, err := querier.Named(ctx, "", "", need.Part)
	if fault.Is(err, fault.InvalidInput, fault.NotFound, fault.Ambiguous) {
		return fault.Invalid("The roles are: %s. %s", strings.Join(roles, " "), fault.From(err).Message).Advising(fault.From(err).Remedy.Action, "")
	} else if err != nil {
		return err
	}
	m := measure{role: as}
	if at := slices.Index(roles, string(as)); at >= 0 {
		m = measures[at]
	}
	awaitLast := r.startLast(ctx, querier, need, func() []*source.Feed { return feeds })
	found := r.samplesOf(ctx, querier, feeds, []role.Role{as})
	last, _ := awaitLast()
	addMetrics(ctx, found, 0, last, m, naming.Fold(need.Part), add)
	return nil
}

// addMetrics adds a row, under a name, for each item that has the figure at a place.
func addMetrics(ctx context.Context, found []*summary, place int, last lastPolls, m measure, name string, add func(metric)) {
	rough := false
	for _, s := range found {
		row := metric{&s.Item, name, m.unit, s.figures[place], math.NaN()}
		if math.IsNaN(row.mean) {
			continue
		}
		if tail := last[s.ID]; tail != nil && len(tail.Samples) > 0 {
			figure := tail.Of(tail.Samples[len(tail.Samples)-1], m.role)
			row.last, rough = figure.Mean, rough || figure.Max > figure.Mean
		}
		add(row)
	}
	if rough {
		caveat.Add(ctx, caveat.Unjudged.About("last", "Lumics gave no single polls here, so last is a mean of up to 20 minutes."))
	}
}
