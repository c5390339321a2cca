package source

import (
	"context"
	"slices"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// shared holds the summaries of one window, by module and item type.
type shared struct {
	window    when.Window
	summaries sync.Map
}

type sharedSummary struct {
	inputs []input
	reading
}

type sharedKey struct{}

// Sharing returns a context under which a window's summaries are read once, for a call whose parts each need them.
func Sharing(ctx context.Context, window when.Window) context.Context {
	return context.WithValue(ctx, sharedKey{}, &shared{window: window})
}

// sharedOr takes a summary from an earlier part of the call if that has all its inputs, and else reads it.
func sharedOr(ctx context.Context, a ask, read func() (reading, error)) (reading, error) {
	s, _ := ctx.Value(sharedKey{}).(*shared)
	if s == nil || !a.summary || !a.Window.From.Equal(s.window.From) || !a.Window.To.Equal(s.window.To) {
		return read()
	}
	key, inputs := [2]string{a.Module, a.ItemType}, a.feeds[0].inputs
	if earlier, found := s.summaries.Load(key); found {
		if r, whole := earlier.(sharedSummary).copyOf(inputs); whole {
			return r, nil
		}
	}
	r, err := read()
	if err == nil && !a.feeds[0].vast {
		// Units are converted in place.
		untouched, _ := sharedSummary{inputs, r}.copyOf(inputs)
		s.summaries.Store(key, sharedSummary{inputs, untouched})
	}
	return r, err
}

func (s sharedSummary) copyOf(inputs []input) (_ reading, whole bool) {
	var places []int
	for _, in := range inputs {
		places = append(places, slices.IndexFunc(s.inputs, func(held input) bool { return held.Property == in.Property && held.as == in.as }))
	}
	if slices.Contains(places, -1) {
		return reading{}, false
	}
	found := make(rows, len(s.rows[0]))
	for id, row := range s.rows[0] {
		for _, sample := range row.samples {
			figures := make([]model.Figure, len(places))
			for i, place := range places {
				figures[i] = sample.Figures[place]
			}
			sample.Figures = figures
			found.add(id, row.name, row.owner, sample)
		}
	}
	return reading{rows: []rows{found}, spans: s.spans}, true
}
