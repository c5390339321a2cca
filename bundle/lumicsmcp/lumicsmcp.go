// Package lumicsmcp puts the Lumics MCP server inside another program, with its gates, approvals and journal.
package lumicsmcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/httpserver"
)

// Options configures a Service.
type Options struct {
	// Settings are those of docs/settings.md, such as "LUMICS_TOKEN". The process's own LUMICS_ variables are not read.
	// With no credential among them, the profile that `lumics-mcp setup` saved is used.
	Settings map[string]string
	// Log receives the log. Nil discards it.
	Log io.Writer
}

// Service is one configured connection to Lumics. It is safe for concurrent use.
type Service struct{ app *cli.App }

// Open checks the settings and sends nothing. Until Close, the service runs jobs and ends maintenance windows, if it may write.
func Open(options Options) (*Service, error) {
	values := config.Values{}
	for name, value := range options.Settings {
		short := strings.TrimPrefix(name, config.Prefix)
		// A misspelt gate must not be left open in silence.
		if !slices.ContainsFunc(config.Settings, func(s config.Setting) bool { return s.Name == short }) {
			return nil, fmt.Errorf("there is no setting %q: see docs/settings.md", name)
		}
		values[short] = value
	}
	if options.Log == nil {
		options.Log = io.Discard
	}
	cli.GatherFolders(context.Background(), options.Log)
	cfg, err := config.Load(values)
	if err != nil {
		return nil, err
	}
	app, err := cli.Open(cfg, options.Log, time.Now)
	if err != nil {
		return nil, err
	}
	app.KeepTending()
	app.KeepReading()
	return &Service{app}, nil
}

// Server returns a new MCP server for one trusted caller, to run on any transport. It checks nobody's identity,
// and its tools read and write the files folder of this machine.
func (s *Service) Server() *mcp.Server { return s.app.Server() }

// Handler returns what `lumics-mcp serve` answers HTTP with: /mcp, /sse and /healthz, behind the checks of
// docs/http.md. It needs LUMICS_HTTP_AUTH_TOKEN or OAuth. When ctx ends, it finishes its calls and takes no more.
func (s *Service) Handler(ctx context.Context) (http.Handler, error) {
	server, err := s.app.HTTPServer(ctx, httpserver.DefaultLimits)
	if err != nil {
		return nil, err
	}
	return server.Handler(ctx), nil
}

// Close interrupts running jobs, which can be resumed later, and closes the journal.
func (s *Service) Close() { s.app.Close() }
