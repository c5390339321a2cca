package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/table"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	longestCompanyName = 80
	// groupWait keeps a route that may not exist from holding up the wizard.
	groupWait = 20 * time.Second
)

// OtherCompanies reports whether the answers allow working in them.
func (a Answers) OtherCompanies() bool { return isOn(a.Settings, "ALLOW_CROSS_COMPANY") }

func (a Answers) SetOtherCompanies(allowed bool) {
	value := map[bool]string{true: "on"}[allowed]
	a.Settings["ALLOW_CROSS_COMPANY"], a.gates["ALLOW_CROSS_COMPANY"] = value, value
}

// Group gives the companies of a signed-in user's admin group, and keeps nothing.
func (s Setup) Group(ctx context.Context, a Answers, identity Identity) []estate.Member {
	cfg, _, _ := a.Config() // Signing in has checked them.
	endpoint, err := endpointFor(cfg)
	if err != nil || identity.source == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, groupWait)
	defer cancel()
	cfg.AllowCrossCompany, cfg.ConfigDir = true, ""
	return estate.New(cfg, endpoint, identity.source, estate.NewCache(0), time.Now).Group(ctx, 0)
}

// Unnamed keeps the members that neither Lumics nor the user has named.
func (s Setup) Unnamed(a Answers, identity Identity, members []estate.Member) []estate.Member {
	added, _ := s.configOf(a).AddedCompanies() // Saving reports a file that cannot be read.
	return slices.DeleteFunc(slices.Clone(members), func(m estate.Member) bool {
		return m.ID == identity.ownCompanyID || slices.ContainsFunc(added, func(c config.Company) bool { return c.ID == m.ID })
	})
}

// DescribeMember says what tells whose a company is.
func DescribeMember(m estate.Member) string {
	return words.Visible(fmt.Sprintf("Company %s has %s.", m.ID, words.Count(m.Devices, "device"))) +
		"\nSites: " + words.Visible(cmp.Or(words.Some(m.Sites, 6), "none named")) + "\nCollectors: " + words.Visible(cmp.Or(words.Some(m.Collectors, 6), "none"))
}

// CheckCompanyName refuses one that companyId could not take. The other companies are those that it must differ from.
func CheckCompanyName(name, id string, others []config.Company) error {
	switch name = strings.TrimSpace(name); {
	case name == "":
		return errors.New("it needs a name")
	case len(name) > longestCompanyName || words.Visible(name) != name:
		return fmt.Errorf("a name is one line of at most %d bytes", longestCompanyName)
	case strings.EqualFold(name, config.AllCompanies) || config.IsID(name):
		return fmt.Errorf("%q cannot be a name, since companyId takes it for something else", name)
	}
	if at := slices.IndexFunc(others, func(c config.Company) bool { return c.ID != id && naming.Same(c.Name, name) }); at >= 0 {
		return fmt.Errorf("company %s is already called %q: give each a name of its own", others[at].ID, others[at].Name)
	}
	return nil
}

// CheckZone gives a zone's name as it is saved. None stays none.
func CheckZone(name string) (string, error) {
	if strings.TrimSpace(name) == "" {
		return "", nil
	}
	zone, err := when.ParseZone(name)
	if err != nil {
		return "", fmt.Errorf("the time zone %q %w", words.Clip(name, 60), err)
	}
	return zone.String(), nil
}

// checked gives a company as it is saved.
func checked(cfg config.Config, c config.Company) (_ config.Company, err error) {
	given := c.ID
	if c.ID, err = config.ParseCompanyID(strings.TrimSpace(c.ID)); err != nil {
		return c, fmt.Errorf("%q is neither an id, of 24 hexadecimal digits, nor the name of a company that was added", words.Clip(given, 40))
	}
	if c.Timezone, err = CheckZone(c.Timezone); err != nil {
		return c, err
	}
	c.Name, c.Via = strings.Join(strings.Fields(c.Name), " "), strings.ToLower(strings.TrimSpace(c.Via))
	if c.Via == "" {
		return c, nil
	}
	profiles, err := cfg.ConfigDir.Profiles()
	if err == nil && profiles[c.Via].Credential.ID == "" {
		err = fmt.Errorf("no profile %q has a credential: save the company's own with lumics-mcp login --profile %s", words.Clip(c.Via, 40), words.Clip(c.Via, 40))
	}
	return c, err
}

// CheckCompanies refuses what AddCompanies would of some companies by themselves.
func CheckCompanies(cfg config.Config, companies []config.Company) error {
	_, err := withCompanies(cfg, nil, companies)
	return err
}

// AddCompanies saves all of them or none.
func AddCompanies(ctx context.Context, cfg config.Config, companies []config.Company) error {
	return cfg.EditCompanies(ctx, func(all []config.Company) ([]config.Company, error) { return withCompanies(cfg, all, companies) })
}

// withCompanies adds some to all. Of one that is there already, what is left empty stays as it was.
func withCompanies(cfg config.Config, all, companies []config.Company) ([]config.Company, error) {
	var changed []int
	for _, given := range companies {
		if at := slices.IndexFunc(all, func(other config.Company) bool { return naming.Same(other.Name, given.ID) }); at >= 0 {
			given.ID = all[at].ID
		}
		c, err := checked(cfg, given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w. Nothing was saved", words.Visible(words.Clip(cmp.Or(given.Name, given.ID), longestCompanyName)), err)
		}
		at := slices.IndexFunc(all, func(other config.Company) bool { return other.ID == c.ID })
		if at < 0 {
			at, all = len(all), append(all, c)
		} else if slices.Contains(changed, at) && all[at] != c {
			return nil, fmt.Errorf("company %s is given twice, differently. Nothing was saved", c.ID)
		}
		all[at], changed = config.Company{ID: c.ID, Name: cmp.Or(c.Name, all[at].Name), Timezone: cmp.Or(c.Timezone, all[at].Timezone), Via: cmp.Or(c.Via, all[at].Via)}, append(changed, at)
	}
	for _, at := range changed {
		if err := CheckCompanyName(all[at].Name, all[at].ID, all); err != nil {
			return nil, fmt.Errorf("company %s: %w. Nothing was saved", all[at].ID, err)
		}
	}
	return all, nil
}

// RemoveCompany forgets what was said of the one with an id or a name.
func RemoveCompany(ctx context.Context, cfg config.Config, reference string) (removed config.Company, err error) {
	err = cfg.EditCompanies(ctx, func(all []config.Company) ([]config.Company, error) {
		at := slices.IndexFunc(all, func(c config.Company) bool { return naming.Same(c.ID, reference) || naming.Same(c.Name, reference) })
		if at < 0 {
			return nil, fmt.Errorf("no company %q was added to the profile %s: see %s", words.Clip(reference, longestCompanyName), cfg.Profile, cfg.Command("companies list"))
		}
		removed = all[at]
		open, _ := change.OpenWindows(cfg.ConfigDir, time.Now) // Sync reports one that cannot be read.
		if at := slices.IndexFunc(open, func(w change.OpenWindow) bool { return w.Company == removed.ID }); at >= 0 && removed.Via != "" {
			return nil, fmt.Errorf("%s Only its own profile could end that, so undo it first", open[at])
		}
		return slices.Delete(all, at, at+1), nil
	})
	return removed, err
}

// ReadCompanies reads a table of them, such as the list with its names filled in. It counts the rows without a name, and leaves them out.
func ReadCompanies(path string) (companies []config.Company, unnamed int, _ error) {
	content, err := files.In("").AndAnyNamed().Read(path, table.MaxBytes)
	if err != nil {
		return nil, 0, err
	}
	source, err := table.Open(content, "")
	if err != nil {
		return nil, 0, err
	}
	known, _ := table.NewVocabulary([]string{"id", "name", "timezone", "via"}, map[string]string{
		"id": "companyid customerid lumicsid", "name": "companyname customername company customer client", "timezone": "zone tz", "via": "profile",
	}, nil) // No columns were chosen, which could be wrong.
	found, err := source.Find(known)
	if err != nil {
		return nil, 0, err
	}
	if known.Column(found.Header, "id") < 0 || known.Column(found.Header, "name") < 0 {
		return nil, 0, fmt.Errorf("%s needs a header with the columns id and name, and may have timezone and via; it has %s", path, table.Quoted(found.Header.Cells))
	}
	var flaws table.Tally
	for _, t := range found.Tables {
		for _, row := range t.Rows {
			cell := func(field string) string { return table.Clean(row.Cell(known.Column(t.Header, field))) }
			c := config.Company{ID: strings.ToLower(cell("id")), Name: cell("name"), Timezone: cell("timezone"), Via: cell("via")}
			_, badZone := CheckZone(c.Timezone)
			switch bad := cmp.Or(badZone, CheckCompanyName(c.Name, c.ID, companies)); {
			case row.Flaw != "":
				flaws.Add(row.Number, row.Flaw)
			case !config.IsID(c.ID):
				flaws.Add(row.Number, fmt.Sprintf("The id %q is not 24 hexadecimal digits. If a spreadsheet made a number of it, format that column as text.", words.Clip(c.ID, 40)))
			case c.Name == "":
				unnamed++
			case bad != nil:
				flaws.Add(row.Number, strings.ToUpper(bad.Error()[:1])+bad.Error()[1:]+".")
			default:
				companies = append(companies, c)
			}
		}
	}
	if flaws.Rows > 0 {
		return nil, 0, fmt.Errorf("nothing was saved. %s", flaws.Text(1500))
	}
	return companies, unnamed, nil
}

// DescribeAdded says what was saved, and what is still to do.
func DescribeAdded(cfg config.Config, companies []config.Company) (outcome Outcome) {
	saved, _ := cfg.AddedCompanies() // They have just been written.
	var names, zoneless []string
	for _, c := range saved {
		if slices.ContainsFunc(companies, func(given config.Company) bool { return naming.Same(given.ID, c.ID) || naming.Same(given.ID, c.Name) }) {
			if names = append(names, c.Name+map[bool]string{true: " (" + c.Timezone + ")"}[c.Timezone != ""]); c.Timezone == "" {
				zoneless = append(zoneless, c.Name)
			}
		}
	}
	outcome.Add(Done, "Saved %s: %s", words.Count(len(names), "company"), words.Some(names, 5))
	if zoneless != nil {
		outcome.Add(Warning, "Without a time zone, days and months are UTC's for %s.", words.Some(zoneless, 5))
	}
	if !cfg.AllowCrossCompany {
		outcome.Add(Warning, "Other companies are not allowed yet. Run %s --allow-companies, or set LUMICS_ALLOW_CROSS_COMPANY=on.", cfg.Command("setup"))
	}
	return outcome
}
