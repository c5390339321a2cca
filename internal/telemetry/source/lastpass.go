package source

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
)

const (
	// devicePassLife is how long a device's last reading stands in for one that a call has no time for.
	devicePassLife = 6 * time.Hour
	// passEvery is the age from which background work reads it again.
	passEvery = time.Hour
)

// lastPass is the latest reading for a query of the same shape, whose spans may all lie somewhat earlier.
type lastPass struct {
	store.Chunk
	// age is how much earlier.
	age time.Duration
	// key is empty if no pass is kept.
	key  string
	life time.Duration
}

func (p lastPass) found() bool { return !p.ReadAt.IsZero() }

// due reports whether to try for a newer one.
func (p lastPass) due(ctx context.Context, now time.Time) bool {
	return hurried(ctx) || now.Sub(p.ReadAt) >= passEvery
}

func (s *selection) whole() when.Window { return s.Spans[0].Joined(s.Spans[len(s.Spans)-1]) }

// lastPass finds none for spans that have settled, which are kept as they are.
func (s *selection) lastPass(a ask, life time.Duration) lastPass {
	end := s.whole().To
	if !s.OrEarlier || s.Now().Sub(end) >= gapsSettle {
		return lastPass{}
	}
	shape := []any{"pass", s.Gaps}
	for _, span := range s.Spans {
		length := span.Length().Round(time.Minute)
		shape = append(shape, end.Sub(span.To).Truncate(max(length/24, time.Minute)), length)
	}
	p := lastPass{key: a.key(shape), life: life}
	if chunks := s.store().Chunks(p.key); chunks != nil && !chunks[0].Span.To.After(end) {
		p.Chunk, p.age = chunks[0], end.Sub(chunks[0].Span.To).Truncate(time.Millisecond)
	}
	return p
}

func (s *selection) keepPass(last lastPass, r reading) {
	if now := s.Now(); last.key != "" {
		s.store().Save(last.key, store.Chunk{Span: s.whole(), ReadAt: now, Until: now.Add(last.life)}, &r, last.Chunk)
	}
}

func aged(all []*model.Series, age time.Duration) []*model.Series {
	for _, series := range all {
		series.Age = age
	}
	return all
}

// noteAge leaves an answer whole if its oldest part lacks no more than the polls that may be late anyway.
func (s *selection) noteAge(ctx context.Context, kind role.Kind, devices int, oldest lastPass) {
	code := caveat.Method
	if s.Now().Sub(oldest.ReadAt) > lateBy {
		code = caveat.Unread
	}
	if !s.Quiet {
		caveat.Add(ctx, code.Of(string(kind), note.ReadEarlier{Kind: kind, Devices: devices, Age: s.Now().Sub(oldest.ReadAt)}))
	}
}
