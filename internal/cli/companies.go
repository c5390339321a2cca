package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/install/tui"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func newCompanies(flags *globalFlags) *cobra.Command {
	var output outputFlags
	list := &cobra.Command{
		Use: "list", Short: "Show the companies, and each unnamed one by its sites and collectors", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return toolCall{tool: "list_companies", output: output}.print(cmd, *flags)
		},
	}
	output.register(list)
	cmd := &cobra.Command{Use: "companies", Short: "List, name and remove a provider's companies"}
	cmd.AddCommand(list, newCompaniesAdd(flags), &cobra.Command{
		Use: "remove NAME|ID", Short: "Forget a company's name, zone and profile; nothing changes in Lumics", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := flags.savedSettings()
			if err != nil {
				return err
			}
			removed, err := setup.RemoveCompany(cmd.Context(), cfg, args[0])
			var outcome setup.Outcome
			if err == nil {
				outcome.Add(setup.Done, "Removed %s. Its rules and history are kept. If it is in your admin group, it is still listed, by its id.", removed.Name)
			}
			return finish(cmd, outcome, err)
		},
	})
	return cmd
}

// savedSettings are those of a command that saves something for the profile.
func (f globalFlags) savedSettings() (config.Config, error) {
	cfg, err := f.settings(nil)
	if err == nil && cfg.Demo {
		err = errors.New("--demo keeps nothing: `lumics-mcp demo api --companies 25` runs a provider to try this on")
	}
	return cfg, err
}

func newCompaniesAdd(flags *globalFlags) *cobra.Command {
	var given config.Company
	var accessible bool
	cmd := &cobra.Command{
		Use:   "add [ID | NAME | FILE]",
		Short: "Add a company or change one; add those of a CSV file; or with neither, name an admin group's",
		Long: "Give a company its name and time zone, which Lumics tells only of your own. A file has the columns id, name, timezone and via.\n" +
			"With no argument, it shows each unnamed company of your admin group by its sites and collectors, and asks.",
		Example: "  lumics-mcp companies add 5f1a00c0ffee00000000b002 --name \"Acme Ltd\" --timezone Europe/London\n" +
			"  lumics-mcp companies list --format csv > companies.csv   # fill in the names, then:\n  lumics-mcp companies add companies.csv",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := flags.savedSettings()
			if err != nil {
				return err
			}
			var outcome setup.Outcome
			var companies []config.Company
			switch unnamed := 0; {
			case len(args) == 1 && (config.IsID(args[0]) || given != config.Company{}):
				given.ID = args[0]
				companies = append(companies, given)
			case len(args) == 1:
				if companies, unnamed, err = setup.ReadCompanies(args[0]); unnamed > 0 {
					outcome.Add(setup.Warning, "Left out %s without a name.", words.Count(unnamed, "row"))
				}
			case given != config.Company{} || !interactive():
				err = errors.New("give the company's id, or a CSV file; on a terminal, the command alone asks")
			default:
				companies, err = askForNames(cmd, cfg, accessible)
			}
			if err == nil && len(companies) == 0 {
				err = errors.New("no company was named, so nothing was saved")
			}
			if err == nil {
				err = setup.AddCompanies(cmd.Context(), cfg, companies)
			}
			if err != nil {
				return errors.New(setup.Explain(err))
			}
			return finish(cmd, slices.Concat(setup.DescribeAdded(cfg, companies), outcome, unreached(cmd, cfg, companies)), nil)
		},
	}
	cmd.Flags().StringVar(&given.Name, "name", "", "what to call it")
	cmd.Flags().StringVar(&given.Timezone, "timezone", "", "its time zone, such as Europe/London")
	cmd.Flags().StringVar(&given.Via, "via", "", "the profile that has its credential, if yours does not reach it")
	cmd.Flags().BoolVar(&accessible, "accessible", false, "ask line by line, for a screen reader")
	return cmd
}

func askForNames(cmd *cobra.Command, cfg config.Config, accessible bool) ([]config.Company, error) {
	ctx := cmd.Context()
	if !cfg.AllowCrossCompany {
		return nil, fmt.Errorf("other companies are not allowed yet: run %s --allow-companies", cfg.Command("setup"))
	}
	a, err := Open(cfg, cmd.ErrOrStderr(), time.Now)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	added, err := cfg.AddedCompanies()
	if err == nil {
		_, err = a.env.Estate.User(ctx)
	}
	if err != nil {
		return nil, err
	}
	unnamed := slices.DeleteFunc(a.env.Estate.Group(ctx, 0), func(m estate.Member) bool {
		company, err := a.env.Estate.Company(ctx, m.ID)
		return err == nil && company.Name(ctx) != ""
	})
	if len(unnamed) == 0 {
		return nil, errors.New("Lumics shows no unnamed company in an admin group of yours. Add one by its id, with --name and --timezone")
	}
	return tui.NameCompanies(ctx, unnamed, added, accessible), nil
}

// unreached warns of each that Lumics does not show, since a mistyped id looks like any other.
func unreached(cmd *cobra.Command, cfg config.Config, added []config.Company) (outcome setup.Outcome) {
	if !cfg.AllowCrossCompany {
		return nil
	}
	a, err := Open(cfg, cmd.ErrOrStderr(), time.Now)
	if err != nil {
		outcome.Add(setup.Warning, "They were not tried: %s", setup.Explain(err))
		return outcome
	}
	defer a.Close()
	ctx, failures := cmd.Context(), make([]error, len(added))
	task.Each(len(added), cfg.MaxConcurrency, func(i int) {
		var company *estate.Company
		if company, failures[i] = a.env.Estate.Company(ctx, added[i].ID); failures[i] == nil {
			failures[i] = tools.Reach(ctx, cfg, company)
		}
	})
	for i, err := range failures {
		if err != nil {
			outcome.Add(setup.Warning, "%s cannot be read now. %s", words.Visible(cmp.Or(added[i].Name, added[i].ID)), setup.Explain(err))
		}
	}
	return outcome
}
