package health

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// hardware judges every type of component that has a status, except interfaces, whose own area knows a port that is shut or unused.
func (k *checker) hardware(ctx context.Context, v *metrics.Vocabulary) (judges []judge) {
	for _, itemType := range v.ItemTypes() {
		var statuses []string
		var numbers []metrics.Metric
		for _, metric := range v.Metrics(itemType) {
			if metrics.IsStatus(metric.Property) && metric.Role != role.State && metric.Role != role.AdminState {
				statuses = append(statuses, metric.Property)
			} else if metric.Normal != nil && metric.Role == "" {
				numbers = append(numbers, metric)
			}
		}
		if statuses == nil || itemType == estate.DeviceItem {
			continue
		}
		components := k.scope.Components(ctx, v, itemType)
		wanted := metrics.Wanted{ItemType: itemType, Items: v.Items[itemType]}
		// Summaries hold no status, but they hold the number behind one.
		if len(numbers) >= len(statuses) {
			wanted.Metrics = numbers
		}
		judges = append(judges, judge{Hardware, wanted, func(ctx context.Context, sweep metrics.Sweep, grid *metrics.Grid) ([]Condition, string) {
			if grid == nil {
				return k.readStatuses(ctx, components, sweep, statuses), ""
			}
			return k.screenStates(ctx, components, sweep, grid, numbers, statuses), ""
		}})
	}
	return judges
}

// judgeStatuses reports whether the reading had any.
func judgeStatuses(c *Condition, reading metrics.Reading, statuses []string) (read bool) {
	for _, property := range statuses {
		status := reading.Status(property)
		if status.Level == "" {
			continue
		}
		read, c.Status = true, cmp.Or(c.Status, status.Level)
		if !status.OK() {
			c.Status = status.Level
			weight := slices.Index([]string{"warning", "error", "down", "critical"}, strings.ToLower(status.Level))
			c.raise(NotOK, float64(weight), "%s is %s", strings.TrimPrefix(property, "status."), cmp.Or(status.Text, status.Level))
		}
	}
	return read
}

// screenStates finds the components whose number is not the one that goes with ok, and reads their own word on it.
func (k *checker) screenStates(ctx context.Context, components *parts.Components, sweep metrics.Sweep, grid *metrics.Grid, numbers []metrics.Metric, statuses []string) (found []Condition) {
	odd := map[string]metrics.Figure{}
	for _, part := range components.In(ctx, grid) {
		for _, number := range numbers {
			if figure := grid.Series(part.Row, number.Property)[0]; figure.Known() && (figure.Max != *number.Normal || !figure.Steady()) {
				odd[part.ID] = figure
			}
		}
		found = append(found, conditionOf(part))
	}
	isOdd := func(c Condition) bool { _, is := odd[c.itemID]; return is }
	latest, _ := metrics.Latest(ctx, k.suspects(found, 2*closerLooks, isOdd), sweep.Module, statuses, k.Window.To, 0)
	unconfirmed := 0
	for i := range found {
		switch c := &found[i]; {
		case !isOdd(*c):
		case !judgeStatuses(c, latest[c.itemID], statuses):
			unconfirmed++
			c.raise(NotOK, -1, "its state was %g, and not the usual one", odd[c.itemID].Max)
		case c.Issue == OK && !odd[c.itemID].Steady():
			c.raise(WasNotOK, 0, "its state changed in this window, and is ok at its end")
		}
	}
	if unconfirmed > 0 {
		caveat.Add(ctx, caveat.Unjudged.About(components.ItemType, "The status of %s with an unusual state was not read.", words.Count(unconfirmed, "component")).Advising(remedy.NarrowScope))
	}
	return found
}

// readStatuses is for components that have a status and no number: by the company route, or else device by device.
func (k *checker) readStatuses(ctx context.Context, components *parts.Components, sweep metrics.Sweep, statuses []string) (found []Condition) {
	judgeAll := func(readings []metrics.Reading) {
		for _, reading := range readings {
			part, inScope := components.Part(&metrics.Row{ID: reading.Item, Device: reading.Device})
			if c := conditionOf(part); inScope && reading.Type == components.ItemType && judgeStatuses(&c, reading, statuses) {
				found = append(found, c)
			}
		}
	}
	owners := components.Owners(sweep.Devices)
	if len(owners) > closerLooks {
		readings, _ := metrics.LatestOfCompany(ctx, k.company, sweep.Module, components.ItemType, statuses, k.Window.To)
		judgeAll(readings)
	}
	covered := len(owners)
	if found == nil {
		var latest map[string]metrics.Reading
		latest, covered = metrics.Latest(ctx, owners, sweep.Module, statuses, k.Window.To, k.MostDevices)
		for _, reading := range latest {
			judgeAll([]metrics.Reading{reading})
		}
	}
	if covered < len(owners) {
		caveat.Add(ctx, caveat.Unread.About(components.ItemType, "%s covers only %d of %s, since each had to be read by itself.", components.ItemType, covered, words.Count(len(owners), "device")).Advising(remedy.NarrowScope))
	}
	return found
}
