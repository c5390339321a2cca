package servertest

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Secret is a shared secret for the HTTP transport.
const Secret = "a-shared-secret-of-32-characters"

// Dial says how a client reaches a server over HTTP.
type Dial struct {
	// Quiet opens no stream besides those of calls, so that a server which closes such streams does not end the session.
	Quiet bool
	// URL ends in /mcp, or in /sse for the legacy transport.
	URL string
	// Bearer is Secret unless it is set.
	Bearer, LumicsToken string
	Protocol            string
	Client              *mcp.ClientOptions
}

// Header is what the client sends with each request.
func (d Dial) Header() http.Header {
	header := http.Header{"Authorization": {"Bearer " + cmp.Or(d.Bearer, Secret)}}
	if d.LumicsToken != "" {
		header.Set("X-Lumics-Token", d.LumicsToken)
	}
	return header
}

type withHeader struct {
	header http.Header
	next   http.RoundTripper
}

func (w withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, w.header)
	return w.next.RoundTrip(r)
}

// Connect joins a client with connections of its own, which ends with the test. The fixture has no Tenant or Log.
func (d Dial) Connect(t testing.TB) *Fixture {
	t.Helper()
	connections := &http.Transport{}
	client := &http.Client{Transport: withHeader{d.Header(), connections}}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: d.URL, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: d.Quiet}
	if strings.HasSuffix(d.URL, "/sse") {
		transport = &mcp.SSEClientTransport{Endpoint: d.URL, HTTPClient: client}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, d.Client).
		Connect(context.WithoutCancel(t.Context()), transport, &mcp.ClientSessionOptions{ProtocolVersion: cmp.Or(d.Protocol, Modern)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = session.Close()
		connections.CloseIdleConnections()
	})
	return &Fixture{Session: session, t: t}
}
