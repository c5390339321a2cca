package source

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// mostPolls and longestReach bound one request for single polls.
	mostPolls    = 5000
	longestReach = 5 * day
	// mostRollUps bounds one request for an item's roll-ups.
	mostRollUps = 1500
	// leadIn is read before a series together with its first hours, to show what came just before a trouble there.
	leadIn = 2 * time.Hour
	// history is how far back a series' past is sought.
	history = 366 * day
	// mostLooks bounds the requests for one item, so that one which is never calm cannot take a call's whole time.
	mostLooks = 12
)

// Need is what a series does not show well enough.
type Need struct {
	// Spans are wanted poll by poll.
	Spans []when.Window
	// Earlier asks for what came before all that was read.
	Earlier bool
	// Present asks only that a series of an earlier pass be brought up to the time asked about, as any need does.
	Present bool
	// Known means that it only times the start of a trouble, and Rank orders needs otherwise, the most urgent lowest.
	Known bool
	Rank  int
}

func (n Need) IsZero() bool { return n.Spans == nil && !n.Earlier && !n.Present }

// Lens looks closer at one series, by its item's own route.
type Lens struct {
	querier *Querier
	feed    *Feed
	series  *model.Series
	// tried holds the spans that were asked for poll by poll, and triedWide those asked for by the hour.
	tried, triedWide model.Series
	lookedBack       bool
	looks            int
	// Exhausted means that Lumics has nothing earlier.
	Exhausted bool
}

func (q *Querier) Lens(f *Feed, series *model.Series) *Lens {
	return &Lens{querier: q, feed: f, series: series}
}

// Closer makes the one request that does most for a need, the latest part first, and puts what it gives into the
// series. It reports false if it failed, or there was nothing left to try.
func (l *Lens) Closer(ctx context.Context, need Need) bool {
	s := l.series
	if need.IsZero() || l.looks == mostLooks || len(s.Read) == 0 {
		return false
	}
	l.looks++
	t := turn{ofSuspect, need.Rank}
	if need.Known {
		t.use = ofStart
	}
	if s.Cadence == 0 {
		s.Cadence = l.querier.cadence(ctx, l.feed.module, s)
	}
	if s.Age > 0 {
		return l.catchUp(ctx, t)
	}
	reach := min(mostPolls*stepOf(s.Cadence)-2*time.Hour, longestReach)
	start := s.Read[0].From
	span := l.latestPart(need.Spans, reach)
	switch {
	case span.Length() > reach:
		l.triedWide.MarkRead(span)
		return l.read(ctx, t, hourly(span, mostRollUps), span)
	case need.Earlier && !l.lookedBack && cmp.Or(span.To, start).Sub(start) < reach/2 && s.Read[len(s.Read)-1].To.Sub(start) < reach:
		// Most troubles began in the last days, which cost no further request. From a midnight, what is earlier is the same span all day.
		span, l.lookedBack = when.Window{From: roundUp(cmp.Or(span.To, start).Add(-reach), day), To: cmp.Or(span.To, start)}, true
	case span != when.Window{} && span.From.Sub(start) < leadIn && span.To.Sub(start) < reach-leadIn:
		span.From = start.Add(-leadIn)
	case span == when.Window{}:
		if !need.Earlier || l.Exhausted {
			return false
		}
		span = when.Window{From: when.Later(l.querier.Now().Truncate(day).Add(-history), s.Device.Created.Add(-time.Hour)), To: start}
		l.Exhausted = span.Length() <= 0 || l.read(ctx, t, hourly(span, mostRollUps), span)
		return l.Exhausted
	}
	return l.readPolls(ctx, t, span)
}

func (l *Lens) readPolls(ctx context.Context, t turn, span when.Window) bool {
	l.tried.MarkRead(span)
	step := stepOf(l.series.Cadence)
	// A counter's first rate needs the poll before.
	return l.read(ctx, t, polls(when.Window{From: span.From.Add(-l.series.Cadence).Truncate(step), To: roundUp(span.To, step)}, step), span)
}

// catchUp reads what came after an earlier pass.
func (l *Lens) catchUp(ctx context.Context, t turn) bool {
	s := l.series
	end := s.Read[len(s.Read)-1].To
	since := when.Window{From: end, To: end.Add(s.Age)}
	if !l.readPolls(ctx, t, since) {
		return false
	}
	s.MarkRead(since)
	s.Age = 0
	return true
}

// latestPart gives the latest of some spans that have not been tried, grown to whole samples, with as many earlier ones as one
// request reaches. It is longer than that only if it is one sample.
func (l *Lens) latestPart(spans []when.Window, reach time.Duration) (part when.Window) {
	var pieces []when.Window
	for _, span := range spans {
		for _, sample := range l.series.In(span) {
			wide := sample.Width > reach
			if !sample.Single(l.series.Cadence) && !l.tried.Covers(sample.Span()) && (!wide || !l.triedWide.Covers(sample.Span())) {
				pieces = append(pieces, sample.Span())
			}
		}
	}
	slices.SortFunc(pieces, func(a, b when.Window) int { return b.To.Compare(a.To) })
	for _, piece := range pieces {
		switch joined := part.Joined(piece); {
		case part == when.Window{} || joined.Length() <= reach:
			part = joined
		case part.Length() > reach && piece.Length() > reach && !piece.To.Before(part.From):
			part = joined
		default:
			return part
		}
	}
	return part
}

// read puts a request's samples of a span in place of the coarser ones.
func (l *Lens) read(ctx context.Context, t turn, request metrics.Request, span when.Window) bool {
	s, cut := l.series, span
	request.Module, request.Properties = l.feed.module, l.feed.properties()
	r, err := l.querier.fetch(ctx, t, ask{Request: request, feeds: []*Feed{l.feed}, device: l.querier.byID[s.Device.ID], item: s.ID})
	if err != nil {
		return false
	}
	if request.Aggregate != nil {
		cut.From = request.Window.From
	}
	finer := *s
	finer.Samples = r.within(cut).rows[0].of(s.ID)
	finer.Cadence = cmp.Or(cadenceByTimes(finer.Samples), s.Cadence)
	setWidths(&finer)
	l.learnWords(ctx, t, finer.Samples)
	units, _ := l.feed.units()
	l.feed.convert(&finer, units)
	finer.Samples = slices.DeleteFunc(finer.Samples, func(sample model.Sample) bool { return sample.At.Before(span.From) })
	s.Cadence, s.Dropped = finer.Cadence, finer.Dropped
	if hole := unkept(s, finer.Samples, span); request.Aggregate != nil && hole.Length() > 0 {
		l.read(ctx, t, hourly(hole, mostRollUps), hole)
	}
	splice(s, finer.Samples, span, request.Aggregate == nil)
	return true
}

// unkept gives the hours before a span's first single poll, if a wider roll-up there may hold polls that Lumics no longer keeps.
func unkept(s *model.Series, polls []model.Sample, span when.Window) when.Window {
	hole := when.Window{From: when.Later(span.From, s.Device.Created), To: span.To}
	if len(polls) > 0 {
		hole.To = polls[0].At
	}
	for _, old := range s.In(hole) {
		if old.Width > time.Hour && old.Span().Within(hole).Length() >= leastTail && (old.Polls == 0 || pollsLeft(old, polls) > 1) {
			return when.Window{From: old.At.Truncate(time.Hour), To: when.Earlier(roundUp(hole.To, time.Hour), span.To)}
		}
	}
	return when.Window{}
}

// pollsLeft is how many of a roll-up's polls are not among some finer samples. It is right to one.
func pollsLeft(rollUp model.Sample, finer []model.Sample) int {
	for _, sample := range finer {
		if !sample.At.Before(rollUp.At) && sample.At.Before(rollUp.Span().To) {
			rollUp.Polls -= sample.Polls
		}
	}
	return rollUp.Polls
}

// splice believes finer samples only from the first of them on, since Lumics may keep them for less long than coarse ones.
// An empty span counts as read only if it was asked for by the hour.
func splice(s *model.Series, finer []model.Sample, span when.Window, hourly bool) {
	if len(finer) == 0 {
		if hourly {
			s.MarkRead(span)
		}
		return
	}
	first := finer[0].At
	var before, after []model.Sample
	for _, old := range s.Samples {
		switch {
		case !old.At.Before(span.To):
			after = append(after, old)
		case old.At.Before(span.From) || !old.Span().To.After(first):
			before = append(before, old)
		case old.At.Add(s.Cadence).Before(first) && pollsLeft(old, finer) > 1:
			// It stands for the polls that the finer samples lack. Its uptime is that of its end, which is cut off.
			old.Polls, old.Width, old.Figures = pollsLeft(old, finer), first.Sub(old.At), slices.Clone(old.Figures)
			old.Missed = max(old.Width/s.Cadence-time.Duration(old.Polls), 0) * s.Cadence
			for i, r := range s.Roles {
				if r == role.Uptime || r == role.HostUptime {
					old.Figures[i] = model.Unknown
				}
			}
			before = append(before, old)
		}
	}
	s.Samples = slices.Concat(before, finer, after)
	s.MarkRead(when.Window{From: first, To: span.To})
}
