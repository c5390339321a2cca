package console

import (
	"log/slog"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/mcpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// Profile is an open connection to one Lumics. It stays open after a switch, so that its jobs and windows go on.
type Profile struct {
	Name string
	Env  tools.Env
	Log  *slog.Logger
	// Tend has it start and end maintenance windows, until Close.
	Tend, Close func()

	tending sync.Once
}

// Server returns a new MCP server of the profile. cfg is Env.Config, or a copy with another tool list, format or rule of approval.
func (p *Profile) Server(cfg config.Config) *mcp.Server {
	env := p.Env
	env.Config = cfg
	return mcpserver.New(env, p.Log)
}

// Current is the profile in use.
func (c *Console) Current() *Profile {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// Switch puts a profile in use, in every tab.
func (c *Console) Switch(name string) error {
	profile, err := c.open(name)
	if err != nil {
		return err
	}
	profile.tending.Do(profile.Tend)
	c.mu.Lock()
	before := c.current
	c.current = profile
	c.mu.Unlock()
	if before != profile {
		for _, notify := range c.onSwitch {
			notify(profile)
		}
	}
	return nil
}

func (c *Console) open(name string) (*Profile, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if profile, isOpen := c.opened[name]; isOpen {
		return profile, nil
	}
	profile, err := c.options.Host.Open(name)
	if err != nil {
		return nil, err
	}
	c.opened[name] = profile
	return profile, nil
}
