package capacity

import (
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

func meansSubnets(word string) bool {
	return slices.Contains([]string{"subnets", "subnet", "ipsubnets", "ipam", "addresses"}, strings.ToLower(word))
}

// Asks reports whether a forecast's property names subnets, and whether it means anything that Lumics samples.
func Asks(property string) (subnets, others bool) {
	names := source.Names(property)
	subnets = slices.ContainsFunc(names, meansSubnets)
	return subnets, !subnets || len(slices.DeleteFunc(names, meansSubnets)) > 0
}

// fillable settles what a forecast is of, and that its threshold suits that.
func (s *Subject) fillable(ctx context.Context, company *estate.Company, threshold float64) (measures []measure, subnets []subnet, err error) {
	ofSubnets, others := Asks(s.Property)
	if others {
		sampled := *s
		sampled.Property = strings.Join(slices.DeleteFunc(source.Names(s.Property), meansSubnets), ",")
		if measures, err = sampled.measures(ctx, company, memory, cpu, volumes, links); err != nil {
			return nil, nil, err
		}
		s.querier = sampled.querier
	}
	if threshold <= 0 || threshold > 100 && (ofSubnets || slices.ContainsFunc(measures, func(m measure) bool { return m.unit == percent })) {
		return nil, nil, fault.Invalid("threshold must be above 0, and at most 100 for a percentage, such as %d.", UsualThreshold)
	}
	if ofSubnets {
		subnets, err = subnetsIn(ctx, company, s.Window)
	}
	return measures, subnets, err
}

// unlessSpeedless has a survey read some windows of each feed, other than one of links that have no speed to fill.
func unlessSpeedless(ctx context.Context, windows []when.Window) func(*source.Feed) []when.Window {
	return func(feed *source.Feed) []when.Window {
		if feed.Speedless() {
			caveat.Add(ctx, caveat.Unjudged.Of(string(role.Links), note.LinksUnforecast{}))
			return nil
		}
		return windows
	}
}

// bounded leaves out the links that have no true speed and the volumes that had no size in the latest window.
// It notes them, but only counts the links that have no speed at all.
func bounded(ctx context.Context, lines []line, latest when.Window) (kept []line, speedless int) {
	var overfull []string
	var unsized int
	for _, l := range lines {
		switch {
		case l.Nominal:
		case l.Overfull():
			overfull = append(overfull, l.Label())
		case l.unit == "bit/s":
			speedless++
		case l.as == role.Used && len(l.In(latest)) > 0 && !l.at(latest).Known():
			unsized++
		default:
			kept = append(kept, l)
		}
	}
	if overfull != nil {
		caveat.Add(ctx, caveat.Unjudged.Of(string(role.Links), note.WrongSpeeds{Names: sortedOnce(overfull)}))
	}
	if unsized > 0 {
		caveat.Add(ctx, caveat.Unjudged.Of(string(role.Volumes), note.NoSizes{Volumes: unsized}))
	}
	return kept, speedless
}

// noteSpeedless takes a few links without a speed, such as tunnels, for no shortfall.
func noteSpeedless(ctx context.Context, speedless, withSpeed int) {
	if speedless > withSpeed {
		caveat.Add(ctx, caveat.Unjudged.Of(string(role.Links), note.LinksUnforecast{}))
	}
}

// expected reports whether a line should have recent figures: its device is not paused, and does not just lack the metric.
func (l line) expected() bool { return !l.Device.Resting() && (l.Has(l.as) || len(l.Samples) == 0) }

func noteSilent(ctx context.Context, devices []string) {
	if devices != nil {
		caveat.Add(ctx, caveat.Empty.Of("silent", note.NoRecentSamples{Devices: sortedOnce(devices)}))
	}
}
