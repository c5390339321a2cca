package capacity

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const percent = "%"

// Label names one metric of a device or of a component.
type Label struct {
	Device string `json:"device"`
	Item   string `json:"item,omitzero"`
	Alias  string `json:"alias,omitzero"`
	Site   string `json:"site,omitzero"`
	// Metric is memory, cpu, used, traffic in, traffic out, or the tenant's own name.
	Metric string `json:"metric"`
	// Unit is empty where it is not known.
	Unit string `json:"unit,omitzero"`
}

func (i Label) compare(other Label) int {
	return cmp.Or(naming.Compare(i.Device, other.Device), naming.Compare(i.Item, other.Item), cmp.Compare(i.Metric, other.Metric))
}

// line is one metric of one item, over the windows of a survey.
type line struct {
	Label
	deviceID, itemID string
	metric           *metrics.Metric
	// factor turns the metric's values, or a counter's rate, into Unit.
	factor float64
	// figures are in Unit, and in the order of the grid's slices: the latest window is the last.
	figures []metrics.Figure
	heard   []bool
}

// at gives the figure of a survey's window, which is unknown past the last.
func (l line) at(window int) metrics.Figure {
	if window >= len(l.figures) {
		return unknown
	}
	return l.figures[len(l.figures)-1-window]
}

func (l line) heardIn(window int) bool { return l.heard[len(l.heard)-1-window] }

func newLine(part parts.Part, grid *metrics.Grid, metric *metrics.Metric, label, unit string, factor float64) line {
	l := line{
		Label:    Label{Device: part.DeviceName, Item: part.Name, Alias: part.Alias, Site: part.Site, Metric: label, Unit: unit},
		deviceID: part.Device, itemID: part.ID, metric: metric, factor: factor, heard: part.Row.Heard,
	}
	for _, figure := range grid.Series(part.Row, metric.Property) {
		l.figures = append(l.figures, figure.Times(factor))
	}
	return l
}

func (s source) plainLines(all []parts.Part, grid *metrics.Grid) (lines []line) {
	for i, metric := range s.metrics {
		unit, factor := string(metric.MeasuredIn()), 1.0
		switch {
		case inPercent(metric):
			unit, factor = percent, cmp.Or(metric.MeasuredIn().Scale(), 1)
		case metric.Role == role.RoundTrip:
			unit, factor = "ms", metric.MeasuredIn().Scale()
		case metric.MeasuredIn().Counter():
			unit += "/s"
		}
		for _, part := range all {
			lines = append(lines, newLine(part, grid, &s.metrics[i], labelOf(metric), unit, factor))
		}
	}
	return lines
}

func deviceParts(devices []estate.Owned, grid *metrics.Grid) (all []parts.Part) {
	for _, device := range devices {
		if grid.Covered == nil || grid.Covered[device.ID()] {
			part := parts.OfDevice(device)
			part.Row = grid.Row(device.ID())
			all = append(all, part)
		}
	}
	return all
}

// volumeLines scales a volume's series by its latest size, so that one which was enlarged keeps its true pace.
func (s source) volumeLines(ctx context.Context, disks *parts.Volumes, grid *metrics.Grid) (lines []line) {
	for _, volume := range disks.In(ctx, grid) {
		l := newLine(volume, grid, &s.metrics[0], "used", percent, 1)
		for slice, raw := range l.figures {
			if l.figures[slice], _ = disks.Use(volume, slice); l.figures[slice].Known() && raw.Avg > 0 {
				l.factor = l.figures[slice].Avg / raw.Avg
			}
		}
		lines = append(lines, l)
	}
	return lines
}

// linkLines has a line for each direction, in percent if the speed is known and otherwise in bits a second.
func (s source) linkLines(ports *parts.Links, all []parts.Link, grid *metrics.Grid) []line {
	lines := make([]line, 0, len(all)*len(s.metrics))
	for _, asked := range s.metrics {
		// Its unit may have been settled since it was chosen.
		metric := ports.Roles[asked.Role]
		label := "traffic " + strings.ToLower(strings.TrimPrefix(string(metric.Role), "traffic"))
		for _, link := range all {
			unit, factor := "bit/s", metric.MeasuredIn().Scale()
			if link.Judgeable() {
				unit, factor = percent, factor*100/link.Speed
			}
			lines = append(lines, newLine(link.Part, grid, &metric, label, unit, factor))
		}
	}
	return lines
}

// deviceNames gives each line's device once, in order.
func deviceNames(lines []line) (names []string) {
	for _, l := range lines {
		names = append(names, l.Device)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
