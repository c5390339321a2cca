package console

import (
	"html/template"
	"net/http"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// windowChoice is the control for a page's window. Any means that dates and times can be typed as well.
type windowChoice struct {
	Usual   string
	Presets []string
	Any     bool
}

func anyWindow(usual string) windowChoice {
	return windowChoice{usual, []string{"1h", "6h", "24h", "yesterday", "7d", "30d", "last month"}, true}
}

func (w windowChoice) Has(lookback string) bool { return slices.Contains(w.Presets, lookback) }

// filter is the form that chooses a site and a type. It offers only what is chosen if the devices cannot be listed, which the page's own part reports.
func (c *Console) filter(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	choices := func(name, field string) []string {
		values := []string{r.FormValue(name)}
		if doc, err := in.readAll("list_devices", arguments{"groupBy": field}); err == nil {
			for _, group := range rowsIn(doc, "") {
				values = append(values, group.Text(field))
			}
		}
		slices.SortFunc(values, naming.Compare)
		return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
	}
	view := struct{ Sites, Types []string }{Sites: choices("site", "location")}
	if r.PathValue("by") != "site" {
		view.Types = choices("type", "deviceType")
	}
	return render(r, "filter", view)
}

type companyChoice struct {
	ID, Name string
	Chosen   bool
}

func (c *Console) companyChoices(r *http.Request) (choices []companyChoice, _ error) {
	ctx, lumics, v := r.Context(), c.Current().Env.Estate, viewerOf(r)
	all, err := lumics.Companies(ctx)
	chosen, _ := lumics.Company(ctx, v.company()) // It is nil for all.
	for _, company := range all {
		choices = append(choices, companyChoice{company.ID(), company.Label(ctx), chosen != nil && chosen.ID() == company.ID()})
	}
	return choices, err
}

// whereabouts heads every page with the company and the zone. What keeps it from knowing them, the page's own part reports.
func (c *Console) whereabouts(r *http.Request) (template.HTML, error) {
	var view struct {
		Companies    []companyChoice
		Zone, Chosen string
	}
	if c.Current().Env.Config.AllowCrossCompany {
		view.Companies, _ = c.companyChoices(r)
	}
	if chosen := estate.ChosenZone(r.Context()); chosen != nil {
		view.Chosen = chosen.String()
	}
	view.Zone = viewerOf(r).zone().String()
	return render(r, "whereabouts", view)
}

// chooseCompany stands in for a page that is about one company.
func (c *Console) chooseCompany(r *http.Request) (template.HTML, error) {
	choices, err := c.companyChoices(r)
	if err != nil {
		return "", err
	}
	return render(r, "company-links", choices)
}
