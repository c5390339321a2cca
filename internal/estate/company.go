package estate

import (
	"context"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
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
	// fromCopy is set by FromCopy.
	fromCopy bool
}

func (c *Company) ID() string { return c.id }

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

// FromCopy returns a reader whose Recall asks Lumics for nothing that the local copy holds, for a question that is put to many companies.
func (c *Company) FromCopy() *Company {
	return &Company{id: c.id, estate: c.estate, kept: c.kept, fromCopy: true}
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
	added, err := e.added()
	switch all := strings.EqualFold(named, config.AllCompanies); {
	case err != nil:
		return nil, err
	case all && e.cfg.AllowCrossCompany:
		return nil, fault.Invalid("This is for one company, so companyId cannot be all. Give its name.").Advising(remedy.FindCompany, "")
	case config.IsID(named) && e.cfg.AllowCrossCompany:
		return e.openAmong(added, strings.ToLower(named)), nil
	case named != "" && e.cfg.AllowCrossCompany:
		return e.named(ctx, added, named)
	}
	pin, err := e.Pin(ctx)
	if err != nil {
		return nil, err
	}
	if named == "" || strings.EqualFold(named, pin) {
		return e.openAmong(added, pin), nil
	}
	if config.IsID(named) || strings.EqualFold(named, config.AllCompanies) {
		return nil, fault.New(fault.NotPermitted, "This server is pinned to company %s. Leave companyId out; only its operator can allow others, with %s.", pin, e.cfg.Name("ALLOW_CROSS_COMPANY"))
	}
	user, err := e.User(ctx)
	if err != nil {
		return nil, err
	}
	if own := user.Ref("company"); naming.Same(named, user.Text("company.name")) && config.IsID(own) {
		return e.Company(ctx, own)
	}
	return nil, fault.Invalid("companyId %q is not a 24-digit id. Leave it out to use the pinned company; only its operator can allow others, with %s.", words.Clip(named, 60), e.cfg.Name("ALLOW_CROSS_COMPANY"))
}

func (e *Estate) open(id string) *Company {
	return &Company{id: id, estate: e}
}
