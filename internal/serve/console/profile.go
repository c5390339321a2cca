package console

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// Profile is an open connection to one Lumics. It stays open after a switch, so that its jobs and windows go on.
type Profile struct {
	Name string
	Env  tools.Env
	Log  *slog.Logger
	// Tend has it start and end maintenance windows, until Close.
	Tend, Close func()

	// Diagnose runs doctor's checks.
	Diagnose func(context.Context) []Check

	tending sync.Once
	invoker *tools.Invoker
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
	c.options.Host.Used(name)
	if !profile.Env.Config.Demo {
		c.beyondDemo.Store(true)
	}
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
	env := profile.Env
	env.Files = files.In(string(c.uploads))
	profile.invoker = tools.NewInvoker(env, profile.Log)
	c.opened[name] = profile
	return profile, nil
}

// retire stops a profile's jobs and tending, so that its name is opened afresh.
func (c *Console) retire(name string) {
	c.mu.Lock()
	profile, isOpen := c.opened[name]
	if isOpen {
		delete(c.opened, name)
		c.retired = append(c.retired, profile)
	}
	c.mu.Unlock()
	if isOpen {
		profile.Env.Changes.Jobs.Close()
	}
}

// unlessSwitched keeps a page that names one profile from reading or changing another.
func (c *Console) unlessSwitched(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if shown, now := r.Header.Get("Console-Profile"), c.Current().Name; shown != "" && shown != now {
			http.Error(w, "Another tab has switched the profile to "+now+". Reload this page.", http.StatusConflict)
			return
		}
		next.ServeHTTP(w, r)
	})
}
