package tools

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

// timeArguments may hold a time. A tool that has one of them gets timezone.
var timeArguments = []string{"from", "until", "lookback", "date", "where"}

// zoneArg has no description, since the server's instructions give it once for all tools.
type zoneArg struct {
	Timezone string `json:"timezone"`
}

// beside is the argument as a target of decoding, if a tool with these arguments of its own takes it.
func (z *zoneArg) beside(own any) []any {
	if slices.ContainsFunc(argument.Of(reflect.TypeOf(own)), func(p argument.Parameter) bool { return slices.Contains(timeArguments, p.Name) }) {
		return []any{z}
	}
	return nil
}

// within has answer read and show its times in the zone, if one was given.
func (z *zoneArg) within(ctx context.Context, answer func(context.Context) (*document.Document, error)) (*document.Document, error) {
	if strings.TrimSpace(z.Timezone) == "" {
		return answer(ctx)
	}
	zone, err := when.ParseZone(z.Timezone)
	if err != nil {
		return nil, fault.Invalid("timezone %q %v.", words.Clip(z.Timezone, 60), err)
	}
	doc, err := answer(estate.InZone(ctx, zone))
	if err == nil {
		doc.Zone = zone
	}
	return doc, err
}

// pastWindow is when.NewWindow for a question about samples, which ends no later than now.
func pastWindow(lookback, from, to string, usual time.Duration, clock when.Clock) (when.Window, error) {
	clock.Now = clock.Time()
	window, err := when.NewWindow(lookback, from, to, usual, clock)
	if err == nil && !window.From.Before(clock.Now) {
		err = fault.Invalid("The window %s is in the future. Give one in the past.", window)
	}
	window.To = when.Earlier(window.To, clock.Now)
	return window, err
}
