package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// dayArgs are windowArgs whose usual window is a day.
type dayArgs struct {
	Lookback string `json:"lookback" doc:"Default 24h"`
	From     string `json:"from" doc:"Or 2pm, yesterday, ISO time"`
	To       string `json:"to"`
}

func (a dayArgs) window(ctx context.Context, company *estate.Company) (when.Window, error) {
	return when.NewWindow(a.Lookback, a.From, a.To, 24*time.Hour, company.Clock(ctx))
}

type eventsArgs struct {
	scopeArgs
	dayArgs
	Kinds []string `json:"kinds" doc:"Of reboot, gap, spike, link, loss, traffic, storage, hardware, http, change"`
	pageArgs
}

// kinds gives all of them if none is named.
func (a eventsArgs) kinds() (kinds []rules.Event, _ error) {
	all := events.Sorts()
	for _, given := range a.Kinds {
		word := strings.ToLower(strings.TrimSpace(given))
		if strings.TrimSuffix(word, "s") == "outage" {
			kinds = append(kinds, rules.Rebooted.Event, rules.Silent.Event, rules.LinkDown.Event, rules.Unreachable.Event)
			continue
		}
		at := slices.IndexFunc(all, func(kind rules.Event) bool { return word == string(kind) || word == string(kind)+"s" })
		if at < 0 {
			return nil, fault.Invalid("kinds cannot hold %q. They are %s.", words.Clip(given, 40), strings.ReplaceAll(strings.Trim(fmt.Sprint(all), "[]"), " ", ", "))
		}
		kinds = append(kinds, all[at])
	}
	if kinds == nil {
		return all, nil
	}
	return kinds, nil
}

func findEvents(ctx context.Context, env Env, company *estate.Company, args eventsArgs) (*document.Document, error) {
	kinds, err := args.kinds()
	if err != nil {
		return nil, err
	}
	window, err := args.window(ctx, company)
	if err != nil {
		return nil, err
	}
	devices, err := company.DevicesIn(ctx, args.scope())
	if err != nil {
		return nil, err
	}
	q := question(ctx, env, company, window)
	q.Checks = events.ChecksFor(kinds)
	var changes []events.Change
	if slices.Contains(kinds, events.Changed) {
		changes = changesIn(ctx, env, company, window, "")
	}
	found := health.Assess(ctx, source.New(ctx, company, devices), q)
	noteSetAside(ctx, health.CountAside(slices.Concat(found.Incidents, found.Spared())), false)
	timeline := events.Of(found, changes, args.scope().Whole())
	zone, known, _ := company.Zone(ctx)
	if !known || zone.String() == "UTC" {
		zone = nil
	}
	summary := "from " + window.String()
	if timeline.Paused > 0 {
		summary += ", with " + words.Count(timeline.Paused, "device") + " in maintenance all through"
	}
	list := args.page(summary, "event", troublesPerPage, document.TableOf("", eventRows(ctx, company, timeline, zone)))
	list.Troubled, list.Window = anyActive(found.Incidents), window
	return list, nil
}

func eventRows(ctx context.Context, company *estate.Company, timeline events.Timeline, zone *time.Location) (rows []wording.Event) {
	collector := collectorNames(ctx, company)
	for _, e := range timeline.Events {
		rows = append(rows, assistant(ctx).Event(e, zone, collector))
	}
	return rows
}
