package tools_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// cameras is a tenant whose subnet of cameras has three free addresses, 10.2.112.60 to 62.
type cameras struct {
	*demo.Tenant
	t        *testing.T
	settings config.Values
	ahead    atomic.Int64
	// scanned and unscanned are other subnets, with and without a usedCount.
	own, scanned, unscanned string
}

func newCameras(t *testing.T) *cameras {
	c, clock := &cameras{t: t}, servertest.ClockFrom(servertest.UsualStart())
	c.Tenant = demo.New(demo.Options{Record: true, Now: func() time.Time { return clock().Add(time.Duration(c.ahead.Load())) }})
	c.settings = config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, c.Tenant), "TOKEN": c.Token()}
	c.own, c.unscanned = c.Planted().NearlyFull.ID, c.Planted().Unscanned.ID
	c.scanned = c.Put("ipsubnets", object{"network": "198.51.100.0", "cidr": 24, "usedCount": 0})
	return c
}

// syncAgo syncs, and moves the clock on.
func (c *cameras) syncAgo(ago time.Duration) {
	cfg, err := config.Parse(c.settings)
	if err != nil {
		c.t.Fatal(err)
	}
	app, err := cli.Open(cfg, &servertest.Buffer{}, c.Now)
	if err != nil {
		c.t.Fatal(err)
	}
	defer app.Close()
	company, err := app.Env().Estate.Company(c.t.Context(), "")
	if err == nil {
		_, err = company.Sync(c.t.Context(), nil)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	c.ahead.Add(int64(ago))
	c.ResetRequests()
}

func (c *cameras) file(subnet, address string) string {
	return c.Put("ipaddresses", object{"ipSubnet": subnet, "ipAddress": address, "state": "used"})
}

func (c *cameras) server() *servertest.Fixture {
	return servertest.Start(c.t, servertest.Options{Tenant: c.Tenant, Settings: c.settings})
}

// expectFree asks a new server, and wants these last octets.
func (c *cameras) expectFree(octets string) gjson.Result {
	c.t.Helper()
	result := c.server().JSON("find_free_ips", object{"ipSubnetId": "10.2.112.0/26", "count": 3})
	expectListed(c.t, result, "data.addresses.#.ipAddress", "10.2.112."+strings.ReplaceAll(octets, " ", " 10.2.112."))
	return result
}

func TestFreeIPsAfterASyncTakeFiveRequests(t *testing.T) {
	t.Parallel()
	c := newCameras(t)
	c.syncAgo(10 * time.Minute)
	result := c.expectFree("60 61 62")
	var read []string
	for _, request := range c.Requests() {
		read = append(read, request.Path)
	}
	if len(read) != 5 {
		t.Errorf("%d requests: %q", len(read), read)
	}
	servertest.Contains(t, strings.Join(read, " "), c.own+"/ipaddresses", "/devices", "/collectors")
	servertest.HasPaths(t, result, paths{"complete": "false"})
	servertest.Contains(t, result.Get("notes").Raw, "other subnets, this rests on the local copy", "by mistake since")
}

func TestFreeIPsSkipWhatWasTakenSinceTheSync(t *testing.T) {
	t.Parallel()
	const taken = "10.2.112.60"
	for name, take := range map[string]func(*cameras){
		"in its subnet":            func(c *cameras) { c.file(c.own, taken) },
		"by a device":              func(c *cameras) { c.Put("devices", object{"name": "new", "ipAddress": taken}) },
		"by a collector":           func(c *cameras) { c.Put("collectors", object{"name": "new", "ipAddress": taken}) },
		"by a nested subnet":       func(c *cameras) { c.Put("ipsubnets", object{"network": taken, "cidr": 32}) },
		"in a subnet around it":    func(c *cameras) { c.file(c.Put("ipsubnets", object{"network": "10.2.112.0", "cidr": 23}), taken) },
		"in a new subnet":          func(c *cameras) { c.file(c.Put("ipsubnets", object{"network": "203.0.113.0", "cidr": 24}), taken) },
		"where the count shows it": func(c *cameras) { c.file(c.scanned, taken) },
		"after a look too old": func(c *cameras) {
			c.file(c.unscanned, taken)
			c.ahead.Add(int64(time.Hour))
		},
		"with the clock set back": func(c *cameras) {
			c.file(c.unscanned, taken)
			c.ahead.Add(int64(-time.Hour))
		},
		"and left out of a reply": func(c *cameras) {
			c.file(c.own, taken)
			c.Inject(demo.Fault{Path: c.own + "/ipaddresses$", Times: 1, Shorten: func(length int) int { return length - 1 }})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCameras(t)
			c.syncAgo(10 * time.Minute)
			take(c)
			c.expectFree("61 62")
		})
	}
}

func TestAMisfiledAddressInTheCopyIsReadAgain(t *testing.T) {
	t.Parallel()
	c := newCameras(t)
	stray := c.file(c.unscanned, "10.2.112.61")
	c.syncAgo(10 * time.Minute)
	c.expectFree("60 62")
	c.Inject(demo.Fault{Path: c.unscanned + "/ipaddresses$", Status: 403, Times: 1})
	servertest.Contains(t, c.expectFree("60 62").Raw, "other subnets were not read")
	c.Remove("ipaddresses", stray)
	c.expectFree("60 61 62")
}

func TestAllocatingTakesNothingFromTheCopy(t *testing.T) {
	t.Parallel()
	c := newCameras(t)
	c.syncAgo(10 * time.Minute)
	c.file(c.unscanned, "10.2.112.60")
	// The one case that the copy hides, which is why such an answer is incomplete.
	servertest.HasPaths(t, c.expectFree("60 61 62"), paths{"complete": "false"})
	f := c.server()
	f.JSON("allocate_ips", object{"ipSubnetId": c.own})
	if writes := f.Writes(); len(writes) != 1 || !strings.Contains(string(writes[0].Body), "10.2.112.61") {
		t.Errorf("wrote %s", writes)
	}
}

func TestTheCopyDoesNotStandInForAListThatMustBeLive(t *testing.T) {
	t.Parallel()
	for _, list := range []string{"devices", "collectors", "ipsubnets", "ipaddresses"} {
		c := newCameras(t)
		c.syncAgo(time.Minute)
		c.Inject(demo.Fault{Path: "/" + list + "$", Status: 500})
		c.server().Fails("find_free_ips", object{"ipSubnetId": c.own}, fault.ServerError)
	}
}
