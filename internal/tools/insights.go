package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/search"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type searchArgs struct {
	Query string `json:"query" arg:"required" doc:"A name or part of one, an IP, a CIDR, or a MAC in any spelling"`
}

type inspectArgs struct {
	deviceArg
	windowArgs
}

func insightTools() []Tool {
	return []Tool{
		read("search", "Find a name, IP, range, MAC or port alias in devices, interfaces, collectors, subnets, groups and addresses. An address comes with its subnet and device.", searchRecords),
		readWithEnv("get_overview", "Answer \"how is the network?\": silent, rebooted and overloaded devices, the worst links, volumes and hardware, collector problems, full subnets, top CPU and memory, counts by type and site.", getOverview),
		read("check_health", "Find links that are saturated, down or erroring, devices losing pings, full volumes and failed hardware, worst first. With area, rank all its items.", checkHealth),
		readWithEnv("find_events", "Answer \"what happened?\": a timeline of outages, reboots, polling gaps, spikes, links going down, packet loss and changes.", findEvents),
		readWithEnv("diff_inventory", "Answer \"what changed?\": records added, removed or edited, field by field, and whether through this server.", diffInventory),
		addingAgain(readWithEnv("create_report", "Save a printable HTML report for a manager or customer: problems, availability, incidents, capacity, changes.", createReport)),
		readWithEnv("inspect_device", "Troubleshoot one device: identity, collector, modules, components with the troubled first, IPAM record, uptime, and CPU and memory against its peers.", inspectDevice),
	}
}

func searchRecords(ctx context.Context, company *estate.Company, args searchArgs) (*document.Document, error) {
	found, err := search.Find(ctx, company, args.Query)
	table := document.TableOf("", found.Hits)
	table.Total = found.Total
	return document.List(fmt.Sprintf("%s for %q", words.Count(found.Total, "result"), words.Clip(args.Query, 60)), table), err
}

func inspectDevice(ctx context.Context, env Env, company *estate.Company, args inspectArgs) (*document.Document, error) {
	window, err := args.window(ctx, company)
	if err != nil {
		return nil, err
	}
	in, err := health.Inspect(ctx, company, args.DeviceID, window)
	if err != nil {
		return nil, err
	}
	facts := in.Device.Select(strings.Fields("id name ipAddress deviceType location description model version priority enabled maintenanceMode maintenanceType")...)
	all := events.ChangesTo(in.Device.ID(), changesIn(ctx, env, company, window, in.Device.ID()), window)
	if in.Past != nil {
		all = append(all, in.Past.Events...)
		facts = facts.With(pastFacts(*in.Past, window)...)
	}
	slices.SortStableFunc(all, func(a, b events.Event) int { return b.End.Compare(a.End) })
	var happened []events.Entry
	for _, e := range all {
		if e.Kind == events.Gap && e.Ongoing && slices.ContainsFunc(in.Parts, func(c health.Condition) bool { return c.Item != "" }) {
			caveat.Add(ctx, caveat.Method.Of("silence", note.FellSilent{At: e.Start}))
		}
		e.Device = record.Record{}
		happened = append(happened, events.Incident{Event: e}.Entry(nil, nil))
	}
	return &document.Document{
		Summary: "device " + estate.Device.Label(in.Device) + ", " + window.String(),
		Facts:   facts.With(record.Set("collector", in.Collector.Select("id", "name", "version", "needsRestart"))),
		Tables:  slices.Concat(partsTable(ctx, in.Parts), ifRead("events", happened), ifRead("figures", in.Figures), ifRead("components", in.Components), ifRead("ipam", in.IPAM), always("modules", in.Modules)),
	}, nil
}

// soundPerArea is how many components that are not in trouble an inspection names, of each area.
const soundPerArea = 8

// partsTable names a device's troubled components, and then the busiest of the others.
func partsTable(ctx context.Context, parts []health.Condition) []document.Table {
	if parts == nil {
		return nil
	}
	sound := map[health.Area]int{}
	shown := slices.DeleteFunc(slices.Clone(parts), func(c health.Condition) bool {
		if c.Issue == health.OK {
			sound[c.Area]++
		}
		return c.Issue == health.OK && sound[c.Area] > task.Most(ctx, soundPerArea)
	})
	if len(shown) < len(parts) {
		caveat.Add(ctx, caveat.Method.Of("health", note.SoundPartsCut{All: len(parts)}).Advising(remedy.RankComponents))
	}
	slices.SortStableFunc(shown[len(health.Verdict{Conditions: shown}.Troubled()):], func(a, b health.Condition) int { return cmp.Compare(a.Area, b.Area) })
	table := document.TableOf("health", shown)
	table.Columns = slices.DeleteFunc(table.Columns, func(column document.Column) bool {
		return !slices.Contains([]string{"area", "issue", "item", "alias", "detail", "utilisation", "bitsPerSecond", "loss", "roundTripMs", "usedPercent"}, column.Name)
	})
	return []document.Table{table}
}

func pastFacts(past events.Past, window when.Window) []record.Field {
	if past.Latest.At.IsZero() {
		return []record.Field{record.Set("lastSample", nil)}
	}
	facts := []record.Field{record.Set("lastSample", record.Stamp(past.Latest.At))}
	if past.Precision > 0 {
		facts = append(facts, record.Set("lastSampleWithin", words.Span(past.Precision)+" after that"))
	}
	if !past.Booted.IsZero() {
		facts = append(facts, record.Set("uptimeSince", record.Stamp(past.Booted.Round(time.Minute))), record.Set("rebootedInWindow", past.Booted.After(window.From)))
	}
	return facts
}
