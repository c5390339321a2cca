package consolecli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
)

func (h *host) setup(name string) (setup.Setup, error) {
	cfg, err := config.Parse(config.Values{"PROFILE": name, "CONFIG_DIR": string(h.folder)})
	if err != nil {
		return setup.Setup{}, errors.New("A profile's name is up to 24 letters, digits and hyphens, such as acme-prod.")
	}
	machine, err := clients.ThisMachine()
	if err != nil {
		return setup.Setup{}, err
	}
	run, err := setup.New(cfg, machine)
	run.InConsole = true
	return run, err
}

func (h *host) SignIn(ctx context.Context, form console.SignIn) (name string, warnings []string, _ error) {
	run, err := h.setup(form.Name)
	if err != nil {
		return "", nil, err
	}
	name = run.Config.Profile
	if run.Exists != form.Again {
		return "", nil, fmt.Errorf(map[bool]string{true: "There is already a profile %s. Choose another name, or sign in to it again.", false: "There is no profile %s."}[run.Exists], name)
	}
	run.Agree = func(windows string) error {
		return fmt.Errorf("Nothing was saved. %s Use a credential of the same company that outlasts it, or undo the maintenance first.", windows)
	}
	answers := run.Defaults(nil)
	if !form.Again {
		answers = run.Defaults(config.Values{"BASE_URL": form.BaseURL, "COMPANY_ID": form.CompanyID, "PROXY": h.given["PROXY"], "CA_FILE": h.given["CA_FILE"]})
		answers.SetReadOnly(!form.MayWrite)
	}
	answers.Method, answers.Store = setup.Password, form.Store
	answers.Token, answers.Username, answers.Password, answers.StaySignedIn = form.Token, form.Username, form.Password, form.StaySignedIn
	if form.Token != "" {
		answers.Method = setup.Token
	}
	if answers.NeedsKeyring() {
		if err := credential.ProbeKeyring(ctx); err != nil {
			return "", nil, fmt.Errorf("Nothing was saved: %w. Unlock it, or choose to keep the token in a file.", err)
		}
	}
	if run, answers, err = run.For(answers); err != nil {
		return "", nil, inFormWords(err)
	}
	identity, err := run.SignIn(ctx, answers)
	if err == nil {
		identity, err = run.CheckCompany(ctx, answers, identity)
	}
	if err == nil {
		var unrenewed error
		identity, unrenewed = run.StaySignedIn(ctx, answers, identity)
		if warnings, err = run.Save(ctx, answers, identity); unrenewed != nil {
			warnings = append(warnings, "Lumics did not renew this token, so it lasts only until it expires.")
		}
	}
	if err != nil {
		return "", nil, inFormWords(err)
	}
	return name, warnings, nil
}

func (h *host) Leftovers(ctx context.Context, name string) (sentences []string) {
	run, err := h.setup(name)
	if err != nil {
		return nil
	}
	for _, change := range run.PlanRemoval(clients.All) {
		if change.Err == nil {
			sentences = append(sentences, fmt.Sprintf("%s starts it, and will fail until you remove the entry %s from %s.", change.Client.Name, run.Entry().Name, run.Short(change.Client.Path(run.Machine))))
		}
	}
	if cfg, err := h.settings(name); err == nil && schedule.Installed(ctx, run.Machine, cfg) {
		sentences = append(sentences, "Its scheduled sync will fail. Remove that first: "+cfg.Command("sync")+" --uninstall")
	}
	return sentences
}

func (h *host) Handover(ctx context.Context, name string) (sentences []string) {
	run, err := h.setup(name)
	if err != nil {
		return nil
	}
	for _, line := range run.PreviewLogout(ctx) {
		sentences = append(sentences, line.Text)
	}
	return sentences
}

func (h *host) Remove(ctx context.Context, name string) error {
	run, err := h.setup(name)
	if err != nil {
		return err
	}
	return run.RemoveProfile(ctx)
}

func (h *host) AddCompany(ctx context.Context, name string, company config.Company) error {
	cfg, err := h.settings(name)
	if err == nil {
		err = setup.AddCompanies(ctx, cfg, []config.Company{company})
	}
	return inFormWords(err)
}

func (h *host) RemoveCompany(ctx context.Context, name, id string) error {
	cfg, err := h.settings(name)
	if err == nil {
		_, err = setup.RemoveCompany(ctx, cfg, id)
	}
	return inFormWords(err)
}

// inFormWords names a form's fields in place of the variables behind them.
func inFormWords(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(strings.NewReplacer(config.Prefix+"BASE_URL", "API address", config.Prefix+"COMPANY_ID", "Company ID", config.Prefix+"TOKEN", "Token").Replace(setup.Explain(err)))
}

func (h *host) Clients(name string) (configs []console.ClientConfig, _ error) {
	if name == environmentName {
		return nil, errors.New("This profile's credential is in environment variables, and no client's config should hold one. Add a profile above, and its config is shown here.")
	}
	run, err := h.setup(name)
	if err != nil {
		return nil, err
	}
	run.Command = serverProgram(run.Machine)
	entry := run.Entry()
	if name == demoName {
		entry.Args = []string{"serve", "--demo"}
	}
	for _, client := range clients.All {
		text, err := client.Snippet(run.Machine, entry)
		if err != nil {
			return nil, err
		}
		configs = append(configs, console.ClientConfig{Name: client.Name, Path: run.Short(client.Path(run.Machine)), Text: text, Then: client.Restart, Installed: client.Installed(run.Machine)})
	}
	return append(configs, console.ClientConfig{Name: "Another client", Text: clients.Snippet(entry)}), nil
}

// serverProgram is the lumics-mcp that was installed beside this program, or else the one on the PATH.
func serverProgram(machine clients.Machine) string {
	const name = "lumics-mcp"
	self, _ := os.Executable()
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			if stable, err := clients.StableCommand(machine, path); err == nil {
				return stable
			}
		}
	}
	return name
}
