package estate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// The folders of what people have told this program, which nothing can read again from Lumics.
const (
	ProblemsFolder = "problems"
	RulesFolder    = "rules"
)

// ProblemsPath is the file of the problems that this user has seen in this company.
func (c *Company) ProblemsPath(ctx context.Context) (string, error) {
	key, err := c.userKey(ctx)
	return c.estate.keptAt(err, ProblemsFolder, key+".db")
}

// RulesPath is the file of the company's rules. Callers who bring their own tokens each have their own, since a rule names devices.
func (c *Company) RulesPath(ctx context.Context) (string, error) {
	cfg := c.estate.cfg
	if !cfg.HTTP.ClientTokens || cfg.Transport == config.Stdio {
		return c.estate.keptAt(nil, RulesFolder, c.id+".yaml")
	}
	key, err := c.userKey(ctx)
	return c.estate.keptAt(err, RulesFolder, c.id+"-"+key+".yaml")
}

// keptAt gives a path in the config folder, unless there is none or its name could not be found.
func (e *Estate) keptAt(unnamed error, folder, name string) (string, error) {
	if e.cfg.ConfigDir == "" {
		return "", config.ErrNoFolder
	}
	return e.cfg.ConfigDir.Path(folder, name), unnamed
}

// userKey stands for this user's view of this company in a file's name.
func (c *Company) userKey(ctx context.Context) (string, error) {
	user, err := c.estate.User(ctx)
	key := sha256.Sum256([]byte(c.estate.cfg.BaseURL + " " + c.id + " " + user.ID()))
	return fmt.Sprintf("%x", key[:12]), err
}

// OverviewPath is the file of the last overview that this user had of this company. It goes with the local copy.
func (c *Company) OverviewPath(ctx context.Context) (string, error) {
	store, err := c.locate(ctx)
	return strings.TrimSuffix(store.Path, ".db") + ".overview.json", err
}
