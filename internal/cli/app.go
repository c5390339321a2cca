package cli

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/mcpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

type globalFlags struct {
	demo, bundle       bool
	profile, configDir string
}

func (f *globalFlags) register(root *cobra.Command) {
	root.PersistentFlags().BoolVar(&f.demo, "demo", false, "use the built-in simulated tenant instead of Lumics")
	root.PersistentFlags().StringVar(&f.profile, "profile", "", `the saved profile to use (default "default")`)
	root.PersistentFlags().StringVar(&f.configDir, "config-dir", "", "the folder of what is saved (default: the OS's)")
	root.PersistentFlags().BoolVar(&f.bundle, "bundle", false, "started from the .mcpb bundle")
	root.PersistentFlags().Lookup("bundle").Hidden = true
}

// given is the environment with the flags on top.
func (f globalFlags) given() config.Values {
	values := config.Environment()
	for name, value := range map[string]string{"PROFILE": f.profile, "CONFIG_DIR": f.configDir} {
		if value != "" {
			values[name] = value
		}
	}
	if f.demo {
		values["DEMO"] = "on"
	}
	return values
}

// settings reads the settings, with a command's own on top.
func (f globalFlags) settings(own config.Values) (config.Config, error) {
	cfg, err := config.Load(own, f.given())
	if f.bundle {
		cfg.Surface = config.Extension
		// Its form says so beside the switch that allows changes. A variable in the manifest would overrule the user's own value.
		cfg.Confirm = cmp.Or(cfg.Confirm, config.ConfirmAuto)
	}
	return cfg, err
}

type App struct {
	env      tools.Env
	endpoint *lumics.Endpoint
	source   credential.Source
	cache    *estate.Cache
	keeper   *estate.Keeper
	held     files.Memory
	log      *slog.Logger
	close    func()
	// folder is the user's config folder, which the demo's settings do not name.
	folder config.Folder
}

// Open wires the parts together for cfg. Logs go to stderr, and now gives every calendar time. It reads no keyring and sends nothing.
func Open(cfg config.Config, stderr io.Writer, now func() time.Time) (_ *App, err error) {
	redacting := redactingWriter{stderr, []string{cfg.Token, cfg.Password, cfg.HTTP.AuthToken}}
	a := &App{log: slog.New(slog.NewTextHandler(redacting, &slog.HandlerOptions{Level: cfg.LogLevel})), close: func() {}, keeper: estate.NewKeeper(), folder: cfg.ConfigDir}
	for _, name := range cfg.Unknown {
		a.log.Warn("this variable is no setting, and is ignored", "name", name)
	}
	if cfg.Demo {
		tenant := demo.New(demo.Options{Now: now})
		listening, err := tenant.Listen("")
		if err != nil {
			return nil, err
		}
		a.keeper.Past = demoPast(tenant)
		// The tenant ends with this process, and so does all that is kept about it.
		cfg.ConfigDir = config.Folder(filepath.Join(os.TempDir(), "lumics-mcp-demo-"+rand.Text()))
		a.close = func() { _, _ = listening.Close(), os.RemoveAll(string(cfg.ConfigDir)) }
		cfg.BaseURL, cfg.Token, cfg.CompanyID, cfg.Proxy, cfg.CAFile = listening.URL, tenant.Token(), "", nil, ""
	}
	if a.endpoint, err = lumics.NewEndpoint(cfg, version.String(), a.log); err != nil {
		return nil, err
	}
	a.source, a.cache = newSource(cfg, a.endpoint, now), estate.NewCache(estate.CacheBytes)
	records, writer := estate.NewWritable(cfg, a.endpoint, a.source, a.cache, now)
	records.KeepCopies(a.keeper)
	if cfg.Transport == config.Stdio {
		records.ReachProfiles(func(profile string) *estate.Estate { return a.estateVia(cfg, profile, now) })
	}
	a.env = tools.Env{Config: cfg, Estate: records, Changes: change.Pipeline{Estate: records, Writer: writer, Folder: cfg.ConfigDir, BaseURL: cfg.BaseURL, Jobs: change.NewJobs()}}
	a.env.Transport = a.endpoint.Transport()
	relyOnSchedules(&a.env)
	a.env.Files = files.In(cfg.FilesDir)
	a.env.Outbox = a.env.Files.Outbox()
	return a, nil
}

// estateVia reads with another profile's address and credential, and allows only the changes that both do. If that cannot be used, its every read says why.
func (a *App) estateVia(cfg config.Config, profile string, now func() time.Time) *estate.Estate {
	theirs, err := config.Load(config.Values{"PROFILE": profile, "CONFIG_DIR": string(cfg.ConfigDir)})
	endpoint := a.endpoint
	if err == nil {
		endpoint, err = lumics.NewEndpoint(theirs, version.String(), a.log)
	}
	cfg = cfg.Within(theirs)
	cfg.Profile, cfg.BaseURL, cfg.Token = profile, theirs.BaseURL, ""
	if err != nil {
		return estate.New(cfg, a.endpoint, credential.Fixed{Remedy: fmt.Sprintf("The profile %s cannot be used: %v.", profile, err)}, a.cache, now)
	}
	return estate.New(cfg, endpoint, newSource(theirs, endpoint, now), a.cache, now)
}

// Env is what the app's tools may use.
func (a *App) Env() tools.Env { return a.env }

func (a *App) Log() *slog.Logger { return a.log }

func (a *App) Server() *mcp.Server { return mcpserver.New(a.env, a.log) }

// Invoker returns a way to call the app's tools without MCP.
func (a *App) Invoker() *tools.Invoker { return tools.NewInvoker(a.env, a.log) }

// Close closes the journal and the local copies, and stops the demo tenant if there is one.
func (a *App) Close() {
	a.env.Changes.Jobs.Close()
	a.env.Backlog.Close()
	a.keeper.Close()
	if folder := a.env.Changes.Folder; folder != "" {
		database.CloseUnder(string(folder))
	}
	a.close()
}

// redactingWriter is the last guard between a secret and the log.
type redactingWriter struct {
	out     io.Writer
	secrets []string
}

func (w redactingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.out, credential.Redact(string(line), w.secrets...))
	return len(line), err
}
