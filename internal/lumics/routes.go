package lumics

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// path is a route's segments, unescaped.
type path []string

func (p path) with(segments ...string) path { return slices.Concat(p, segments) }

// check refuses what a server or proxy could read as more or less than one segment.
func (p path) check() error {
	for _, segment := range p {
		if segment == "" || segment == "." || segment == ".." || strings.ContainsAny(segment, `/\`) {
			return fault.Invalid("%q cannot be an id, a module or a type: give a plain name, without slashes.", segment)
		}
	}
	return nil
}

func (p path) String() string {
	var escaped strings.Builder
	for _, segment := range p {
		// The batch route separates its ids by bare commas.
		escaped.WriteString("/" + strings.ReplaceAll(url.PathEscape(segment), "%2C", ","))
	}
	return escaped.String()
}

// Request is one call of the API. Only this file's functions make one.
type Request struct {
	// sink takes the reply, record by record, if it is set.
	sink          *Sink
	method        string
	path          path
	trailingSlash bool
	query         url.Values
	body          record.Record
	// verbatim marks a reply whose tokens must not be redacted.
	verbatim bool
	// pacer is set by Do, and so never for a sign-in, which calls may wait for. downloaded then counts the reply's bytes.
	pacer      *pace.Pacer
	downloaded *int64
}

// Verbatim asks for the reply with the tokens in it, which must then be neither shown nor stored.
func (r Request) Verbatim() Request {
	r.verbatim = true
	return r
}

func get(p path, query url.Values) Request {
	return Request{method: http.MethodGet, path: p, query: query}
}

func (r Request) writes() bool { return r.method != http.MethodGet }

// Target is the request's path and query below the base URL.
func (r Request) Target() string {
	target := r.path.String()
	if r.trailingSlash {
		target += "/"
	}
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	return target
}

// String names the request in a message, without its company or query.
func (r Request) String() string {
	shown := r.path
	if len(shown) > 2 && shown[0] == "companies" {
		shown = shown[2:]
	}
	return r.method + " " + words.Clip(shown.String(), 120)
}

// Collection is the route of one kind of record in one company.
type Collection struct {
	path path
	// Limited is whether its list takes a limit. The others are documented with a trailing slash.
	Limited bool
}

func company(id string) path { return path{"companies", id} }

// Records is the route of devices, collectors, ipsubnets or ipgroups.
func Records(companyID, kind string) Collection {
	return Collection{path: company(companyID).with(kind), Limited: true}
}

// GroupRecords is the route of the devices or collectors of all an admin group's companies.
func GroupRecords(groupID, kind string) Collection {
	return Collection{path: path{"admingroups", groupID, kind}, Limited: true}
}

// Addresses is the route of a subnet's addresses, which says ipsubnet in the singular.
func Addresses(companyID, subnetID string) Collection {
	return Collection{path: company(companyID).with("ipsubnet", subnetID, "ipaddresses"), Limited: true}
}

// Components is the route of a company's components of one plural type.
func Components(companyID, componentType string) Collection {
	return Collection{path: company(companyID).with("component", componentType)}
}

func ComponentTypes(companyID string) Collection {
	return Collection{path: company(companyID).with("componenttypes")}
}

// Path is what the Target of each of the collection's requests starts with.
func (c Collection) Path() string { return c.path.String() }

// List asks for up to limit records, where the route takes a limit.
func (c Collection) List(limit int) Request {
	if !c.Limited {
		return Request{method: http.MethodGet, path: c.path, trailingSlash: true}
	}
	return get(c.path, url.Values{"limit": {strconv.Itoa(limit)}})
}

func (c Collection) Get(id string) Request { return get(c.path.with(id), nil) }

func (c Collection) Create(body record.Record) Request {
	return Request{method: http.MethodPost, path: c.path, body: body}
}

func (c Collection) Update(id string, body record.Record) Request {
	return Request{method: http.MethodPatch, path: c.path.with(id), body: body}
}

// Delete removes one record. The body may be the zero Record.
func (c Collection) Delete(id string, body record.Record) Request {
	return Request{method: http.MethodDelete, path: c.path.with(id), body: body}
}

func (c Collection) UpdateBatch(ids []string, body record.Record) Request {
	return Request{method: http.MethodPatch, path: c.path.with(strings.Join(ids, ","), "batch"), body: body}
}

// DiscoveryStamp writes a time as the lastDiscovery route takes it.
func DiscoveryStamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// SetLastDiscovery sets when a device's module was last discovered, to a DiscoveryStamp.
func (c Collection) SetLastDiscovery(id, module, stamp string) Request {
	return Request{method: http.MethodPut, path: c.path.with(id, "modules", module, "lastDiscovery"), body: record.Of(record.Set("date", stamp))}
}

// Me reads the signed-in user.
func Me() Request { return get(path{"me"}, nil) }

func mintToken(username, password string, lifetime time.Duration) Request {
	return Request{
		method: http.MethodPost, path: path{"me", "token"}, query: url.Values{"expiresIn": {strconv.Itoa(int(lifetime.Seconds()))}},
		body: record.Of(record.Set("username", username), record.Set("password", password)), verbatim: true,
	}
}

func renewToken(lifetime time.Duration) Request {
	return get(path{"me", "token"}, url.Values{"expiresIn": {strconv.Itoa(int(lifetime.Seconds()))}}).Verbatim()
}

func RevokeTokens() Request {
	return Request{method: http.MethodPost, path: path{"me", "token", "revoke"}}
}

// Definitions reads the component definitions, which belong to no company.
func Definitions() Request { return get(path{"system", "deviceDefinitions", "components"}, nil) }

// DeviceSeries reads a device's series, or one item's when itemID is set.
// The route has no company: the caller must check who owns the device.
func DeviceSeries(deviceID, module, itemID string, query url.Values) Request {
	p := path{"metrics", "devices", deviceID, "modules", module}
	if itemID != "" {
		p = p.with(itemID)
	}
	return get(p, query)
}

// CompanySeries reads a company's series, item by item or summarized over all items.
func CompanySeries(companyID, module string, summarize bool, query url.Values) Request {
	p := path{"metrics", "companies", companyID, "modules", module}
	if summarize {
		p = p.with("summarize")
	}
	return get(p, query)
}

// Summaries reads each item's average and peak over a window.
func Summaries(companyID, module string, query url.Values) Request {
	return get(company(companyID).with("metrics", "summaries", module), query)
}
