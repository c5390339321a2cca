package estate

import (
	"context"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// Zone returns the company's time zone. Lumics tells only that of the user's own company, so any other gets UTC, with known false.
func (c *Company) Zone(ctx context.Context) (zone *time.Location, known bool, err error) {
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

// Clock reads times for this company. Naming a day adds a caveat that says which zone it is in.
func (c *Company) Clock(ctx context.Context) when.Clock {
	return when.Clock{Now: time.Now(), Zone: func() (*time.Location, error) {
		zone, known, err := c.Zone(ctx)
		switch {
		case known:
			caveat.Add(ctx, caveat.Method.About("time zone", "Named days are in the company's time zone, %s.", zone))
		case err == nil:
			caveat.Add(ctx, caveat.Method.About("time zone", "Named days are in UTC, since Lumics gives no usable time zone for this company."))
		}
		return zone, err
	}}
}
