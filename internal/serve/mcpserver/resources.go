package mcpserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/docs"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// recordTemplates read a record through its tool, and so under the same pin and toolsets.
var recordTemplates = []struct{ name, base, variable, tool, argument, description string }{
	{"device", "lumics://devices/", "{device}", "get_device", "deviceId", "One device's record, by name, IP address or id."},
	{"subnet", "lumics://subnets/", "{+subnet}", "get_ipsubnet", "ipSubnetId", "One subnet's record, by CIDR or id."},
}

// manual is shared by all callers' servers.
var manual = sync.OnceValue(func() map[*mcp.Resource]string {
	texts := map[*mcp.Resource]string{}
	pages, _ := docs.Pages.ReadDir(".") // They are compiled in.
	for _, page := range pages {
		content, _ := docs.Pages.ReadFile(page.Name())
		text := string(content)
		title, body, _ := strings.Cut(text, "\n\n")
		opening, _, _ := strings.Cut(body, "\n\n")
		texts[&mcp.Resource{
			URI: "lumics://manual/" + page.Name(), Name: page.Name(), Title: strings.TrimPrefix(title, "# "), MIMEType: "text/markdown",
			Description: words.Clip(strings.Join(strings.Fields(opening), " "), 240),
			Meta:        mcp.Meta{"digest": fmt.Sprintf("sha256:%x", sha256.Sum256(content))},
		}] = text
	}
	return texts
})

func (s service) addResources(server *mcp.Server) {
	for page, text := range manual() {
		addText(server, *page, text)
	}
	if _, listed := s.listed("analyze_metric"); listed {
		addText(server, mcp.Resource{URI: chart.ViewURI, Name: "chart", Title: "Interactive chart", MIMEType: chart.ViewMIME}, chart.ViewHTML)
	}
	s.addFiles(server)
	for _, template := range recordTemplates {
		if tool, listed := s.listed(template.tool); listed {
			server.AddResourceTemplate(&mcp.ResourceTemplate{Name: template.name, URITemplate: template.base + template.variable, Description: template.description, MIMEType: "text/plain"},
				s.readRecord(tool, template.base, template.argument))
		}
	}
}

func (s service) listed(name string) (tools.Tool, bool) {
	tool, known := tools.Named(name)
	return tool, known && tool.HiddenBy(s.env.Config) == ""
}

func addText(server *mcp.Server, resource mcp.Resource, text string) {
	resource.Size = int64(len(text))
	server.AddResource(&resource, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: resource.URI, MIMEType: resource.MIMEType, Text: text}}}, nil
	})
}

func (s service) readRecord(tool tools.Tool, base, argument string) mcp.ResourceHandler {
	return func(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		uri := request.Params.URI
		reference, err := url.PathUnescape(strings.TrimPrefix(uri, base))
		if err != nil {
			return nil, mcp.ResourceNotFoundError(uri)
		}
		arguments := record.Of(record.Set(argument, reference)).String()
		reply := s.invoker.Invoke(ctx, tools.Call{Tool: tool, Arguments: []byte(arguments)})
		if reply.Failure != "" {
			return nil, readError(reply)
		}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: "text/plain", Text: reply.Text}}}, nil
	}
}

// readError turns a tool's failure into a read's. Clients take invalid params
// to mean that there is no such resource, which a failure of Lumics does not show.
func readError(reply tools.Reply) error {
	switch reply.Failure {
	case fault.InvalidInput, fault.NotFound, fault.Ambiguous, fault.NotPermitted:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: reply.Text}
	default:
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: reply.Text}
	}
}
