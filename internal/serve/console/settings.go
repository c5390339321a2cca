package console

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

type shownSection struct {
	Section
	Content template.HTML
}

type shownTool struct {
	tools.Tool
	// Off names the setting that hides it.
	Off string
}

type settingsView struct {
	Profiles []Listing
	Unread   string
	Current  Listing
	Mode     modeView
	// InUse is false until there is a profile.
	InUse bool
	// Again is the profile whose credential the form renews, or nil when it adds one.
	Again     *Listing
	Sections  []shownSection
	Tools     []shownTool
	Available int
}

func (c *Console) settings(r *http.Request) (template.HTML, error) {
	var view settingsView
	var err error
	if view.Profiles, err = c.options.Host.Profiles(); err != nil {
		view.Unread = explain(err)
	}
	view.Current, err = c.listing(c.Current().Name)
	if view.InUse = err == nil; !view.InUse {
		view.Current = Listing{Name: c.Current().Name, Config: c.Current().Env.Config}
	}
	if again, err := c.listing(r.FormValue("again")); err == nil && again.Saved != nil {
		view.Again = &again
	}
	for _, section := range c.sections {
		view.Sections = append(view.Sections, shownSection{section, markup(section.Body, r)})
	}
	cfg := view.Current.Config
	view.Mode = modeOf(view.Current)
	view.Available = len(tools.Listed(cfg))
	for _, tool := range tools.All() {
		view.Tools = append(view.Tools, shownTool{tool, tool.HiddenBy(cfg)})
	}
	return render(r, "settings", view)
}

func (c *Console) listing(name string) (Listing, error) {
	all, err := c.options.Host.Profiles()
	if at := slices.IndexFunc(all, func(l Listing) bool { return l.Name == name }); at >= 0 {
		return all[at], nil
	}
	return Listing{}, cmp.Or(err, fmt.Errorf("There is no profile %q. Reload this page.", words.Clip(name, 40)))
}

// named opens a profile that is listed or in use.
func (c *Console) named(name string) (*Profile, error) {
	if _, err := c.listing(name); err != nil && name != c.Current().Name {
		return nil, err
	}
	return c.open(name)
}

func (c *Console) switchProfile(r *http.Request) error {
	profile, err := c.listing(r.FormValue("name"))
	if err != nil {
		return err
	}
	return c.Switch(profile.Name)
}

func (c *Console) signIn(r *http.Request) error {
	text := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	form := SignIn{
		Name: text("name"), Again: text("again") != "", BaseURL: text("baseUrl"), CompanyID: text("companyId"), MayWrite: text("mayWrite") != "", Store: config.Keyring,
	}
	if text("store") == string(config.File) {
		form.Store = config.File
	}
	if text("method") == "token" {
		form.Token = text("token")
	} else {
		form.Username, form.Password, form.StaySignedIn = text("username"), r.PostFormValue("password"), text("stay") != ""
	}
	switch {
	case form.Name == "":
		return errors.New("Give the profile a name, such as acme-prod.")
	case form.Token == "" && (form.Username == "" || form.Password == ""):
		return errors.New("Give your email and password, or a token.")
	case form.StaySignedIn && form.Store == config.File:
		return errors.New("A password is kept only in the keyring. Choose that, or do not stay signed in.")
	}
	name, warnings, err := c.options.Host.SignIn(r.Context(), form)
	if err != nil {
		return err
	}
	// One that was signed in again finds its new credential by itself.
	if !form.Again {
		c.retire(name)
		err = c.Switch(name)
	}
	if err == nil && warnings != nil {
		err = errors.New("You are signed in. " + strings.Join(warnings, " "))
	}
	return err
}

func (c *Console) removable(name string) (Listing, error) {
	profile, err := c.listing(name)
	if err == nil && profile.Saved == nil {
		err = fmt.Errorf("%s is not a saved profile.", name)
	} else if err == nil && name == c.Current().Name {
		err = fmt.Errorf("%s is in use. Switch to another profile first.", name)
	}
	return profile, err
}

func (c *Console) askToRemove(r *http.Request) (template.HTML, error) {
	profile, err := c.removable(r.FormValue("name"))
	if err != nil {
		return "", err
	}
	windows := c.options.Host.Handover(r.Context(), profile.Name)
	return render(r, "ask-remove", struct {
		Name, Shown       string
		Windows, Warnings []string
	}{profile.Name, plan.Digest(windows), windows, c.options.Host.Leftovers(r.Context(), profile.Name)})
}

func (c *Console) removeProfile(r *http.Request) error {
	profile, err := c.removable(r.FormValue("name"))
	if err != nil {
		return err
	}
	if windows := c.options.Host.Handover(r.Context(), profile.Name); windows != nil && plan.Digest(windows) != r.FormValue("shown") {
		return fmt.Errorf("%s was not removed, since its maintenance is not as this page showed. %s", profile.Name, viewerOf(r).prose(strings.Join(windows, " ")))
	}
	if err := c.options.Host.Remove(r.Context(), profile.Name); err != nil {
		return err
	}
	c.retire(profile.Name)
	c.tendAll()
	return nil
}

func (c *Console) setToolList(r *http.Request) (template.HTML, error) {
	profile, err := c.listing(c.Current().Name)
	list := config.ToolList(r.FormValue("list"))
	if err != nil || profile.Saved == nil || list != config.Lean && list != config.Full {
		return "", cmp.Or(err, errors.New("Only a saved profile keeps a tool list, which is lean or full."))
	}
	if _, err := c.Folder().Update(r.Context(), profile.Name, func(saved *config.Profile) { saved.Settings["TOOL_LIST"] = string(list) }); err != nil {
		return "", err
	}
	profile.Config.ToolList = list
	return render(r, "said", fmt.Sprintf("Saved. A client is shown %s from its next start.", words.Count(len(tools.Offered(profile.Config)), "tool")))
}

func (c *Console) clients(r *http.Request) (template.HTML, error) {
	configs, err := c.options.Host.Clients(c.Current().Name)
	if err != nil {
		return render(r, "said", explain(err))
	}
	return render(r, "clients", configs)
}
