package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/install/tui"
)

type setupFlags struct {
	signInFlags
	yes, allowWrites, allowBulk, allowCompanies, dryRun, remove, sync bool
	clients                                                           []string
	toolsets                                                          string
}

func clientIDs() (ids []string) {
	for _, client := range clients.All {
		ids = append(ids, client.ID)
	}
	return ids
}

func newSetup(global *globalFlags) *cobra.Command {
	var flags setupFlags
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Sign in and add the server to your AI clients",
		Long:  "Sign in and add the server to your AI clients. On a terminal it asks; with --yes it runs the same steps unattended.\n\nClients: " + strings.Join(clientIDs(), ", ") + ".",
		Example: "  lumics-mcp setup\n  lumics-mcp setup --yes --client cursor --token-stdin < token.txt\n" +
			"  lumics-mcp setup --profile rw --allow-writes\n  lumics-mcp setup --remove",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			outcome, err := flags.run(cmd, *global)
			return finish(cmd, outcome, err)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "ask nothing")
	cmd.Flags().StringSliceVar(&flags.clients, "client", nil, "a client to set up; repeat it, or give other for a snippet (default: those installed)")
	cmd.Flags().BoolVar(&flags.allowWrites, "allow-writes", false, "let the assistant make changes, and delete on its own word where its client cannot ask you")
	cmd.Flags().BoolVar(&flags.allowBulk, "allow-bulk", false, "with --allow-writes, also allow imports and bulk changes")
	cmd.Flags().BoolVar(&flags.allowCompanies, "allow-companies", false, "let the assistant work in every company that your user sees")
	cmd.Flags().StringVar(&flags.toolsets, "toolsets", "", "the groups of tools to list (default: all)")
	cmd.Flags().BoolVar(&flags.sync, "sync", false, "have the OS keep the local copy fresh, as sync --install does")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show the changes and make none")
	cmd.Flags().BoolVar(&flags.remove, "remove", false, "take this profile's entry out of the clients")
	_ = cmd.RegisterFlagCompletionFunc("client", cobra.FixedCompletions(clientIDs(), cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return cmd
}

// chosenClients reads --client. An unlisted name asks for a snippet, unless it looks like a typo of a listed one.
func (f setupFlags) chosenClients() (chosen []clients.Client, snippet bool, err error) {
	for _, name := range f.clients {
		name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), " ", "-")
		client, listed := clients.Named(name)
		if listed && !slices.ContainsFunc(chosen, func(c clients.Client) bool { return c.ID == name }) {
			chosen = append(chosen, client)
		}
		near := slices.ContainsFunc(clientIDs(), func(id string) bool {
			return strings.HasPrefix(id, name) || levenshtein.ComputeDistance(id, name) <= len(id)/3
		})
		if !listed && (near || f.remove) {
			return nil, false, fmt.Errorf("there is no client %q: choose from %s, or other", name, strings.Join(clientIDs(), ", "))
		}
		snippet = snippet || !listed
	}
	return chosen, snippet, nil
}

func (f setupFlags) run(cmd *cobra.Command, global globalFlags) (setup.Outcome, error) {
	given := f.overlay(global.given())
	given["TOOLSETS"] = cmp.Or(f.toolsets, given["TOOLSETS"])
	run, err := newRun(given)
	if err != nil {
		return nil, err
	}
	chosen, snippet, err := f.chosenClients()
	if err != nil {
		return nil, err
	}
	run.DryRun, run.LeaveMaintenance = f.dryRun, f.leaveMaintenance
	unattended := f.yes || f.dryRun && !interactive()
	if !unattended && (!interactive() || f.piped()) {
		return nil, errors.New("there is no terminal to ask in. Give --yes, with --client NAME and " + credentialFlags + " (or --demo, or --remove)")
	}
	if f.remove {
		if run.Config.Demo {
			if run, _, err = run.For(run.Defaults(given)); err != nil {
				return nil, err
			}
		}
		return f.removeEntries(cmd, run, chosen, unattended)
	}
	if run.Command, err = stableProgram(run.Machine); err != nil {
		return nil, err
	}
	answers := run.Defaults(given)
	answers.Sync = f.sync
	if f.clients != nil {
		answers.Clients = chosen
		answers.Snippet = snippet
	}
	if cmd.Flags().Changed("allow-writes") {
		run.AllowChanges(&answers, f.allowWrites)
	}
	if cmd.Flags().Changed("allow-bulk") {
		answers.SetBulk(f.allowBulk)
	}
	if cmd.Flags().Changed("allow-companies") {
		answers.SetOtherCompanies(f.allowCompanies)
	}
	if unattended {
		f.fillUnattended(run, &answers, given)
	}
	if err := f.fillAnswers(cmd, &answers); err != nil {
		return nil, err
	}
	if !unattended {
		return tui.Run(cmd.Context(), run, answers, tui.Options{Given: given, Accessible: f.accessible})
	}
	if answers.Method == setup.Password && answers.Password == "" {
		return nil, errors.New("no credential was given: add " + credentialFlags + ", or --demo")
	}
	return run.Unattended(cmd.Context(), answers, false)
}

// fillUnattended answers from what is already there: the TypeScript entry to be replaced, and a credential in the environment.
func (f setupFlags) fillUnattended(run setup.Setup, answers *setup.Answers, given config.Values) {
	env := run.Config
	if env.Demo {
		return
	}
	hasCredential := f.piped() || env.Token != "" || env.Password != ""
	if legacy := run.FindLegacy(answers.Clients); legacy != nil && answers.Method != setup.Keep && (!hasCredential || !run.Exists && legacy[0].Entry.Name == run.Entry().Name) {
		answers.Import(legacy, given.With(run.Saved.Settings))
	}
	if env.Token != "" {
		answers.Method, answers.Token = setup.Token, env.Token
	} else if env.Password != "" && env.Username != "" {
		answers.Method = setup.Password
		answers.Username = env.Username
		answers.Password = env.Password
	}
}

func (f setupFlags) removeEntries(cmd *cobra.Command, run setup.Setup, from []clients.Client, unattended bool) (outcome setup.Outcome, _ error) {
	if from == nil {
		from = clients.All
	}
	changes := run.PlanRemoval(from)
	if described := run.DescribeClients(changes); changes != nil && (unattended || f.dryRun) {
		outcome.Add(setup.Plain, "%s\n", described)
	} else if changes != nil {
		if err := tui.Confirm(cmd.Context(), "lumics-mcp setup --remove", described, f.accessible); err != nil {
			return nil, err
		}
	}
	if f.dryRun {
		return append(outcome, setup.DryRunOutcome(changes)...), nil
	}
	return append(outcome, run.Remove(cmd.Context(), from, changes)...), nil
}
