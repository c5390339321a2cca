package capacity

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// leastTogether is how many devices must move alike to be given as one.
const leastTogether = 3

// Shift is a figure that moved on one item, or alike on several devices. Its figures are then those of the middle one.
type Shift struct {
	Metric, Unit string
	Names        []string
	Before, Mean float64
	score        float64
}

// Moved gives what users would feel that moved in a window against the time just before, the widest and largest first.
// It leaves out what told reports of an item's role.
func Moved(ctx context.Context, company *estate.Company, subject Subject, told func(item string, r role.Role) bool) (all []Shift, _ error) {
	measures, err := subject.measures(ctx, company, cpu, links, pings, web)
	if err != nil || measures == nil {
		return nil, err
	}
	p := periods{subject.Window, earlier(subject.Window, subject.Window.Length()), subject.Window.Length()}
	lines, widened, err := subject.survey(ctx, measures, func(*source.Feed) []when.Window { return p.needed() })
	p.noteWidened(ctx, widened)
	type like struct {
		metric string
		rose   bool
	}
	ofDevices := map[like][]Mover{}
	for _, m := range p.movers(slices.DeleteFunc(lines, func(l line) bool { return told(l.ID, l.as) })) {
		if key := (like{m.Metric, m.Change > 0}); m.Item == "" {
			ofDevices[key] = append(ofDevices[key], m)
		} else {
			all = append(all, shiftOf(m))
		}
	}
	for _, movers := range ofDevices {
		if len(movers) >= leastTogether {
			all = append(all, shiftOf(movers...))
			continue
		}
		for _, m := range movers {
			all = append(all, shiftOf(m))
		}
	}
	slices.SortFunc(all, func(a, b Shift) int {
		return cmp.Or(len(b.Names)-len(a.Names), cmp.Compare(b.score, a.score), naming.Compare(a.Names[0], b.Names[0]), cmp.Compare(a.Metric, b.Metric))
	})
	return all, err
}

func shiftOf(movers ...Mover) Shift {
	middle := movers[len(movers)/2]
	s := Shift{Metric: middle.Metric, Unit: middle.Unit, Before: middle.Before, Mean: middle.Mean, score: middle.Score}
	for _, m := range movers {
		name := strings.TrimSpace(m.Device + " " + m.Item)
		if m.Alias != "" {
			name += " (" + m.Alias + ")"
		}
		s.Names = append(s.Names, name)
	}
	return s
}
