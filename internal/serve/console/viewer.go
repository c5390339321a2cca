package console

import (
	"cmp"
	"context"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// zoneCookie names the zone that the person chose in place of the company's.
const zoneCookie = "lumics-console-zone"

// zoneWait keeps a silent Lumics from holding up a page that needs nothing else of it.
const zoneWait = 3 * time.Second

var (
	windowNames = []string{"lookback", "from", "to"}
	// carried are the parts of an address that every link keeps, unless it has one of the group itself.
	carried = [][]string{{"company"}, {"site"}, {"type"}, windowNames}
)

// viewer is where a request stands: in which company, site, window and zone.
type viewer struct {
	query url.Values
	// company is an id, all, or empty for the only one.
	company func() string
	zone    func() *time.Location
	now     func() time.Time
}

type viewerKey struct{}

// nowhere is the viewer of what is laid out apart from any request.
var nowhere = &viewer{company: func() string { return "" }, zone: func() *time.Location { return time.UTC }, now: time.Now}

func viewerOf(r *http.Request) *viewer {
	if v, has := r.Context().Value(viewerKey{}).(*viewer); has {
		return v
	}
	return nowhere
}

// withViewer also has the tools read typed times in the chosen zone.
func (c *Console) withViewer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, lumics := r.Context(), c.Current().Env.Estate
		if chosen, err := r.Cookie(zoneCookie); err == nil {
			if zone, err := when.ParseZone(chosen.Value); err == nil && chosen.Value != "" {
				ctx = estate.InZone(ctx, zone)
			}
		}
		if r.Header.Get("Console-Retry") != "" {
			lumics.TryAgain()
		}
		v := &viewer{query: r.URL.Query(), now: lumics.Now}
		v.company = sync.OnceValue(func() string {
			glance, stop := context.WithTimeout(estate.AsLastSeen(ctx), zoneWait)
			defer stop()
			if named := v.query.Get("company"); named != "" || !c.Current().Env.Config.AllowCrossCompany || !lumics.HasAdded(glance) {
				return named
			}
			return config.AllCompanies
		})
		v.zone = sync.OnceValue(func() *time.Location {
			glance, stop := context.WithTimeout(estate.AsLastSeen(ctx), zoneWait)
			defer stop()
			zone := estate.ChosenZone(ctx)
			if company, err := lumics.Company(glance, v.oneCompany()); zone == nil && err == nil {
				zone, _, _ = company.Zone(glance) // The part that reads Lumics says what fails.
			}
			return cmp.Or(zone, time.UTC)
		})
		next.ServeHTTP(w, r.WithContext(context.WithValue(ctx, viewerKey{}, v)))
	})
}

func (v *viewer) ofAll() bool { return v.company() == config.AllCompanies }

// oneCompany has the user's own stand for all.
func (v *viewer) oneCompany() string {
	if v.ofAll() {
		return ""
	}
	return v.company()
}

func (v *viewer) funcs() template.FuncMap {
	return template.FuncMap{
		"to": v.to, "here": v.here, "others": v.others, "param": v.query.Get, "ofAll": v.ofAll,
		"prose": v.prose, "moment": v.moment, "span": v.span, "ago": func(at time.Time) string { return words.Span(max(v.now().Sub(at), 0)) },
	}
}

func setPairs(query url.Values, pairs []string) url.Values {
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	return query
}

func encoded(query url.Values) string {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return query.Encode()
}

// link writes a path with a query of names and values, and leaves out the empty ones.
func link(path string, pairs ...string) string {
	return strings.TrimSuffix(path+"?"+encoded(setPairs(url.Values{}, pairs)), "?")
}

// to adds names and values to an address, and what is carried. An empty value drops that.
func (v *viewer) to(address string, pairs ...string) string {
	target, err := url.Parse(address)
	if err != nil {
		return address
	}
	query := setPairs(target.Query(), pairs)
	for _, group := range carried {
		// Home is about now, so that a quiet yesterday cannot pass for it.
		past := target.Path == "/" && slices.Equal(group, windowNames) && !slices.Contains(homeWindows, v.query.Get("lookback"))
		if !past && !slices.ContainsFunc(group, query.Has) {
			for _, name := range group {
				query.Set(name, v.query.Get(name))
			}
		}
	}
	target.RawQuery = encoded(query)
	return target.String()
}

// others is the request's query without some names, for a form that sets those. A list starts again at its top.
func (v *viewer) others(names ...string) url.Values {
	query := url.Values{}
	for name, values := range v.query {
		if values[0] != "" && name != "offset" && name != "kept" && !slices.Contains(names, name) {
			query[name] = values
		}
	}
	return query
}

// here is the query of the page that is shown, with some values changed. A part is given its page's whole query, so this holds there too.
func (v *viewer) here(pairs ...string) string { return "?" + encoded(setPairs(v.others(), pairs)) }

func (v *viewer) isPast(window when.Window) bool { return v.now().Sub(window.To) > time.Minute }

func (v *viewer) moment(at time.Time) string {
	at = at.In(v.zone())
	if at.Year() == v.now().In(v.zone()).Year() {
		return at.Format("2 Jan 15:04 MST")
	}
	return at.Format("2 Jan 2006 15:04 MST")
}

// span gives the day and the zone once, where both ends have the same.
func (v *viewer) span(from, to time.Time) string {
	const dayAndZone = "2006-01-02 MST"
	if from, to = from.In(v.zone()), to.In(v.zone()); from.Format(dayAndZone) == to.Format(dayAndZone) {
		return strings.TrimSuffix(v.moment(from), from.Format(" MST")) + to.Format(" to 15:04 MST")
	}
	return v.moment(from) + " to " + v.moment(to)
}

const stampPattern = `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`

var stamps = regexp.MustCompile(stampPattern + "( to " + stampPattern + ")?")

// prose makes a text of a result easier on the eye.
func (v *viewer) prose(text string) string {
	return stamps.ReplaceAllStringFunc(visible(text), func(written string) string {
		first, second, isSpan := strings.Cut(written, " to ")
		from, err := time.Parse(time.RFC3339, first)
		to, unread := time.Parse(time.RFC3339, second)
		switch {
		case err != nil || isSpan && unread != nil:
			return written
		case isSpan:
			return v.span(from, to)
		}
		return v.moment(from)
	})
}
