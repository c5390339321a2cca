package tools

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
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
	Kinds []string `json:"kinds" doc:"Of reboot, gap, spike, link, loss, change"`
	pageArgs
}

func (a eventsArgs) kinds() (kinds []events.Kind, _ error) {
	for _, given := range a.Kinds {
		word := strings.ToLower(strings.TrimSpace(given))
		if strings.TrimSuffix(word, "s") == "outage" {
			kinds = append(kinds, events.Reboot, events.Gap, events.Link, events.Loss)
			continue
		}
		at := slices.IndexFunc(events.Kinds, func(kind events.Kind) bool {
			return word == string(kind) || word == string(kind)+"s"
		})
		if at < 0 {
			return nil, fault.Invalid("kinds cannot hold %q. They are reboot, gap, spike, link, loss and change.", words.Clip(given, 40))
		}
		kinds = append(kinds, events.Kinds[at])
	}
	return kinds, nil
}

func findEvents(ctx context.Context, env Env, company *estate.Company, args eventsArgs) (_ *document.Document, err error) {
	q := events.Query{Whole: args.scope().Whole()}
	if q.Kinds, err = args.kinds(); err != nil {
		return nil, err
	}
	if q.Window, err = args.window(ctx, company); err != nil {
		return nil, err
	}
	entries, err := timeline(ctx, env, company, args.scope(), q)
	return args.page("from "+q.Window.String(), "event", troublesPerPage, document.TableOf("", entries)), err
}

// timeline answers a query about a scope's devices, with the changes that are known.
func timeline(ctx context.Context, env Env, company *estate.Company, scope estate.Scope, q events.Query) (entries []events.Entry, err error) {
	awaitNames := company.Names(ctx, estate.Devices)
	if q.Devices, err = company.DevicesIn(ctx, scope); err != nil {
		return nil, err
	}
	q.Changes = changesIn(ctx, env, company, q.Window, "")
	incidents, err := q.Timeline(ctx, company)
	zone, known, _ := company.Zone(ctx)
	if !known || zone.String() == "UTC" {
		zone = nil
	} else if len(incidents) > 0 {
		caveat.Add(ctx, caveat.Method.Of("local", note.LocalZone{Zone: zone.String()}))
	}
	names := awaitNames()
	for _, incident := range incidents {
		entries = append(entries, incident.Entry(zone, names.Of))
	}
	if slices.ContainsFunc(entries, func(entry events.Entry) bool { return entry.Devices > 0 }) {
		caveat.Add(ctx, caveat.Method.Of("incidents", note.IncidentsFirst{}))
	}
	return entries, err
}
