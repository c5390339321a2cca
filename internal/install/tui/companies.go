package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
)

// offerCompanies asks only a user whose admin group has more than one.
func (w *wizard) offerCompanies() (step, error) {
	members := w.members()
	if len(members) < 2 {
		return w.askMode, nil
	}
	allowed := w.answers.OtherCompanies()
	err := w.ask(accessStage, choose(fmt.Sprintf("You manage %d companies. May the assistant work in all?", len(members)), &allowed,
		huh.NewOption("No, only in "+w.identity.Company, false), huh.NewOption("Yes: one view of all, and each by name", true),
	).withText("Each keeps its own rules, notes and data, and a change always names one."))
	w.answers.SetOtherCompanies(allowed)
	w.answers.Companies = nil
	if unnamed := w.setup.Unnamed(w.answers, w.identity, members); allowed && len(unnamed) > 0 {
		return w.askHowToName(unnamed), err
	}
	return w.askMode, err
}

// members reads the admin group once for each sign-in.
func (w *wizard) members() []estate.Member {
	if w.groupOf != w.identity.User {
		w.terminal.wait("Looking for other companies...")
		w.group, w.groupOf = w.setup.Group(w.ctx, w.answers, w.identity), w.identity.User
	}
	return w.group
}

func (w *wizard) askHowToName(unnamed []estate.Member) step {
	return func() (step, error) {
		how := "now"
		err := w.ask(accessStage, choose(fmt.Sprintf("Lumics gives no names. Name %d of them?", len(unnamed)), &how,
			huh.NewOption("Now, one by one, by their sites and collectors", "now"), huh.NewOption("From a CSV file with id, name and timezone", "file"), huh.NewOption("Later", "later"),
		).withText("Later, `"+w.setup.Config.Command("companies list")+" --format csv` gives a file to fill in."))
		if err != nil || how == "later" {
			return w.askMode, err
		}
		if how == "now" {
			w.answers.Companies, err = nameEach(unnamed, nil, func(question screen) error { return w.ask(accessStage, question) })
			return w.askMode, err
		}
		var path string
		return w.askMode, w.ask(accessStage, enterText("The file", &path, func(typed string) error {
			path, err := config.ParsePath(strings.Trim(strings.TrimSpace(typed), `"'`))
			if err == nil {
				w.answers.Companies, _, err = setup.ReadCompanies(path)
			}
			if err == nil {
				err = setup.CheckCompanies(w.setup.Config, w.answers.Companies)
			}
			if err != nil {
				return errors.New(setup.Explain(err))
			}
			return nil
		}))
	}
}

// NameCompanies shows each by its sites and collectors, and asks for its name and zone. What was answered before a cancellation is given too.
func NameCompanies(ctx context.Context, unnamed []estate.Member, added []config.Company, accessible bool) []config.Company {
	ctx, terminal := open(ctx, "lumics-mcp companies", false, accessible)
	defer terminal.close()
	named, _ := nameEach(unnamed, added, func(question screen) error { return terminal.ask(ctx, question) })
	return named
}

// nameEach leaves out one that is given no name. Going back from the first is errBack.
func nameEach(unnamed []estate.Member, added []config.Company, ask func(screen) error) (_ []config.Company, err error) {
	all, zone := make([]config.Company, len(unnamed)), ""
	for i := 0; i < len(unnamed) && err == nil; i++ {
		c, about := &all[i], setup.DescribeMember(unnamed[i])
		name := c.Name
		err = ask(enterText(fmt.Sprintf("Its name (%d of %d; leave empty to skip)", i+1, len(all)), &name, func(typed string) error {
			if strings.TrimSpace(typed) == "" {
				return nil
			}
			return setup.CheckCompanyName(typed, unnamed[i].ID, slices.Concat(added, all))
		}).withText(about))
		if errors.Is(err, errBack) && i > 0 {
			i, err = i-2, nil
			continue
		}
		if err != nil || strings.TrimSpace(name) == "" {
			continue
		}
		// Most customers share the last one's.
		zone = cmp.Or(c.Timezone, zone)
		if err = ask(enterText("Its time zone, such as Europe/London", &zone, func(typed string) error {
			_, err := setup.CheckZone(typed)
			return err
		}).withText(about)); errors.Is(err, errBack) {
			i, err = i-1, nil
		} else if err == nil {
			*c = config.Company{ID: unnamed[i].ID, Name: name, Timezone: zone}
		}
	}
	return slices.DeleteFunc(all, func(c config.Company) bool { return c.ID == "" }), err
}
