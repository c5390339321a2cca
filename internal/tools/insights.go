package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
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
		alsoForAll(read("search", "Find a name, IP, range, MAC or port alias in devices, interfaces, collectors, subnets, groups and addresses. An address comes with its subnet and device.", searchRecords), searchAll),
		alsoForAll(readWithEnv("get_overview", "Answer \"how is the network?\": problems, most harm first, top CPU and memory, counts. With a scope and from, also what moved then (\"slow since 2pm\").", getOverview), getOverviewOfAll),
		readWithEnv("check_health", "Find links that are saturated, down or erroring, silent or lossy devices, full volumes, failed hardware and web checks, worst first. With area or item, rank all.", checkHealth),
		readWithEnv("find_events", "Answer \"what happened?\": when each outage, reboot, spike, link fault or other problem began and ended, and changes.", findEvents),
		readWithEnv("verify_change", "Did the work between from and to break anything? Gives pass, fail or unknown.", verifyChange),
		readWithEnv("diff_inventory", "Answer \"what changed?\": records added, removed or edited, field by field, and whether through this server.", diffInventory),
		addingAgain(alsoForAll(readWithEnv("create_report", "Save a report for a manager or customer, as a printable page or a workbook: availability, problems, incidents, links, capacity.", createReport), createReportsOfAll)),
		alsoForAll(readWithEnv("query", queryDescription, runQuery), runQueryOfAll),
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
	in, err := health.Inspect(ctx, company, args.DeviceID, question(ctx, env, company, window))
	if err != nil {
		return nil, err
	}
	facts := in.Device.Select(strings.Fields("id name ipAddress deviceType location description model version priority enabled maintenanceMode maintenanceType")...)
	if estate.Polls(in.Device, "snmp") {
		facts = facts.With(pastFacts(in)...)
	}
	problems := withColumns(document.TableOf("problems", problemRows(ctx, company, in.Problems())), outside("area", "device", "site"))
	timeline := events.Of(in.Assessment, changesIn(ctx, env, company, window, in.Device.ID()), false)
	tables := slices.Concat([]document.Table{problems}, partsTable(ctx, in.Conditions(append(slices.Clone(health.OfComponents), health.Reachability)...)))
	if timeline.Events != nil {
		tables = append(tables, withColumns(document.TableOf("events", eventRows(ctx, company, timeline, nil)), outside("device", "site")))
	}
	noteSetAside(ctx, health.CountAside(in.Problems()), false)
	return &document.Document{
		Troubled: anyActive(in.Incidents),
		Window:   window,
		Summary:  "device " + estate.Device.Label(in.Device) + ", " + window.String(),
		Facts:    facts.With(record.Set("collector", in.Collector.Select("id", "name", "version", "needsRestart"))),
		Tables:   slices.Concat(tables, ifRead("figures", in.Figures), ifRead("components", in.Components), ifRead("ipam", in.IPAM), always("modules", in.Modules)),
	}, nil
}

func outside(columns ...string) func(string) bool {
	return func(column string) bool { return !slices.Contains(columns, column) }
}

// soundPerArea is how many components that are not in trouble an inspection names, of each area.
const soundPerArea = 8

// partsTable names a device's troubled components, and then the busiest of the others.
func partsTable(ctx context.Context, parts []health.Condition) []document.Table {
	if parts == nil {
		return nil
	}
	var shown []health.Condition
	sound := map[health.Area][]health.Condition{}
	for _, c := range parts {
		if area := health.AreaOf(c.Kind); c.Troubles != nil {
			shown = append(shown, c)
		} else if len(sound[area]) < task.Most(ctx, soundPerArea) {
			sound[area] = append(sound[area], c)
		}
	}
	for _, area := range slices.Sorted(maps.Keys(sound)) {
		shown = append(shown, sound[area]...)
	}
	if len(shown) < len(parts) {
		caveat.Add(ctx, caveat.Method.Of("health", note.SoundPartsCut{All: len(parts)}).Advising(remedy.RankComponents))
	}
	columns := strings.Fields("area issue item alias detail since until rule setAside state utilisation bitsPerSecond loss roundTripMs usedPercent responseMs")
	return []document.Table{conditionsTable(ctx, "health", shown, func(column string) bool { return slices.Contains(columns, column) })}
}

func pastFacts(in *health.Inspection) []record.Field {
	if in.LastPoll.At.IsZero() {
		return []record.Field{record.Set("lastSample", nil)}
	}
	facts := []record.Field{record.Set("lastSample", record.Stamp(in.LastPoll.At))}
	if in.LastPoll.Polls != 1 {
		facts = append(facts, record.Set("lastSampleWithin", words.Span(in.LastPoll.Width)+" after that"))
	}
	if !in.Booted.IsZero() {
		facts = append(facts, record.Set("uptimeSince", record.Stamp(in.Booted.Round(time.Minute))), record.Set("rebootedInWindow", in.Booted.After(in.Window.From)))
	}
	return facts
}
