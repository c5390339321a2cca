package tables

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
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

// link is an interface. A figure that is not known is NaN.
type link struct {
	*model.Item
	state rules.LinkState
	linkFigures
}

type linkFigures struct{ utilisation, peak, bits, errors, discards float64 }

func linkFiguresOf(f health.Figures) linkFigures {
	or := func(value *float64) float64 { return *cmp.Or(value, new(math.NaN())) }
	return linkFigures{or(f.Utilisation), or(f.PeakUtilisation), or(f.BitsPerSecond), or(f.Errors), or(f.Discards)}
}

// sampled are the columns that need samples.
var sampled = []column[link]{
	col("speed", sqlbox.Number, "Bits a second; null if it is unknown", func(l link) sqlbox.Value { return number(cmp.Or(l.Speed, math.NaN())) }),
	oneOf(col("state", sqlbox.Text, "At the window's end; null if it or its device sent nothing", func(l link) sqlbox.Value { return text(string(l.state)) }),
		rules.LinkUp, rules.LinkIsDown, rules.LinkShut, rules.LinkDormant, rules.LinkNotPresent),
	col("utilisation", sqlbox.Number, "Percent of its speed: the window's mean, in the busier direction", func(l link) sqlbox.Value { return number(l.utilisation) }),
	col("peakUtilisation", sqlbox.Number, "Percent, in either direction", func(l link) sqlbox.Value { return number(l.peak) }),
	col("bitsPerSecond", sqlbox.Number, "The mean, in the busier direction", func(l link) sqlbox.Value { return number(l.bits) }),
	col("errors", sqlbox.Number, "Packets a second, in and out", func(l link) sqlbox.Value { return number(l.errors) }),
	col("discards", sqlbox.Number, "Packets a second, in and out", func(l link) sqlbox.Value { return number(l.discards) }),
}

var interfaces = definition[link]{
	name: "interfaces", about: "An interface, with its figures as `check_health` gives them", size: 40_000, rows: readInterfaces,
	group: func(l link) string { return l.Device.Name },
	columns: slices.Concat(
		[]column[link]{col("id", sqlbox.ID, "", func(l link) sqlbox.Value { return text(l.ID) })},
		ofDevice(func(l link) *model.Device { return l.Device }),
		[]column[link]{
			col("name", sqlbox.Text, "", func(l link) sqlbox.Value { return text(l.Name) }),
			col("alias", sqlbox.Text, "Its description", func(l link) sqlbox.Value { return text(l.Alias) }),
			col("isMonitored", sqlbox.Boolean, "", func(l link) sqlbox.Value { return boolean(!l.Unmonitored) }),
		},
		sampled,
	),
}.table()

func (p *plan) measuresLinks() bool {
	return slices.ContainsFunc(sampled, func(c column[link]) bool { return p.uses("interfaces", c.Name) })
}

// readInterfaces gives every one on record, and so with null figures those whose samples could not be read.
func readInterfaces(ctx context.Context, r *reading, _ sqlbox.Need, add func(link)) error {
	querier, err := r.querier(ctx)
	if err != nil {
		return err
	}
	read := map[string]bool{}
	if r.measuresLinks() {
		found, err := r.samplesOfKind(ctx, role.Links, r.likelyRoles(role.Links))
		if err != nil {
			return err
		}
		speedless := 0
		for _, s := range found {
			if read[s.Device.ID] = true; s.Speed == 0 && !s.Nominal && s.bits > 0 {
				speedless++
			}
			add(link{&s.Item, s.state, s.linkFigures})
		}
		if speedless > 0 && r.uses("interfaces", "speed", "utilisation", "peakUtilisation") {
			code := map[bool]caveat.Code{true: caveat.Unjudged, false: caveat.Method}[speedless > len(found)/2]
			caveat.Add(ctx, code.About("speed", "%d of %d links carry traffic at an unknown speed, so their utilisation is null.", speedless, len(found)))
		}
		if !caveat.Incomplete(ctx) {
			return nil
		}
	}
	for _, item := range querier.Listed(ctx, role.Links) {
		if !read[item.Device.ID] {
			add(link{Item: &item, linkFigures: linkFiguresOf(health.Figures{})})
		}
	}
	return nil
}
