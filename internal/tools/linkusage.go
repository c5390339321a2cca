package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/network/usage"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	linksPerPage = 10
	// mostLinksAPage is how many are all shown, since whoever names so few wants each.
	mostLinksAPage = 50
	idlePerPage    = 30
)

type usageArgs struct {
	scopeArgs
	Item string `json:"item" doc:"Name or alias: *WAN*"`
	monthArgs
	Percentile float64 `json:"percentile" doc:"Default 95"`
	Idle       bool    `json:"idle"`
	GroupBy    string  `json:"groupBy" doc:"Add links up by device, site or any field"`
	SortBy     string  `json:"sortBy" doc:"in, out, sum, bytes or utilisation"`
	pageArgs
}

// order is a key of usage.Orders, unless sortBy is wrong.
func (a usageArgs) order() string {
	return cmp.Or(strings.NewReplacer("bitspersecond", "", "utilization", "utilisation", "bytesmoved", "bytes", "percentile", "").Replace(naming.Fold(a.SortBy)), "billed")
}

func (a usageArgs) question(ctx context.Context, company *estate.Company) (q usage.Question, err error) {
	q = usage.Question{Item: strings.TrimSpace(a.Item), Percent: cmp.Or(a.Percentile, 95)}
	if naming.Fold(a.GroupBy) == "company" {
		name := company.Label(ctx)
		q.Group, a.GroupBy = func(*model.Item) string { return name }, ""
	}
	switch q.Order = usage.Orders[a.order()]; {
	case q.Order == nil:
		return q, fault.Invalid("sortBy cannot be %q. It can be %s.", words.Clip(a.SortBy, 40), strings.Join(slices.Sorted(maps.Keys(usage.Orders)), ", "))
	case q.Percent < 1 || q.Percent > 100:
		return q, fault.Invalid("percentile must be from 1 to 100, such as 95.")
	}
	if q.Window, err = a.window(ctx, company); err != nil {
		return q, err
	} else if q.Window.Length() < time.Hour {
		return q, fault.Invalid("The window must be an hour or more. Use a lookback such as 30d.")
	}
	if q.Devices, err = company.DevicesIn(ctx, a.scope()); err != nil || strings.TrimSpace(a.GroupBy) == "" {
		return q, err
	}
	grouping, err := company.GroupDevices(ctx, a.GroupBy)
	q.Group = func(item *model.Item) string {
		if grouping == nil {
			return item.Device.Name
		}
		return grouping(item.Device.ID)
	}
	return q, err
}

type usageRow struct {
	Name   string `json:"name,omitzero"`
	Links  int    `json:"links,omitzero"`
	Device string `json:"device,omitzero"`
	Item   string `json:"item,omitzero"`
	Alias  string `json:"alias,omitzero"`
	Speed  string `json:"speed,omitzero"`
	// A percentile that is only bounded has a range in its place.
	In          *float64 `json:"inBitsPerSecond,omitzero"`
	Out         *float64 `json:"outBitsPerSecond,omitzero"`
	Sum         *float64 `json:"sumBitsPerSecond,omitzero"`
	InRange     string   `json:"inBetween,omitzero"`
	OutRange    string   `json:"outBetween,omitzero"`
	SumRange    string   `json:"sumBetween,omitzero"`
	Utilisation *float64 `json:"utilisation,omitzero"`
	BytesIn     float64  `json:"bytesIn"`
	BytesOut    float64  `json:"bytesOut"`
	Coverage    float64  `json:"coverage"`
	DeviceID    string   `json:"deviceId,omitzero" table:"unlisted"`
}

func usageRowOf(r *usage.Row) usageRow {
	row := usageRow{Name: r.Name, BytesIn: math.Round(r.BytesIn), BytesOut: math.Round(r.BytesOut)}
	if r.Coverage > 0 {
		row.Coverage = math.Floor(100*r.Coverage+1e-6) / 100
	}
	if link := r.Links[0]; r.Name == "" {
		row.DeviceID, row.Device, row.Item, row.Alias = link.Device.ID, link.Device.Name, link.Name, link.Alias
	} else {
		row.Links = len(r.Links)
	}
	figure := func(direction int) (*float64, string) {
		switch b := r.Percentiles[direction]; {
		case b.Exact():
			return new(math.Round(b.Low)), ""
		case math.IsNaN(b.Low):
			return nil, ""
		default:
			return nil, fmt.Sprintf("%.0f-%.0f", math.Floor(b.Low), math.Ceil(b.High))
		}
	}
	row.In, row.InRange = figure(usage.In)
	row.Out, row.OutRange = figure(usage.Out)
	if row.Sum, row.SumRange = figure(usage.Sum); r.Speed > 0 {
		if row.Speed = words.Rate(r.Speed); row.In != nil && row.Out != nil {
			row.Utilisation = new(100 * max(*row.In, *row.Out) / r.Speed)
		}
	}
	return row
}

func getLinkUsage(ctx context.Context, company *estate.Company, args usageArgs) (*document.Document, error) {
	q, err := args.question(ctx, company)
	if err != nil {
		return nil, err
	}
	if args.Idle {
		return args.idlePorts(ctx, company, q), nil
	}
	limit := linksPerPage
	if q.Item != "" {
		limit = mostLinksAPage
	}
	limit = task.Most(ctx, cmp.Or(args.Limit, limit))
	q.First = max(args.Offset, 0) + limit
	first, total := usage.Rank(ctx, company, q)
	var rows []usageRow
	for _, r := range first[min(max(args.Offset, 0), len(first)):] {
		rows = append(rows, usageRowOf(r))
	}
	if usage.Note(ctx, first, q); total == 0 && !caveat.Incomplete(ctx) {
		caveat.Add(ctx, caveat.Unjudged.Of(string(role.Links), note.NothingOfKind{Kind: role.Links, Item: q.Item}))
	}
	noun := map[bool]string{true: "link", false: "group"}[q.Group == nil]
	list := args.page(fmt.Sprintf("at percentile %v, from %s", q.Percent, q.Window), noun, limit, document.TableOf("", rows))
	list.Tables[0].Page.Of = total
	return list, nil
}

type idleRow struct {
	Device   string          `json:"device"`
	Item     string          `json:"item"`
	Alias    string          `json:"alias,omitzero"`
	State    rules.LinkState `json:"state"`
	LastUsed string          `json:"lastUsed,omitzero"`
	DeviceID string          `json:"deviceId" table:"unlisted"`
}

type idleCount struct {
	Name  string `json:"name"`
	Idle  int    `json:"idle"`
	Ports int    `json:"ports"`
}

func (a usageArgs) idlePorts(ctx context.Context, company *estate.Company, q usage.Question) *document.Document {
	found := usage.Idle(ctx, company, q)
	group := func(d *model.Device) string { return d.Name }
	if q.Group != nil {
		group = func(d *model.Device) string { return q.Group(&model.Item{Device: d}) }
	}
	idle, ports, judged := map[string]int{}, map[string]int{}, 0
	for _, p := range found.Ports {
		idle[group(p.Device)]++
	}
	for d, count := range found.Judged {
		ports[group(d)], judged = ports[group(d)]+count, judged+count
	}
	var counts []idleCount
	for name, count := range idle {
		counts = append(counts, idleCount{name, count, ports[name]})
	}
	slices.SortFunc(counts, func(x, y idleCount) int { return cmp.Or(y.Idle-x.Idle, naming.Compare(x.Name, y.Name)) })
	shown := pageOf(ctx, caveat.Method, a.pageArgs, idlePerPage, "ports", found.Ports)
	found.SeekLastUse(ctx, shown)
	var rows []idleRow
	for _, p := range shown {
		row := idleRow{DeviceID: p.Device.ID, Device: p.Device.Name, Item: p.Name, Alias: p.Alias, State: cmp.Or(p.State, "unknown")}
		if p.Unsought {
			row.LastUsed = "unknown"
		} else if !p.LastUsed.IsZero() {
			row.LastUsed = p.LastUsed.Format(time.DateOnly)
		}
		rows = append(rows, row)
	}
	if judged == 0 && !caveat.Incomplete(ctx) {
		caveat.Add(ctx, caveat.Unjudged.Of(string(role.Links), note.NothingOfKind{Kind: role.Links, Item: q.Item}))
	}
	return &document.Document{
		Summary: fmt.Sprintf("%d of %s carried nothing from %s", len(found.Ports), words.Count(judged, "port"), q.Window),
		Facts:   record.Of(record.Set("idle", len(found.Ports)), record.Set("judged", judged)),
		Tables:  []document.Table{document.TableOf("ports", rows), firstOf(ctx, groupsPerPage, document.TableOf("counts", counts))},
	}
}
