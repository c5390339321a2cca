package tables

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
)

// ofDevice gives the columns that say whose a row is. They are null for a nil device.
func ofDevice[Row any](device func(Row) *model.Device) []column[Row] {
	of := func(get func(*model.Device) string) func(Row) sqlbox.Value {
		return func(row Row) sqlbox.Value {
			if d := device(row); d != nil {
				return text(get(d))
			}
			return sqlbox.Value{}
		}
	}
	return []column[Row]{
		col("deviceId", sqlbox.ID, "`devices.id`", of(func(d *model.Device) string { return d.ID })),
		col("device", sqlbox.Text, "Its name", of(func(d *model.Device) string { return d.Name })),
		col("site", sqlbox.Text, "Its `location`", of(func(d *model.Device) string { return d.Site })),
	}
}

type link = health.Condition

// linkFigures are the columns that need samples.
var linkFigures = []column[link]{
	col("speed", sqlbox.Number, "Bits a second; null if it is unknown", func(l link) sqlbox.Value { return number(cmp.Or(l.Series.Speed, math.NaN())) }),
	oneOf(col("state", sqlbox.Text, "At the window's end; null if it or its device sent nothing", func(l link) sqlbox.Value { return text(string(l.State)) }),
		rules.LinkUp, rules.LinkIsDown, rules.LinkShut, rules.LinkDormant, rules.LinkNotPresent),
	col("utilisation", sqlbox.Number, "Percent of its speed: the window's mean, in the busier direction", func(l link) sqlbox.Value { return figure(l.Utilisation) }),
	col("peakUtilisation", sqlbox.Number, "Percent, in either direction", func(l link) sqlbox.Value { return figure(l.PeakUtilisation) }),
	col("bitsPerSecond", sqlbox.Number, "The mean, in the busier direction", func(l link) sqlbox.Value { return figure(l.BitsPerSecond) }),
	col("errors", sqlbox.Number, "Packets a second, in and out", func(l link) sqlbox.Value { return figure(l.Errors) }),
	col("discards", sqlbox.Number, "Packets a second, in and out", func(l link) sqlbox.Value { return figure(l.Discards) }),
}

var interfaces = definition[link]{
	name: "interfaces", about: "An interface, with its figures as `check_health` gives them", size: 40_000, rows: readInterfaces,
	group: func(l link) string { return l.Device.Name + " " + l.Device.ID },
	columns: slices.Concat(
		[]column[link]{col("id", sqlbox.ID, "", func(l link) sqlbox.Value { return text(l.ID) })},
		ofDevice(func(l link) *model.Device { return l.Device }),
		[]column[link]{
			col("name", sqlbox.Text, "", func(l link) sqlbox.Value { return text(l.Name) }),
			col("alias", sqlbox.Text, "Its description", func(l link) sqlbox.Value { return text(l.Alias) }),
			col("isMonitored", sqlbox.Boolean, "", func(l link) sqlbox.Value { return boolean(!l.Unmonitored) }),
		},
		linkFigures,
	),
}.table()

func (r *reading) measuresLinks() bool {
	return slices.ContainsFunc(linkFigures, func(c column[link]) bool { return r.uses("interfaces", c.Name) })
}

func (r *reading) overview(ctx context.Context) (*health.Overview, error) {
	return shared(r, "overview", func() (*health.Overview, error) {
		return health.ReadOverview(ctx, r.company.Company, estate.Scope{}, r.company.Question(ctx))
	})
}

// links assesses them, or takes the assessment of everything if the statement needs that anyway.
func (r *reading) links(ctx context.Context) (*health.Assessment, error) {
	return shared(r, "links", func() (*health.Assessment, error) {
		if r.names("problems") {
			o, err := r.overview(ctx)
			if err != nil {
				return nil, err
			}
			return o.Assessment, nil
		}
		querier, err := r.querier(ctx)
		if err != nil {
			return nil, err
		}
		q := health.Question{Window: r.company.Window, Checks: health.ChecksOf(health.Interfaces), OnlyOwners: true}
		return health.Assess(ctx, querier, q), nil
	})
}

// readInterfaces gives every one on record, and so with null figures those whose samples could not be read.
func readInterfaces(ctx context.Context, r *reading, _ sqlbox.Need, add func(link)) error {
	querier, err := r.querier(ctx)
	if err != nil {
		return err
	}
	measured := map[string]bool{}
	if r.measuresLinks() {
		found, err := r.links(ctx)
		if err != nil {
			return err
		}
		for c := range found.EachCondition(health.Interfaces) {
			measured[c.Device.ID] = true
			add(c)
		}
		if !caveat.Incomplete(ctx) {
			return nil
		}
	}
	for _, item := range querier.Listed(ctx, role.Links) {
		if !measured[item.Device.ID] {
			add(link{Item: &health.Item{Series: &model.Series{Item: item}}})
		}
	}
	return nil
}
