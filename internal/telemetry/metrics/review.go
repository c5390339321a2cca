package metrics

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// review says what a 200 from Lumics hides: a cut, or another window.
func (s *Series) review(ctx context.Context, request Request, reply record.Record) {
	slices.SortFunc(s.Columns, func(a, b string) int {
		asked := func(column string) int {
			return slices.IndexFunc(request.Properties, func(p string) bool { return len(under([]string{column}, p)) > 0 })
		}
		if order := asked(a) - asked(b); order != 0 {
			return order
		}
		return series.CompareColumns(a, b)
	})
	if request.Limit != nil && s.rows >= *request.Limit {
		caveat.Add(ctx, caveat.Cut.About("series", "Lumics stopped at limit=%d and sends rows in no order, so any part of the window may be missing. Leave limit out.", *request.Limit))
	}
	if from, to := reply.Get("fromMs").Int(), reply.Get("toMs").Int(); from > 0 && to > from {
		served := when.Window{From: time.UnixMilli(from), To: time.UnixMilli(to)}
		if served.From.Sub(s.Window.From).Abs()+served.To.Sub(s.Window.To).Abs() > s.Window.Length()/20 {
			caveat.Add(ctx, caveat.Method.About("window", "Lumics answered for %s instead of %s.", served, s.Window))
		}
	}
	if s.rows == 0 {
		caveat.Add(ctx, caveat.Empty.About(request.Module, "Lumics has no %s samples for this from %s. That is not a value of zero: the item may be disabled, unreachable or new, or moduleType or itemType may be wrong.", request.Module, s.Window))
		return
	}
	if request.Sum == "" && reply.Text("type") == "summed" {
		s.relabelAverages()
		caveat.Add(ctx, caveat.Method.About("sum", "Without sum, each figure is the average over the items, not their total."))
	}
	if items := reply.Get("components"); request.Sum != "" && items.Exists() {
		s.noteShortTotals(ctx, max(int(items.Int()), len(items.Array())))
	}
	if request.Aggregate != nil && !*request.Aggregate && reply.Text("type") == "minMaxAvg" {
		caveat.Add(ctx, caveat.Method.About("aggregate", "Lumics rolled the samples up although aggregate is false. A shorter window may give single ones."))
	}
}

// noteShortTotals warns of totals that Lumics made of only the items which it polled in an interval.
func (s *Series) noteShortTotals(ctx context.Context, items int) {
	for _, track := range s.Tracks {
		if slices.ContainsFunc(track.Points, func(p series.Point) bool { return p.Count > 0 && p.Count < items*9/10 }) {
			caveat.Add(ctx, caveat.Unjudged.About("sum", "Some totals are too low, since not all %d items were polled in their interval. Ask for fewer dataPoints.", items))
		}
	}
}

// explain adds the remedy to Lumics's refusal of an item type.
func explain(ctx context.Context, company *estate.Company, request Request, err error) error {
	if err == nil {
		return nil
	}
	if failure := fault.From(err); failure.Code == fault.BadRequest && strings.Contains(failure.Message, "Unknown component") {
		return failure.Adding("The nearest item types are: %s.", strings.Join(company.NearestItemTypes(ctx, request.ItemType), ", "))
	}
	return err
}

// name gives each track its item's name and its device's, and sorts the tracks by them.
func (s *Series) name(ctx context.Context, company *estate.Company, devices []record.Record) {
	items := map[string]record.Record{}
	learn := func(records []record.Record) {
		for _, r := range records {
			items[r.ID()] = r
		}
	}
	learn(devices)
	s.unmonitored, s.aliases = map[string]bool{}, map[string]string{}
	read := map[string]bool{estate.DeviceItem: true, "": true}
	for i := range s.Tracks {
		track := &s.Tracks[i]
		if track.Item != "" && items[track.Item].IsZero() && !read[track.Type] {
			read[track.Type] = true
			components, err := s.componentsOf(ctx, company, track.Type)
			if err != nil {
				caveat.Add(ctx, caveat.Unnamed.About(track.Type, "The names of the %s items could not be read (%s).", track.Type, fault.From(err).Code))
			}
			learn(components)
		}
		item := items[track.Item]
		track.Name, s.aliases[track.Item] = item.Text("name"), item.Text("ifAlias")
		s.unmonitored[track.Item] = item.Get("isMonitored").Raw == "false"
		if owner := items[cmp.Or(item.Ref("device"), track.Device)]; !owner.IsZero() {
			track.Device, track.DeviceName = owner.ID(), owner.Text("name")
		}
	}
	series.SortTracks(s.Tracks)
}

// mostNamedSingly is enough for the ports of a stack of switches.
const mostNamedSingly = 500

// componentsOf reads the tracks' components one by one when a company has too many to list.
func (s *Series) componentsOf(ctx context.Context, company *estate.Company, itemType string) ([]record.Record, error) {
	plural := company.ComponentTypeOf(ctx, itemType)
	if plural == "" {
		return nil, fault.New(fault.NotFound, "No definition has the item type %s.", itemType)
	}
	set := estate.Set{Kind: estate.Component, ComponentType: plural}
	var ids []string
	for _, track := range s.Tracks {
		if track.Type == itemType && track.Item != "" {
			ids = append(ids, track.Item)
		}
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	// Finding out that a list is too large takes seconds, so it is kept.
	topic, mark := "too many "+plural, `{"version":1}`
	if few := len(ids) <= mostNamedSingly; !few || string(company.Learned(topic)) != mark {
		list, err := company.ListWithDoubt(ctx, set)
		if !few || !fault.Is(err, fault.InvalidResponse) {
			return list.Records, err
		}
		company.Learn(topic, []byte(mark))
	}
	components := gather.Each(ctx, ids, gather.Options{}, func(ctx context.Context, id string) (record.Record, error) { return company.Get(ctx, set, id) }).Values()
	if components = company.NameComponents(ctx, set, components...); len(components) < len(ids) {
		return components, fault.New(fault.InvalidResponse, "Not all of them could be read one by one.")
	}
	return components, nil
}
