package tools

import (
	"context"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const companiesPerPage = 50

func companyTool() Tool {
	return unscoped("list_companies", "List the companies. companyId takes a name, or all on get_overview, search, query, get_availability, get_link_usage, audits and reports.", listCompanies)
}

type companyRow struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Timezone string `json:"timezone"`
	Devices  *int   `json:"devices,omitzero"`
	Via      string `json:"via,omitzero"`
	// Sites and Collectors tell whose an unnamed one is.
	Sites      string   `json:"sites,omitzero"`
	Collectors string   `json:"collectors,omitzero"`
	Read       standing `json:"read"`
}

func listCompanies(ctx context.Context, env Env, _ none) (*document.Document, error) {
	members := map[string]estate.Member{}
	for _, member := range env.Estate.Group(ctx, time.Hour) {
		members[member.ID] = member
	}
	parts, err := eachCompany(ctx, env, func(ctx context.Context, p *part[int]) (int, error) {
		if member := members[p.company.ID()]; member.Devices > 0 {
			return member.Devices, nil
		}
		return p.company.DeviceCount(ctx)
	})
	if err != nil {
		return nil, err
	}
	var rows []companyRow
	unnamed := 0
	for _, p := range parts {
		row := companyRow{ID: p.company.ID(), Name: p.company.Name(ctx), Via: p.company.Via(), Read: p.standing()}
		if zone, known, _ := p.company.Zone(ctx); known {
			row.Timezone = zone.String()
		}
		if p.err == nil {
			row.Devices = &p.value
		}
		if member := members[row.ID]; row.Name == "" {
			row.Sites, row.Collectors, unnamed = words.Some(member.Sites, 3), words.Some(member.Collectors, 3), unnamed+1
		}
		rows = append(rows, row)
	}
	if unnamed > 0 && env.Config.AllowCrossCompany && env.Config.Surface != config.Extension {
		caveat.Add(ctx, caveat.Unnamed.About("names", "Lumics gives no name or time zone for %d of these. `%s` asks for them.", unnamed, env.Config.Command("companies add")))
	}
	if !env.Config.AllowCrossCompany {
		caveat.Add(ctx, caveat.State.About("companies", "Working in other companies is %s", env.Config.TurnedOff(config.Prefix+"ALLOW_CROSS_COMPANY")))
	}
	return document.List(words.Count(len(rows), "company"), document.TableOf("", rows)), nil
}

// sayWhose keeps an answer about the pinned company, or its failure to find something, from passing for one about all.
func (a companyArg) sayWhose(ctx context.Context, env Env, company *estate.Company, err error) error {
	if strings.TrimSpace(a.CompanyID) != "" || !env.Estate.HasAdded(ctx) {
		return err
	}
	whose := "This is only of " + company.Label(ctx) + ": companyId names another company."
	if fault.Is(err, fault.NotFound) {
		return fault.From(err).Adding("%s", whose)
	}
	caveat.Add(ctx, caveat.Method.About("company", "%s", whose))
	return err
}

// aboutChange is the arguments of a tool that works on an earlier change.
type aboutChange interface{ change() string }

// toChange opens the company of a change, and narrows env to what that company's own profile allows.
// Customers reuse names and addresses, so among several a change is never left to the pinned one. An earlier change's id tells its company.
func (a companyArg) toChange(ctx context.Context, env *Env, own any) (*estate.Company, error) {
	if earlier, is := own.(aboutChange); is && strings.TrimSpace(a.CompanyID) == "" && env.Config.AllowCrossCompany {
		a.CompanyID = env.Changes.CompanyOf(earlier.change())
	} else if strings.TrimSpace(a.CompanyID) == "" && env.Estate.HasAdded(ctx) {
		return nil, fault.Invalid("There are several companies, so a change needs companyId: the name of the one that it is for.").Advising(remedy.FindCompany, "")
	}
	company, err := env.Estate.Company(ctx, a.CompanyID)
	if err == nil {
		env.Config = company.Allowing(env.Config)
	}
	return company, err
}

// noteCompany has a change's plan and result name its company, where there may be several.
func noteCompany(ctx context.Context, env Env, company *estate.Company) {
	if company != nil && env.Config.AllowCrossCompany {
		caveat.Add(ctx, caveat.Consequence.About("company", "This is in the company %s.", company.Label(ctx)))
	}
}
