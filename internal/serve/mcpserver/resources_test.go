package mcpserver_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/docs"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func expectRPCError(t *testing.T, err error, code int64, phrase string) {
	t.Helper()
	if failure, ok := errors.AsType[*jsonrpc.Error](err); !ok || failure.Code != code || !strings.Contains(failure.Message, phrase) {
		t.Errorf("got %v, want code %d and %q", err, code, phrase)
	}
}

func resourceText(t *testing.T, f *servertest.Fixture, uri string) string {
	t.Helper()
	result, err := f.Session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		t.Fatalf("%s: %v", uri, err)
	}
	return result.Contents[0].Text
}

func expectUnreadable(t *testing.T, f *servertest.Fixture, uri string, code int64, phrase string) {
	t.Helper()
	_, err := f.Session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	expectRPCError(t, err, code, phrase)
}

func TestEveryManualPageIsAResourceWithItsDigest(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	var listed []string
	for resource, err := range f.Session.Resources(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		name, isPage := strings.CutPrefix(resource.URI, "lumics://manual/")
		if !isPage {
			continue
		}
		listed = append(listed, name)
		text := resourceText(t, f, resource.URI)
		page, _ := docs.Pages.ReadFile(name)
		if text != string(page) || resource.Size != int64(len(page)) || resource.Meta["digest"] != fmt.Sprintf("sha256:%x", sha256.Sum256(page)) {
			t.Errorf("%+v does not match its page", resource)
		}
		if !strings.HasPrefix(text, "# "+resource.Title+"\n") || resource.Description == "" {
			t.Errorf("%s has the title %q and the description %q", name, resource.Title, resource.Description)
		}
	}
	if want, _ := fs.Glob(docs.Pages, "*.md"); len(want) == 0 || !slices.Equal(listed, want) {
		t.Errorf("listed %v, want %v", listed, want)
	}
	expectUnreadable(t, f, "lumics://manual/absent.md", jsonrpc.CodeInvalidParams, "not found")
}

func TestTemplatesReadRecordsUnderThePin(t *testing.T) {
	t.Parallel()
	for _, era := range []string{servertest.Modern, servertest.Legacy} {
		f := servertest.Start(t, servertest.Options{Protocol: era})
		p := f.Tenant.Planted()
		odd := f.Tenant.Put("devices", servertest.Args{"name": `rack 4/"top" 100%`})
		for uri, id := range map[string]string{
			"devices/" + p.HighCPU.ID: p.HighCPU.ID, "devices/" + p.HighCPU.Name: p.HighCPU.ID, "devices/10.3.0.12": p.HighCPU.ID, "devices/rack%204%2F%22top%22%20100%25": odd,
			"subnets/" + p.NearlyFull.Name: p.NearlyFull.ID, "subnets/" + url.PathEscape(p.NearlyFull.Name): p.NearlyFull.ID,
		} {
			servertest.Contains(t, resourceText(t, f, "lumics://"+uri), `"id":"`+id+`"`)
		}
		expectUnreadable(t, f, "lumics://devices/"+p.SameName[0].Name, jsonrpc.CodeInvalidParams, "ambiguous")
		for path, kind := range map[string]string{"devices": "devices", "subnets": "ipsubnets"} {
			expectUnreadable(t, f, fmt.Sprintf("lumics://%s/%s", path, f.Tenant.OtherRecords(kind)[0]["id"]), jsonrpc.CodeInvalidParams, "not_found")
		}
		if slices.ContainsFunc(f.Tenant.Requests(), func(r demo.Request) bool { return strings.Contains(r.Path, demo.OtherCompanyID) }) {
			t.Error("a request named the other company")
		}
	}
}

func TestAFailureOfLumicsIsNotAMissingResource(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Path: "/devices", Status: 500})
	expectUnreadable(t, f, "lumics://devices/fra-fw-01", jsonrpc.CodeInternalError, "server_error")
}

func TestTemplatesFollowTheToolsets(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{{"devices", "device", "lumics://subnets/10.3.0.0/24"}, {"ipam", "subnet", "lumics://devices/fra-fw-01"}} {
		f := servertest.Start(t, servertest.Options{Settings: config.Values{"TOOLSETS": c[0]}})
		listed, err := f.Session.ListResourceTemplates(t.Context(), nil)
		if err != nil || len(listed.ResourceTemplates) != 2 || !slices.ContainsFunc(listed.ResourceTemplates, func(t *mcp.ResourceTemplate) bool { return t.Name == c[1] }) {
			t.Errorf("%s lists %+v (%v), want only %s and file", c[0], listed, err, c[1])
		}
		expectUnreadable(t, f, c[2], jsonrpc.CodeInvalidParams, "not found")
		if sent := f.Tenant.Requests(); len(sent) > 0 {
			t.Errorf("sent %v", sent)
		}
	}
}
