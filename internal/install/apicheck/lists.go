package apicheck

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

const (
	devices    = "devices"
	collectors = "collectors"
	subnets    = "ipsubnets"
	groups     = "ipgroups"
	addresses  = "ipaddresses"

	// usedCountLag is how far the tools let usedCount be from a subnet's addresses.
	usedCountLag = 5
)

var (
	// limits are those that the tools try in turn.
	limits        = []int{100_000, 50_000, 25_000, 10_000, 5000, 1000, 500, 100}
	limitRefusals = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
)

// listing is a list as read with the highest accepted limit.
type listing struct {
	reply
	route   lumics.Collection
	limit   int
	records []record.Value
}

// whole reads one kind. Its addresses are those of the fullest subnet.
func (s *survey) whole(ctx context.Context, kind string) listing {
	l := listing{route: lumics.Records(s.company, devices)}
	for _, l.limit = range limits {
		if l.records, l.reply = s.list(ctx, l.route.List(l.limit)); !slices.Contains(limitRefusals, l.status) {
			break
		}
	}
	switch kind {
	case devices:
		return l
	case addresses:
		subnet, r := s.fullestSubnet(ctx)
		if !subnet.Exists() {
			return listing{reply: r}
		}
		l.route = lumics.Addresses(s.company, idOf(subnet))
	default:
		l.route = lumics.Records(s.company, kind)
	}
	l.records, l.reply = s.list(ctx, l.route.List(l.limit))
	return l
}

func (s *survey) fullestSubnet(ctx context.Context) (fullest record.Value, _ reply) {
	l := s.whole(ctx, subnets)
	for _, subnet := range l.records {
		if !fullest.Exists() || subnet.Get("usedCount").Int() > fullest.Get("usedCount").Int() {
			fullest = subnet
		}
	}
	return fullest, l.reply
}

func (s *survey) longest(ctx context.Context) listing {
	longest := s.whole(ctx, devices)
	for _, kind := range []string{collectors, subnets, groups, addresses} {
		if l := s.whole(ctx, kind); len(l.records) > len(longest.records) {
			longest = l
		}
	}
	return longest
}

func (s *survey) highLimit(ctx context.Context) Finding {
	l := s.whole(ctx, devices)
	switch {
	case slices.Contains(limitRefusals, l.status):
		return Unsettled.because("every limit down to %d was refused: %s", l.limit, l.outcome())
	case l.failed():
		return unread("the devices", l.reply)
	case l.limit < limits[0]:
		return Differs.because("limit %d was refused and %d accepted", limits[slices.Index(limits, l.limit)-1], l.limit)
	}
	return Holds.because("limit %d was accepted; devices listed: %d", l.limit, len(l.records))
}

// ceiling needs a witness, as lists have no total: a device that the
// summaries name and that can be read, but that the list lacks.
func (s *survey) ceiling(ctx context.Context) Finding {
	l, longest := s.whole(ctx, devices), len(s.longest(ctx).records)
	switch {
	case l.failed():
		return unread("the devices", l.reply)
	case longest >= l.limit:
		return Learned.because("none below the accepted limit of %d", l.limit)
	case longest == 0:
		return Unsettled.because("every list is empty")
	}
	listed := idsOf(l.records)
	summarized, _ := s.summarized(ctx, nil)
	at := slices.IndexFunc(summarized, func(item record.Value) bool { return !listed[idOf(item)] })
	if at >= 0 && len(l.records) > 0 {
		if id := idOf(summarized[at]); id != "" && idOf(s.get(ctx, l.route.Get(id)).body) == id {
			return Learned.because("devices are cut at %d: one that exists was left out; the longest list has %d", len(l.records), longest)
		}
	}
	return Unsettled.because("no list was shown to be cut; the longest has %d, too few to rule out a higher ceiling", longest)
}

func (s *survey) defaultLimit(ctx context.Context) Finding {
	l := s.longest(ctx)
	if len(l.records) == 0 {
		return Unsettled.because("no list gave any records")
	}
	bare, r := s.list(ctx, l.route.ListWith(nil))
	switch {
	case r.failed():
		return unread("a list with no limit", r)
	case len(bare) < len(l.records):
		return Learned.because("%d records with no limit, and %d with one", len(bare), len(l.records))
	}
	return Unsettled.because("none below %d, the longest list, which is too few to rule out a higher one", len(bare))
}

func limitHonoured(kind string) try {
	return func(s *survey, ctx context.Context) Finding {
		l := s.whole(ctx, kind)
		if l.failed() {
			return unread("the list", l.reply)
		}
		if len(l.records) < 2 {
			return Unsettled.because("fewer than 2 records")
		}
		one, r := s.list(ctx, l.route.List(1))
		if r.failed() {
			return unread("the list with limit 1", r)
		}
		return holdsIf(len(one) == 1).because("limit 1 gave %d of %d", len(one), len(l.records))
	}
}

// noPaging compares sets, since lists have no promised order.
func (s *survey) noPaging(ctx context.Context) Finding {
	l := s.longest(ctx)
	if len(l.records) == 0 {
		return Unsettled.because("no list gave any records")
	}
	paged, r := s.list(ctx, l.route.ListWith(url.Values{"limit": {strconv.Itoa(l.limit)}, "skip": {"1"}, "offset": {"1"}, "page": {"2"}}))
	switch {
	case r.failed():
		return unread("a list with skip, offset and page", r)
	case maps.Equal(idsOf(paged), idsOf(l.records)):
		return Holds.because("skip, offset and page gave the same %d records", len(paged))
	}
	return Differs.because("skip, offset and page gave a different set: %d records against %d", len(paged), len(l.records))
}

func (s *survey) usedCount(ctx context.Context) Finding {
	l := s.whole(ctx, addresses)
	if l.failed() {
		return unread("the addresses", l.reply)
	}
	subnet, _ := s.fullestSubnet(ctx)
	counted := int(subnet.Get("usedCount").Int())
	if counted <= usedCountLag {
		return Unsettled.because("no subnet counts more than %d addresses", usedCountLag)
	}
	used := count(l.records, func(address record.Value) bool { return address.Get("state").Str == "used" })
	near := func(n int) bool { return max(n-counted, counted-n) <= usedCountLag }
	verdict := holdsIf(near(len(l.records)) || near(used))
	if verdict == Differs && len(l.records) == l.limit {
		verdict = Unsettled // Our own limit cut the list.
	}
	return verdict.because("the fullest subnet counts %d and lists %d, of which %d are used", counted, len(l.records), used)
}

func idKeys(kind string) try {
	return func(s *survey, ctx context.Context) Finding {
		l := s.whole(ctx, kind)
		if l.failed() {
			return unread("the list", l.reply)
		}
		if len(l.records) == 0 {
			return Unsettled.because("no records")
		}
		if idOf(l.records[0]) == "" {
			return Differs.because("a listed record has neither id nor _id")
		}
		r := s.get(ctx, l.route.Get(idOf(l.records[0])))
		if r.failed() {
			return unread("a listed record", r)
		}
		listed, single, verdict := idKey(l.records[0]), idKey(r.body), Learned
		if kind == groups || idOf(r.body) == "" {
			verdict = holdsIf(listed == "id" && single == "_id")
		}
		return verdict.because("%s in the list, %s in a single read", listed, single)
	}
}

func idKey(r record.Value) string {
	switch plain, underscored := r.Get("id").Exists(), r.Get("_id").Exists(); {
	case plain && underscored:
		return "both"
	case plain:
		return "id"
	case underscored:
		return "_id"
	}
	return "neither"
}
