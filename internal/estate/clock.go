package estate

import (
	"context"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

type zoneKey struct{}

// InZone returns a context in which a zone takes the place of the company's.
func InZone(ctx context.Context, zone *time.Location) context.Context {
	return context.WithValue(ctx, zoneKey{}, zone)
}

// ChosenZone is the zone of InZone, or nil.
func ChosenZone(ctx context.Context) *time.Location {
	zone, _ := ctx.Value(zoneKey{}).(*time.Location)
	return zone
}

// Zone returns the chosen zone, or else the company's. Lumics tells only that of the user's own company, so any other that was not added with one gets UTC, with known false.
func (c *Company) Zone(ctx context.Context) (zone *time.Location, known bool, err error) {
	if chosen := ChosenZone(ctx); chosen != nil {
		return chosen, true, nil
	}
	if name := c.entry(ctx).Timezone; name != "" {
		if zone, err = when.ParseZone(name); err != nil {
			return nil, false, fault.New(fault.NotConfigured, "The company's time zone in %s, %q, %v.", config.CompaniesFile, words.Clip(name, 60), err)
		}
		return zone, true, nil
	}
	user, err := c.estate.User(ctx)
	if err != nil {
		return nil, false, err
	}
	name := user.Text("company.timezone")
	zone, unknown := time.LoadLocation(name)
	if unknown == nil && name != "" && zone != time.Local && strings.EqualFold(user.Ref("company"), c.id) {
		return zone, true, nil
	}
	return time.UTC, false, nil
}

// Now is the time by the clock that the estate was given.
func (e *Estate) Now() time.Time { return e.now() }

// Now is the time by the estate's clock.
func (c *Company) Now() time.Time { return c.estate.now() }

// Now is the time by the estate's clock.
func (d Owned) Now() time.Time { return d.company.Now() }

// Now is the time by the estate's clock.
func (r *Recall) Now() time.Time { return r.company.Now() }

// Clock reads times for this company. One that falls back on the company's zone adds a caveat that names it.
func (c *Company) Clock(ctx context.Context) when.Clock {
	chosen := ChosenZone(ctx) != nil
	return when.Clock{Now: c.Now(), Chosen: chosen, Zone: func() (*time.Location, error) {
		zone, known, err := c.Zone(ctx)
		switch {
		case chosen:
		case known:
			caveat.Add(ctx, caveat.Method.About("time zone", "Where no zone is written, times are read in the company's, %s.", zone))
		case err == nil:
			caveat.Add(ctx, caveat.Method.About("time zone", "Where no zone is written, times are read in UTC, since Lumics gives no usable time zone for this company."))
		}
		return zone, err
	}}
}
