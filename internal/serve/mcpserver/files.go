package mcpserver

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// firstWithLinks is the protocol revision that added resource links. An older client rejects a result that has one.
const firstWithLinks = "2025-06-18"

func linkTo(file files.Saved) *mcp.ResourceLink {
	return &mcp.ResourceLink{URI: tools.FileURIBase + file.ID, Name: file.Name, MIMEType: file.MediaType, Size: &file.Size}
}

func (s service) addFiles(server *mcp.Server) {
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "file", URITemplate: tools.FileURIBase + "{id}", Description: "An export or a report, by the link in its result."}, s.readFile)
}

func (s service) readFile(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	file, content, err := s.env.Outbox.Load(strings.TrimPrefix(request.Params.URI, tools.FileURIBase))
	if err != nil {
		return nil, readError(s.invoker.Fail(err))
	}
	contents := &mcp.ResourceContents{URI: request.Params.URI, MIMEType: file.MediaType, Blob: content}
	if !strings.HasSuffix(file.Name, ".xlsx") {
		contents.Text, contents.Blob = string(content), nil
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
}
