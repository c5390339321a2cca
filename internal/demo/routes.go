package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// call is one request on its way through a handler.
type call struct {
	method  string
	query   url.Values
	header  http.Header
	body    []byte
	user    user
	params  map[string]string // the route's {placeholders}
	fields  object            // the JSON body; empty if there is none
	company *company          // set on routes with {company}
}

func (c *call) number(name string, fallback int64) (int64, error) {
	if !c.query.Has(name) {
		return fallback, nil
	}
	n, err := strconv.ParseInt(c.query.Get(name), 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s must be a whole number", name)
	}
	return n, nil
}

func (c *call) flag(name string) bool { return c.query.Get(name) == "true" }

// require reports the first of the named fields that the body lacks.
func (c *call) require(names ...string) error {
	for _, name := range names {
		if value := c.fields[name]; value == nil || value == "" {
			return fmt.Errorf("%s is required", name)
		}
	}
	return nil
}

// access is who may use a route.
type access int

const (
	anyone access = iota
	signedIn
	writers
	creators
)

func (a access) allows(role Role) bool {
	switch a {
	case creators:
		return role == RoleAdmin
	case writers:
		return role != RoleViewer
	default:
		return true
	}
}

type route struct {
	method, pattern string
	access          access
	handle          func(*Tenant, *call) reply
}

const (
	inCompany = "/companies/{company}"
	inSubnet  = inCompany + "/ipsubnet/{subnet}" // singular, unlike the subnet's own routes
)

var routes = []route{
	{"GET", "/me", signedIn, (*Tenant).me},
	{"POST", "/me/token", anyone, (*Tenant).signIn},
	{"GET", "/me/token", signedIn, (*Tenant).renew},
	{"POST", "/me/token/revoke", signedIn, (*Tenant).revoke},

	{"GET", inCompany + "/devices", signedIn, devices.list},
	{"POST", inCompany + "/devices", creators, (*Tenant).createDevice},
	{"GET", inCompany + "/devices/{id}", signedIn, devices.read},
	{"PATCH", inCompany + "/devices/{id}", writers, (*Tenant).updateDevice},
	{"DELETE", inCompany + "/devices/{id}", writers, devices.delete},
	{"PATCH", inCompany + "/devices/{ids}/batch", writers, (*Tenant).updateDevices},
	{"PUT", inCompany + "/devices/{id}/modules/{module}/lastDiscovery", writers, (*Tenant).setLastDiscovery},

	{"GET", inCompany + "/collectors", signedIn, collectors.list},
	{"POST", inCompany + "/collectors", creators, (*Tenant).createCollector},
	{"GET", inCompany + "/collectors/{id}", signedIn, collectors.read},
	{"PATCH", inCompany + "/collectors/{id}", writers, collectors.update},
	{"DELETE", inCompany + "/collectors/{id}", writers, (*Tenant).deleteCollector},

	{"GET", "/admingroups/{group}/devices", signedIn, devices.acrossCompanies},
	{"GET", "/admingroups/{group}/collectors", signedIn, collectors.acrossCompanies},

	{"GET", inCompany + "/component/{type}", signedIn, (*Tenant).listComponents},
	{"GET", inCompany + "/component/{type}/{id}", signedIn, (*Tenant).readComponent},
	{"PATCH", inCompany + "/component/{type}/{id}", writers, (*Tenant).updateComponent},
	{"GET", inCompany + "/componenttypes", signedIn, (*Tenant).listComponentTypes},
	{"GET", "/system/deviceDefinitions/components", signedIn, (*Tenant).listDefinitions},

	{"GET", inCompany + "/ipsubnets", signedIn, subnets.list},
	{"POST", inCompany + "/ipsubnets", writers, (*Tenant).createSubnet},
	{"GET", inCompany + "/ipsubnets/{id}", signedIn, subnets.read},
	{"PATCH", inCompany + "/ipsubnets/{id}", writers, (*Tenant).updateSubnet},
	{"DELETE", inCompany + "/ipsubnets/{id}", writers, (*Tenant).deleteSubnet},

	{"GET", inSubnet + "/ipaddresses", signedIn, addresses.list},
	{"POST", inSubnet + "/ipaddresses", writers, (*Tenant).createAddress},
	{"GET", inSubnet + "/ipaddresses/{id}", signedIn, addresses.read},
	{"PATCH", inSubnet + "/ipaddresses/{id}", writers, (*Tenant).updateAddress},
	{"DELETE", inSubnet + "/ipaddresses/{id}", writers, (*Tenant).deleteAddress},

	{"GET", inCompany + "/ipgroups", signedIn, groups.list},
	{"POST", inCompany + "/ipgroups", creators, (*Tenant).createGroup},
	{"GET", inCompany + "/ipgroups/{id}", signedIn, groups.read},
	{"PATCH", inCompany + "/ipgroups/{id}", writers, (*Tenant).updateGroup},
	{"DELETE", inCompany + "/ipgroups/{id}", writers, (*Tenant).deleteGroup},

	{"GET", "/metrics/devices/{id}/modules/{module}", signedIn, (*Tenant).deviceSeries},
	{"GET", "/metrics/devices/{id}/modules/{module}/{item}", signedIn, (*Tenant).deviceSeries},
	{"GET", "/metrics" + inCompany + "/modules/{module}", signedIn, (*Tenant).companySeries},
	{"GET", "/metrics" + inCompany + "/modules/{module}/summarize", signedIn, (*Tenant).summarize},
	{"GET", inCompany + "/metrics/summaries/{module}", signedIn, (*Tenant).summaries},
}

// match stands in for http.ServeMux, whose redirects and 405s Lumics does not send.
func (r route) match(segments []string) (map[string]string, bool) {
	if strings.Count(r.pattern, "/")+1 != len(segments) {
		return nil, false
	}
	params := map[string]string{}
	for i, want := range strings.Split(r.pattern, "/") {
		got, err := url.PathUnescape(segments[i])
		switch {
		case err == nil && got != "" && strings.HasPrefix(want, "{"):
			params[strings.Trim(want, "{}")] = got
		case segments[i] != want:
			return nil, false
		}
	}
	return params, true
}

func (t *Tenant) dispatch(c *call, path string) reply {
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for _, r := range routes {
		if r.method != c.method {
			continue
		}
		if params, ok := r.match(segments); ok {
			c.params = params
			return t.run(r, c)
		}
	}
	return unrouted(c.header)
}

func (t *Tenant) run(r route, c *call) reply {
	if r.access != anyone && c.user.id == "" {
		return unauthorized()
	}
	if !r.access.allows(c.user.role) {
		return forbidden()
	}
	c.fields = object{}
	if len(c.body) > 0 && strings.HasPrefix(c.header.Get("Content-Type"), "application/json") {
		if json.Unmarshal(c.body, &c.fields) != nil || c.fields == nil {
			return failure(http.StatusBadRequest, "The body is not a JSON object")
		}
	}
	if id, ok := c.params["company"]; ok {
		if !isObjectID(id) {
			return failure(http.StatusBadRequest, "Invalid company id")
		}
		c.company = t.companies[id]
		if c.company == nil || !t.sees(c.user, id) {
			if t.opts.Behaviour.ForeignCompanyForbidden || c.method != http.MethodGet {
				return forbidden()
			}
			c.company = newCompany(id)
		}
	}
	if c.method == http.MethodGet {
		t.mu.RLock()
		defer t.mu.RUnlock()
	} else {
		t.mu.Lock()
		defer t.mu.Unlock()
	}
	return r.handle(t, c)
}
