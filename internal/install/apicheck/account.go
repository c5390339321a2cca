package apicheck

import (
	"context"
	"net/http"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// unusedID is a well-formed id that belongs to no one, so no other tenant is asked for.
const unusedID = "000000000000000000000000"

func (c *checker) ownCompany(ctx context.Context) Finding {
	me := c.get(ctx, lumics.Me())
	if me.failed() {
		return couldNotRead("/me", me)
	}
	switch id := record.IDOf(me.body.Get("company")); {
	case id == "":
		return Differs.because("it names no company")
	case !strings.EqualFold(id, c.company):
		return Holds.because("it names another company than the one surveyed")
	}
	return Holds.because("it names the company surveyed")
}

func (c *checker) unseenCompany(ctx context.Context) Finding {
	if own := c.listAll(ctx, devices); own.failed() {
		return couldNotRead("the company's own devices", own.reply)
	}
	listed, r := c.list(ctx, lumics.Records(unusedID, devices).List(1))
	switch {
	case len(listed) > 0:
		return Differs.because("an id of no company gave %d records", len(listed))
	case !r.failed():
		return Learned.because("an id of no company gave an empty list")
	case r.status == http.StatusForbidden || r.status == http.StatusNotFound:
		return Learned.because("an id of no company gave %s", r.outcome())
	}
	return Unsettled.because("%s", r.outcome())
}

func (c *checker) adminGroups(ctx context.Context) Finding {
	me := c.get(ctx, lumics.Me())
	if me.failed() {
		return couldNotRead("/me", me)
	}
	id := record.IDOf(me.body.Get("adminGroup"))
	if id == "" {
		return Unsettled.because("the user has no admin group")
	}
	listed, r := c.list(ctx, lumics.AdminGroupDevices(id))
	switch {
	case !r.failed():
		return Learned.because("served; limit 1 gave %d", len(listed))
	case r.status == http.StatusNotFound:
		return Learned.because("not served to this user: %s", r.outcome())
	}
	return Unsettled.because("%s", r.outcome())
}

func (c *checker) unrouted(ctx context.Context) Finding {
	r := c.get(ctx, lumics.Unrouted())
	if r.status == http.StatusNotFound && r.html {
		return Differs.because("%s, as an HTML page", r.outcome())
	}
	return expectStatus(http.StatusNotFound, r)
}

func (c *checker) missingDevice(ctx context.Context) Finding {
	l := c.listAll(ctx, devices)
	if l.failed() {
		return couldNotRead("the devices", l.reply)
	}
	return expectStatus(http.StatusNotFound, c.get(ctx, l.route.Get(unusedID)))
}

func (c *checker) tokenLength(ctx context.Context) Finding {
	if me := c.get(ctx, lumics.Me()); me.failed() {
		return couldNotRead("/me", me)
	}
	length, err := c.client.TokenLength(ctx)
	if err != nil {
		return couldNotRead("the token", failure(err))
	}
	return Learned.because("%d bytes", length)
}

func (*checker) minting(context.Context) Finding {
	return Unsettled.because("not tried, because GET /me/token mints a token")
}
