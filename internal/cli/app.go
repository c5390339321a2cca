package cli

import (
	"io"
	"log/slog"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/server"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
	"github.com/lumics-mcp/lumics-mcp/internal/version"
)

type globalFlags struct{ demo bool }

func (f *globalFlags) register(root *cobra.Command) {
	root.PersistentFlags().BoolVar(&f.demo, "demo", false, "use the built-in simulated tenant instead of Lumics")
}

// settings reads the settings, with a command's own on top.
func (f globalFlags) settings(own config.Values) (config.Config, error) {
	flags := config.Values{}
	if f.demo {
		flags["DEMO"] = "on"
	}
	return config.Parse(own, flags, config.FromEnvironment(os.Getenv))
}

// App is the parts of a running server.
type App struct {
	env   tools.Env
	log   *slog.Logger
	close func()
}

// Open wires the parts together for cfg. Logs go to stderr.
func Open(cfg config.Config, stderr io.Writer) (*App, error) {
	a := &App{log: slog.New(slog.NewTextHandler(redactingWriter{stderr, cfg.Token}, &slog.HandlerOptions{Level: cfg.LogLevel})), close: func() {}}
	source := credential.Fixed{Value: cfg.Token, Origin: "LUMICS_TOKEN", Remedy: "Set LUMICS_TOKEN to a new token in this server's entry in your MCP client, and restart the client."}
	if cfg.Demo {
		tenant := demo.New(demo.Options{})
		listening, err := tenant.Listen("")
		if err != nil {
			return a, err
		}
		a.close = func() { _ = listening.Close() }
		cfg.BaseURL, cfg.CompanyID, cfg.Proxy, cfg.CAFile = listening.URL, "", nil, ""
		source = credential.Fixed{Value: tenant.Token(), Origin: "demo", Remedy: "Restart the demo."}
	}
	endpoint, err := lumics.NewEndpoint(cfg, version.String(), a.log)
	if err != nil {
		return a, err
	}
	records := estate.New(cfg, endpoint, source, estate.NewCache(estate.CacheBytes))
	a.env = tools.Env{Config: cfg, Estate: records, Changes: change.Pipeline{Estate: records}}
	return a, nil
}

// Server returns an MCP server for the app.
func (a *App) Server() *mcp.Server { return server.New(a.env, a.log) }

// Close stops the demo tenant, if there is one.
func (a *App) Close() { a.close() }

// redactingWriter is the last guard between a secret and the log.
type redactingWriter struct {
	out    io.Writer
	secret string
}

func (w redactingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.out, credential.Redact(string(line), w.secret))
	return len(line), err
}

func serve(cmd *cobra.Command, flags globalFlags) error {
	cfg, err := flags.settings(nil)
	if err != nil {
		return err
	}
	a, err := Open(cfg, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer a.Close()
	a.log.Info("serving on stdio", "version", version.String(), "mode", tools.Mode(cfg), "tools", len(tools.Listed(cfg)), "demo", cfg.Demo)
	return server.ServeStdio(cmd.Context(), a.Server(), cmd.InOrStdin(), cmd.OutOrStdout())
}
