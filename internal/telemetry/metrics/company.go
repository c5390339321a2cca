package metrics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

const (
	maxDataPoints = 5000
	// rawWindow is the longest window whose every sample is fetched just to find the last.
	rawWindow = 2 * time.Hour
)

var intervals = map[string]time.Duration{"minute": time.Minute, "fiveMin": 5 * time.Minute, "hour": time.Hour, "day": day}

// CompanySeries reads every item's series, or with summarize one series over them all.
// The routes for that often fail, so it then tries a plainer request, and then each device's own route.
func CompanySeries(ctx context.Context, company *estate.Company, summarize bool, request Request) (Series, error) {
	if err := request.check(); err != nil {
		return Series{}, err
	}
	request.ItemType = company.ItemType(ctx, request.ItemType)
	return withRealNames(ctx, company, request, func(ctx context.Context, request Request) (Series, error) {
		return companySeries(ctx, company, summarize, request)
	})
}

func companySeries(ctx context.Context, company *estate.Company, summarize bool, request Request) (Series, error) {
	attempts := []Request{request}
	if plain, possible := request.plain(summarize); possible && request.breaksRoute() {
		attempts = append(attempts, plain)
	}
	var failure error
	for i, attempt := range attempts {
		reply, err := company.Series(ctx, estate.SeriesRoute{Module: request.Module, Summarize: summarize, Risky: attempt.breaksRoute()}, attempt.query())
		failure = err
		if fault.Is(err, fault.ServerError, fault.Timeout) {
			continue
		} else if err != nil {
			return Series{}, explain(ctx, company, request, err)
		}
		result := Series{Window: request.Window}
		if err := result.add(reply, request.Properties); err != nil {
			return Series{}, err
		}
		result.review(ctx, attempt, reply)
		if !summarize {
			result.nameAll(ctx, company)
		}
		if i > 0 {
			result.emulate(ctx, request)
			caveat.Add(ctx, caveat.Method.About(request.Module, "The company-wide route fails with these options, so it was asked without them and they were applied here. This covers %s.", result.coverage()))
		}
		return result, nil
	}
	result, err := fromDevices(ctx, company, summarize, request)
	if err != nil && !fault.Is(err, fault.InvalidInput, fault.BadRequest) {
		return Series{}, fault.From(failure).Adding("Reading device by device failed too (%s).", fault.From(err).Code).Advising(remedy.RankOrReadOne, "")
	}
	return result, explain(ctx, company, request, err)
}

// breaksRoute reports whether the request has a parameter that is known to give a 500.
func (r Request) breaksRoute() bool {
	return isTrue(r.LastMetric) || r.IsMonitored != nil || r.MinIntervals != nil || r.Limit != nil || r.Interval == "minute" || r.Interval == "fiveMin"
}

// plain returns the request without those parameters, if emulate can then supply their effect.
func (r Request) plain(summarize bool) (_ Request, possible bool) {
	if r.DataPoints == 0 {
		r.DataPoints = DefaultDataPoints
	}
	if r.MinIntervals != nil {
		r.DataPoints = max(r.DataPoints, *r.MinIntervals)
	}
	if step := intervals[r.Interval]; step > 0 && step < time.Hour {
		r.DataPoints, r.Interval = int((r.Window.Length()+step-1)/step), ""
	}
	needsItems := isTrue(r.LastMetric) || r.IsMonitored != nil
	possible = r.DataPoints <= maxDataPoints && (!summarize || !needsItems) && (!isTrue(r.LastMetric) || r.Window.Length() <= rawWindow)
	if isTrue(r.LastMetric) {
		r.Aggregate = new(false)
	}
	r.LastMetric, r.IsMonitored, r.MinIntervals, r.Limit = nil, nil, nil, nil
	return r, possible
}

// emulate applies the parameters that plain left out.
func (s *Series) emulate(ctx context.Context, request Request) {
	if isTrue(request.IsMonitored) {
		if slices.ContainsFunc(s.Tracks, func(t series.Track) bool { return t.Name == "" }) {
			caveat.Add(ctx, caveat.Unjudged.About("isMonitored", "isMonitored could not be applied to the items without a name, whose records were not found."))
		}
		s.Tracks = slices.DeleteFunc(s.Tracks, func(t series.Track) bool { return s.unmonitored[t.Item] })
	}
	for i, track := range s.Tracks {
		if isTrue(request.LastMetric) {
			s.Tracks[i].Points = track.Points[len(track.Points)-1:]
		}
	}
	s.applyLimit(ctx, request.Limit)
}

func (s *Series) applyLimit(ctx context.Context, limit *int) {
	if limit == nil || s.Size() <= *limit {
		return
	}
	caveat.Add(ctx, caveat.Cut.About("series", "limit=%d keeps only the first of %d rows. Leave limit out.", *limit, s.Size()))
	left := *limit
	for i, track := range s.Tracks {
		s.Tracks[i].Points = track.Points[:min(left, len(track.Points))]
		left -= len(s.Tracks[i].Points)
	}
	s.Tracks = slices.DeleteFunc(s.Tracks, func(t series.Track) bool { return len(t.Points) == 0 })
}

func (s *Series) nameAll(ctx context.Context, company *estate.Company) {
	if len(s.Tracks) == 0 {
		return
	}
	devices, err := company.ListWithDoubt(ctx, estate.Devices)
	if err != nil {
		caveat.Add(ctx, caveat.Unnamed.About("devices", "The devices' names could not be read (%s).", fault.From(err).Code))
	}
	s.name(ctx, company, devices.Records)
}

func (s Series) coverage() string {
	devices := map[string]bool{}
	for _, track := range s.Tracks {
		if track.Item == "" {
			return "the whole company"
		}
		devices[cmp.Or(track.Device, track.Item)] = true
	}
	return "the " + words.Count(len(devices), "device") + " with data"
}

// CompanyReply reads the company route once. The request must have none of the options that break it.
func CompanyReply(ctx context.Context, company *estate.Company, request Request) (record.Record, error) {
	return company.Series(ctx, estate.SeriesRoute{Module: request.Module}, request.query())
}
