package estate

import (
	"cmp"
	"context"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// Company reads one permitted company. Only Estate.Company makes one, and nothing can point it at another.
type Company struct {
	id     string
	estate *Estate
	fresh  bool
	rigor  rigor
	// kept are the paths that an abridged list must have.
	kept []string
}

func (c *Company) ID() string { return c.id }

// Name is the company's, or else its id.
func (c *Company) Name(ctx context.Context) string {
	if user, err := c.estate.User(ctx); err == nil && strings.EqualFold(user.Ref("company"), c.id) {
		return cmp.Or(user.Text("company.name"), c.id)
	}
	return c.id
}

// Fresh returns a reader whose every read goes to Lumics, and whose lists are without doubt only on evidence that a change may rest on.
func (c *Company) Fresh() *Company {
	return &Company{id: c.id, estate: c.estate, fresh: true, rigor: max(c.rigor, forChange), kept: c.kept}
}

// LastCheck is Fresh for the lists by which a step is checked just before it is sent.
func (c *Company) LastCheck() *Company {
	return &Company{id: c.id, estate: c.estate, fresh: true, rigor: forLastCheck, kept: c.kept}
}

// Live returns a reader whose every read goes to Lumics, for an answer that no change rests on.
func (c *Company) Live() *Company {
	return &Company{id: c.id, estate: c.estate, fresh: true, kept: c.kept}
}

// Cached returns a reader that may answer from recent replies.
func (c *Company) Cached() *Company { return c.estate.open(c.id).Keeping(c.kept...) }

// Pin returns the id of the company that calls are confined to.
func (e *Estate) Pin(ctx context.Context) (string, error) {
	if e.cfg.CompanyID != "" {
		return e.cfg.CompanyID, nil
	}
	user, err := e.User(ctx)
	if err != nil {
		return "", err
	}
	if id := user.Ref("company"); config.IsID(id) {
		return strings.ToLower(id), nil
	}
	return "", fault.New(fault.NotConfigured, "Lumics names no company for this user. Set %s to the 24-digit id of the company to work in.", e.cfg.Name("COMPANY_ID"))
}

// Company returns a reader of the pinned company, or of the one
// named, where the settings allow that.
func (e *Estate) Company(ctx context.Context, named string) (*Company, error) {
	named = strings.TrimSpace(named)
	if e.cfg.AllowCrossCompany && config.IsID(named) {
		return e.open(strings.ToLower(named)), nil
	}
	pin, err := e.Pin(ctx)
	if err != nil {
		return nil, err
	}
	if named == "" || strings.EqualFold(named, pin) {
		return e.open(pin), nil
	}
	if config.IsID(named) {
		return nil, fault.New(fault.NotPermitted, "This server is pinned to company %s. Leave companyId out; only its operator can allow others, with %s.", pin, e.cfg.Name("ALLOW_CROSS_COMPANY"))
	}
	user, err := e.User(ctx)
	if err != nil {
		return nil, err
	}
	if own := user.Ref("company"); naming.Same(named, user.Text("company.name")) && config.IsID(own) {
		return e.Company(ctx, own)
	}
	return nil, fault.Invalid("companyId %q is not a 24-digit id. Leave it out to use the pinned company.", words.Clip(named, 60))
}

func (e *Estate) open(id string) *Company {
	return &Company{id: id, estate: e}
}
