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
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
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
	model.Figure
	last float64
}

var metrics = definition[metric]{
	name: "metrics", about: "One role of one device or component that had samples in the window. Give `role` with `=`, `IN` or `LIKE`, and only that is read", size: 300_000,
	partedBy: "role", key: func(m metric) [2]string { return [2]string{naming.Fold(m.role), m.ID} }, rows: readMetrics,
	group: func(m metric) string { return m.Device.Name + " " + m.Device.ID },
	columns: slices.Concat(ofDevice(func(m metric) *model.Device { return m.Device }), []column[metric]{
		col("itemId", sqlbox.ID, "`interfaces.id` or `components.id`, or else the device's", func(m metric) sqlbox.Value { return text(m.ID) }),
		col("item", sqlbox.Text, "A component's name; null for the device itself", func(m metric) sqlbox.Value { return text(m.Name) }),
		col("role", sqlbox.Text, rolesWithUnits()+". With `=`, also any other metric's name, such as `temperature`", func(m metric) sqlbox.Value { return text(m.role) }),
		col("unit", sqlbox.Text, "Null if it is unknown", func(m metric) sqlbox.Value { return text(m.unit) }),
		col("mean", sqlbox.Number, "", func(m metric) sqlbox.Value { return number(m.Mean) }),
		col("max", sqlbox.Number, "", func(m metric) sqlbox.Value { return number(m.Max) }),
		col("last", sqlbox.Number, "The last poll; null if the window's last 20 minutes have none. It takes further requests", func(m metric) sqlbox.Value { return number(m.last) }),
	}),
}.table()

// samples are those of some feeds.
type samples struct {
	series []*model.Series
	// last has by id the series that end with the last poll, if the statement uses that.
	last map[string]*model.Series
}

func (r *reading) samplesOf(ctx context.Context, querier *source.Querier, feeds []*source.Feed) (found samples, err error) {
	if len(feeds) == 0 {
		return found, nil
	}
	awaitLast := task.Start(func() (map[string]*model.Series, error) {
		if !r.uses("metrics", "last") {
			return nil, nil
		}
		return querier.Last(ctx, feeds, r.company.Window.To), nil
	})
	if kind := feeds[0].Kind; kind == role.Links && (r.measuresLinks() || r.names("problems")) {
		assessed, err := r.links(ctx)
		if err != nil {
			return found, err
		}
		for _, item := range assessed.Items {
			if item.Kind == kind {
				found.series = append(found.series, item.Series)
			}
		}
	} else {
		// With Gaps it is the query that sync reads ahead. Devices always have a summary, which is smaller.
		all := querier.All(ctx, source.Query{Feeds: feeds, Spans: []when.Window{r.company.Window}, Gaps: kind != role.Devices && kind != role.Other, OrEarlier: true})
		for _, feed := range feeds {
			found.series = append(found.series, all[feed]...)
		}
	}
	found.last, _ = awaitLast()
	return found, nil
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
	var waits []func() (samples, error)
	for _, m := range wanted {
		waits = append(waits, task.Start(func() (samples, error) {
			return shared(r, m.kind, func() (samples, error) { return r.samplesOf(ctx, querier, querier.Feeds(ctx, m.kind)) })
		}))
	}
	for i, m := range wanted {
		found, err := waits[i]()
		if err != nil {
			return err
		}
		if !r.addMetrics(ctx, found, m.role, metric{role: string(m.role), unit: m.unit}, add) && slices.ContainsFunc(found.series, func(s *model.Series) bool { return s.Samples != nil }) {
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
	row := metric{role: need.Part}
	if at := slices.Index(roles, string(as)); at >= 0 {
		row.unit = measures[at].unit
	}
	found, err := r.samplesOf(ctx, querier, feeds)
	r.addMetrics(ctx, found, as, row, add)
	return err
}

// addMetrics adds a row, like the one given, for each series that has a role. It reports whether any has.
func (r *reading) addMetrics(ctx context.Context, found samples, as role.Role, row metric, add func(metric)) (some bool) {
	rough := false
	for _, s := range found.series {
		if row.Item, row.Figure, row.last = &s.Item, s.Over(as, s.AsOf(r.company.Window)), math.NaN(); !row.Known() {
			continue
		}
		if tail := found.last[s.ID]; tail != nil && len(tail.Samples) > 0 {
			figure := tail.Of(tail.Samples[len(tail.Samples)-1], as)
			row.last, rough = figure.Mean, rough || figure.Max > figure.Mean
		}
		some = true
		add(row)
	}
	if rough {
		caveat.Add(ctx, caveat.Unjudged.About("last", "Lumics gave no single polls here, so last is a mean of up to 20 minutes."))
	}
	return some
}
