package apicheck

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

const (
	// module is the one whose series and summaries are both known to be served.
	module      = "snmp"
	usualMetric = "TimeTicks.sysUpTime"
)

// subject is what a series is asked of.
type subject struct{ device, module, metric string }

// window is the last whole hour, in epoch milliseconds.
func (s *survey) window() (from, to int64) {
	end := s.now.Truncate(time.Hour)
	return end.Add(-time.Hour).UnixMilli(), end.UnixMilli()
}

// query is a valid series query with one parameter set, or removed if its value is empty.
func (s *survey) query(on subject, name, value string) url.Values {
	from, to := s.window()
	query := url.Values{
		"properties": {on.metric}, "dataPoints": {"12"}, "itemType": {"device"},
		"fromMs": {strconv.FormatInt(from, 10)}, "toMs": {strconv.FormatInt(to, 10)},
	}
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return query
}

func (s *survey) series(ctx context.Context, on subject, name, value string) reply {
	return s.get(ctx, lumics.DeviceSeries(on.device, on.module, "", s.query(on, name, value)))
}

// withSeries runs a probe once a valid query has been served, so that a refusal is due to what the probe changes.
func (s *survey) withSeries(ctx context.Context, probe func(subject, reply) Finding) Finding {
	on := subject{module: module, metric: usualMetric}
	items, _ := s.summarized(ctx, nil)
	if at := slices.IndexFunc(items, measured); at >= 0 {
		on.device, on.metric = idOf(items[at]), metricOf(items[at])
	} else {
		l := s.whole(ctx, devices)
		if l.failed() {
			return unread("the devices", l.reply)
		}
		if at = slices.IndexFunc(l.records, func(d record.Value) bool { return d.Get("modules." + module).Exists() }); at < 0 {
			return Unsettled.because("no device has the snmp module")
		}
		on.device = idOf(l.records[at])
	}
	valid := s.series(ctx, on, "", "")
	if valid.failed() {
		return unread("a device's series", valid)
	}
	return probe(on, valid)
}

// shape describes a series reply. It names the type only if it is a known one.
func shape(r reply) string {
	if !r.body.Get("data").IsArray() {
		return "no array at data"
	}
	kind := r.body.Get("type").Str
	if !slices.Contains([]string{"standard", "minMaxAvg", "summed"}, kind) {
		kind = "unknown"
	}
	return strconv.Itoa(len(r.rows())) + " rows of type " + kind
}

func (s *survey) seriesServed(ctx context.Context) Finding {
	return s.withSeries(ctx, func(_ subject, valid reply) Finding {
		return holdsIf(valid.body.Get("data").IsArray()).because("%s", shape(valid))
	})
}

func (s *survey) windowEcho(ctx context.Context) Finding {
	return s.withSeries(ctx, func(_ subject, valid reply) Finding {
		from, to := s.window()
		gotFrom, gotTo := valid.body.Get("fromMs"), valid.body.Get("toMs")
		if !gotFrom.Exists() || !gotTo.Exists() {
			return Learned.because("not echoed")
		}
		if gotFrom.Int() == from && gotTo.Int() == to {
			return Learned.because("echoed as asked")
		}
		return Learned.because("echoed, with the start moved by %d ms and the end by %d ms", gotFrom.Int()-from, gotTo.Int()-to)
	})
}

func required(parameter string) try {
	return func(s *survey, ctx context.Context) Finding {
		return s.withSeries(ctx, func(on subject, _ reply) Finding {
			return expect(http.StatusBadRequest, s.series(ctx, on, parameter, ""))
		})
	}
}

func (s *survey) wrongMetric(ctx context.Context) Finding {
	return s.withSeries(ctx, func(on subject, valid reply) Finding {
		r := s.series(ctx, on, "properties", "Rate.noSuchMetric")
		switch {
		case !r.answered():
			return Unsettled.because("%s", r.outcome())
		case r.failed():
			return Differs.because("%s", r.outcome())
		}
		return Holds.because("served, with %d rows against %d for the first name", len(r.rows()), len(valid.rows()))
	})
}

func (s *survey) moduleName(ctx context.Context) Finding {
	l := s.whole(ctx, devices)
	if l.failed() {
		return unread("the devices", l.reply)
	}
	for _, device := range l.records {
		modules := device.Get("modules").Map()
		for _, key := range slices.Sorted(maps.Keys(modules)) {
			value := modules[key].Get("module").Str
			if value == "" || value == key {
				continue
			}
			byKey := s.series(ctx, subject{idOf(device), key, usualMetric}, "", "")
			byValue := s.series(ctx, subject{idOf(device), value, usualMetric}, "", "")
			switch {
			case beats(byKey, byValue):
				return Learned.because("its key; by value: %s, %d rows", byValue.outcome(), len(byValue.rows()))
			case beats(byValue, byKey):
				return Learned.because("its value; by key: %s, %d rows", byKey.outcome(), len(byKey.rows()))
			}
			return Unsettled.because("by key: %s; by value: %s", byKey.outcome(), byValue.outcome())
		}
	}
	return Unsettled.because("no module's key differs from its value")
}

// beats is whether a was served where b was refused, or has rows where b has none.
func beats(a, b reply) bool {
	if b.failed() {
		return !a.failed() && (b.status == http.StatusBadRequest || b.status == http.StatusNotFound)
	}
	return len(a.rows()) > 0 && len(b.rows()) == 0
}

func (s *survey) companySeries(ctx context.Context, on subject, lastMetric string) reply {
	return s.get(ctx, lumics.CompanySeries(s.company, module, false, s.query(on, "lastMetric", lastMetric)))
}

func (s *survey) companyServed(ctx context.Context) Finding {
	return s.withSeries(ctx, func(on subject, _ reply) Finding {
		r := s.companySeries(ctx, on, "")
		switch {
		case !r.answered():
			return Unsettled.because("%s", r.outcome())
		case r.failed():
			return Differs.because("%s", r.outcome())
		}
		return holdsIf(r.body.Get("data").IsArray()).because("%s", shape(r))
	})
}

func (s *survey) companyLastMetric(ctx context.Context) Finding {
	return s.withSeries(ctx, func(on subject, _ reply) Finding {
		without, with := s.companySeries(ctx, on, ""), s.companySeries(ctx, on, "true")
		if without.failed() && with.failed() {
			return Unsettled.because("with it: %s; without it: %s", with.outcome(), without.outcome())
		}
		return expect(http.StatusInternalServerError, with)
	})
}

func (s *survey) summarize(ctx context.Context) Finding {
	return s.withSeries(ctx, func(on subject, _ reply) Finding {
		ctx, cancel := context.WithTimeoutCause(ctx, s.allowed.summarize, errSlow)
		defer cancel()
		r := s.get(ctx, lumics.CompanySeries(s.company, module, true, s.query(on, "sum", "avg")))
		switch {
		case !r.failed():
			return Learned.because("it answered: %s", shape(r))
		case r.status == 0 && errors.Is(context.Cause(ctx), errSlow):
			return Holds.because("no answer within %s", s.allowed.summarize)
		}
		return Unsettled.because("%s", r.outcome())
	})
}
