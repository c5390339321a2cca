package console

import (
	"cmp"
	"errors"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// modeView is what a profile may do. Fixed has the gates that the environment sets, which Settings cannot change.
type modeView struct {
	Listing
	Fixed []string
}

func modeOf(profile Listing) modeView {
	view := modeView{Listing: profile}
	for _, gate := range config.ConsoleGates {
		if profile.Config.Given[gate] {
			view.Fixed = append(view.Fixed, config.Prefix+gate)
		}
	}
	return view
}

// setMode saves what the profile in use may do, and opens it afresh.
func (c *Console) setMode(r *http.Request) error {
	profile, err := c.listing(c.Current().Name)
	if err != nil || profile.Saved == nil {
		return cmp.Or(err, errors.New("Only a saved profile keeps a mode."))
	}
	mode, onOff := r.PostFormValue("mode"), map[bool]string{true: "on", false: "off"}
	writes, others := mode == "changes" || mode == "bulk", r.PostFormValue("companies") != ""
	if !writes && !profile.Config.ReadOnly || !others && profile.Config.AllowCrossCompany {
		windows, err := change.OpenWindows(c.Folder(), c.Current().Env.Estate.Now)
		if err != nil || slices.ContainsFunc(windows, profile.isAt) {
			return cmp.Or(err, errors.New("Nothing was saved: a maintenance window is open or scheduled, and the profile might no longer be able to end it. Undo it under Changes, or wait for its end."))
		}
	}
	if _, err := c.Folder().Update(r.Context(), profile.Name, func(saved *config.Profile) {
		saved.Settings["READ_ONLY"], saved.Settings["ENABLE_BATCH_UPDATE"], saved.Settings["ALLOW_CROSS_COMPANY"] = onOff[!writes], onOff[mode == "bulk"], onOff[others]
	}); err != nil {
		return err
	}
	c.retire(profile.Name)
	return c.Switch(profile.Name)
}

// companyList is the companies in Settings.
func (c *Console) companyList(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	in.company = ""
	doc, err := in.readAll("list_companies", nil)
	if err != nil {
		return "", err
	}
	added, err := in.profile.Env.Config.AddedCompanies()
	view := struct {
		Rows  []record.Record
		Added map[string]bool
		Notes notes
	}{rowsIn(doc, ""), map[string]bool{}, in.notes()}
	for _, company := range added {
		view.Added[company.ID] = true
	}
	if err != nil {
		return "", err
	}
	return render(r, "company-list", view)
}

func (c *Console) saveCompany(r *http.Request) error {
	field := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	return c.options.Host.AddCompany(r.Context(), c.Current().Name, config.Company{ID: field("id"), Name: field("name"), Timezone: field("timezone"), Via: field("via")})
}

func (c *Console) removeCompany(r *http.Request) error {
	return c.options.Host.RemoveCompany(r.Context(), c.Current().Name, r.PostFormValue("id"))
}
