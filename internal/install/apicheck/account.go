package apicheck

import (
	"context"
	"net/http"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// nobody is a well-formed id that belongs to no one, so no other tenant is asked for.
const nobody = "000000000000000000000000"

func (s *survey) ownCompany(ctx context.Context) Finding {
	me := s.get(ctx, lumics.Me())
	if me.failed() {
		return unread("/me", me)
	}
	switch id := record.IDOf(me.body.Get("company")); {
	case id == "":
		return Differs.because("it names no company")
	case !strings.EqualFold(id, s.company):
		return Holds.because("it names another company than the one surveyed")
	}
	return Holds.because("it names the company surveyed")
}

func (s *survey) unseenCompany(ctx context.Context) Finding {
	if own := s.whole(ctx, devices); own.failed() {
		return unread("the company's own devices", own.reply)
	}
	listed, r := s.list(ctx, lumics.Records(nobody, devices).List(1))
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

func (s *survey) adminGroups(ctx context.Context) Finding {
	me := s.get(ctx, lumics.Me())
	if me.failed() {
		return unread("/me", me)
	}
	id := record.IDOf(me.body.Get("adminGroup"))
	if id == "" {
		return Unsettled.because("the user has no admin group")
	}
	listed, r := s.list(ctx, lumics.AdminGroupDevices(id))
	switch {
	case !r.failed():
		return Learned.because("served; limit 1 gave %d", len(listed))
	case r.status == http.StatusNotFound:
		return Learned.because("not served to this user: %s", r.outcome())
	}
	return Unsettled.because("%s", r.outcome())
}

func (s *survey) unrouted(ctx context.Context) Finding {
	r := s.get(ctx, lumics.Unrouted())
	if r.status == http.StatusNotFound && r.html {
		return Differs.because("%s, as an HTML page", r.outcome())
	}
	return expect(http.StatusNotFound, r)
}

func (s *survey) missingDevice(ctx context.Context) Finding {
	l := s.whole(ctx, devices)
	if l.failed() {
		return unread("the devices", l.reply)
	}
	return expect(http.StatusNotFound, s.get(ctx, l.route.Get(nobody)))
}

func (s *survey) tokenLength(ctx context.Context) Finding {
	if me := s.get(ctx, lumics.Me()); me.failed() {
		return unread("/me", me)
	}
	length, err := s.client.TokenLength(ctx)
	if err != nil {
		return unread("the token", failure(err))
	}
	return Learned.because("%d bytes", length)
}

func (*survey) minting(context.Context) Finding {
	return Unsettled.because("not tried, because GET /me/token mints a token")
}
