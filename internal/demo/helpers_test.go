package demo

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"
)

const (
	home      = "/companies/" + CompanyID
	missingID = "0123456789abcdef01234567"
)

var testNow = time.Date(2026, 7, 15, 12, 2, 0, 0, time.UTC)

// fixture is a tenant at testNow, with a client.
type fixture struct {
	*Tenant
	t      *testing.T
	server *Server
	client *http.Client
	bearer string
}

func start(t *testing.T, opts Options) *fixture {
	t.Helper()
	opts.Now = func() time.Time { return testNow }
	tenant := New(opts)
	server, err := tenant.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return &fixture{tenant, t, server, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, tenant.Token()}
}

func behaving(t *testing.T, b Behaviour) *fixture {
	t.Helper()
	return start(t, Options{Devices: minPlanted, Behaviour: b})
}

type response struct {
	status int
	header http.Header
	body   []byte
}

func (r response) object() object { return decode(r.body) }

func (r response) isHTML() bool { return strings.HasPrefix(r.header.Get("Content-Type"), "text/html") }

// try sends JSON. The pairs of names and values override its headers.
func (f *fixture) try(method, path string, body []byte, header ...string) (response, error) {
	req, err := http.NewRequestWithContext(f.t.Context(), method, f.server.URL+path, bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	header = append([]string{"Authorization", "Bearer " + f.bearer, "Accept", "application/json", "Content-Type", "application/json"}, header...)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	res, err := f.client.Do(req)
	if err != nil {
		return response{}, err
	}
	defer func() { _ = res.Body.Close() }()
	got, err := io.ReadAll(res.Body)
	return response{res.StatusCode, res.Header, got}, err
}

// expect fails the test unless the reply has the status and the demo header.
func (f *fixture) expect(status int, method, path string, fields object, header ...string) response {
	f.t.Helper()
	var body []byte
	if fields != nil {
		body = encode(fields)
	}
	res, err := f.try(method, path, body, header...)
	if err != nil || res.status != status || res.header.Get(Header) != "true" {
		f.t.Fatalf("%s %s: status %d, error %v, body %.200s; want %d", method, path, res.status, err, res.body, status)
	}
	return res
}

func (f *fixture) get(path string) object {
	f.t.Helper()
	return f.expect(200, "GET", path, nil).object()
}

func (f *fixture) list(path string) []object {
	f.t.Helper()
	var list []object
	if err := json.Unmarshal(f.expect(200, "GET", path, nil).body, &list); err != nil || list == nil {
		f.t.Fatalf("GET %s is not an array: %v", path, err)
	}
	return list
}

// idOf returns the id of the one record whose field has a value.
func (f *fixture) idOf(kind, field, value string) string {
	f.t.Helper()
	found := having(f.Records(kind), field, value)
	if len(found) != 1 {
		f.t.Fatalf("%d %s have %s %s, want 1", len(found), kind, field, value)
	}
	return text(found[0], "id")
}

func having(records []object, field string, value any) []object {
	var found []object
	for _, r := range records {
		if r[field] == value {
			found = append(found, r)
		}
	}
	return found
}

// dig follows a dotted path, and returns nil where it ends.
func dig(v any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := v.(object)
		v = fields[key]
	}
	return v
}

func objects(v any) []object {
	items, _ := v.([]any)
	list := make([]object, len(items))
	for i, item := range items {
		list[i], _ = item.(object)
	}
	return list
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func between[N int | float64](t *testing.T, what string, got, low, high N) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s = %v, want %v to %v", what, got, low, high)
	}
}
