package consolecli

import (
	"io"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
)

// host gives the console this machine's profiles.
type host struct {
	given  config.Values
	folder config.Folder
	first  string
	stderr io.Writer
}

func newHost(given config.Values, stderr io.Writer) (*host, error) {
	cfg, err := config.Load(given)
	return &host{given: given, folder: cfg.ConfigDir, first: cfg.Profile, stderr: stderr}, err
}

func (h *host) Open(name string) (*console.Profile, error) {
	cfg, err := config.Load(h.given)
	if err != nil {
		return nil, err
	}
	app, err := cli.Open(cfg, h.stderr)
	if err != nil {
		return nil, err
	}
	return &console.Profile{Name: name, Env: app.Env(), Log: app.Log(), Tend: app.KeepTending, Close: app.Close}, nil
}
