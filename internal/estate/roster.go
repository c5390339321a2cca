package estate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// ReachProfiles lets companies be read with the credentials of other profiles. open gives a profile's estate, and is asked once for each.
func (e *Estate) ReachProfiles(open func(profile string) *Estate) {
	var opened sync.Map
	e.via = func(profile string) *Estate {
		once, _ := opened.LoadOrStore(profile, sync.OnceValue(func() *Estate {
			other := open(profile)
			other.provider, other.keeper = e, e.keeper
			return other
		}))
		return once.(func() *Estate)()
	}
}

// added gives the companies that the user has named. Without the setting, there are none.
func (e *Estate) added() ([]config.Company, error) {
	if e.provider != nil {
		return e.provider.added()
	}
	if !e.cfg.AllowCrossCompany {
		return nil, nil
	}
	all, err := e.cfg.AddedCompanies()
	if err != nil {
		return nil, fault.New(fault.NotConfigured, "%v.", err)
	}
	return all, nil
}

// HasAdded reports whether the user has named any company but the pinned one, so that it is no longer plain which a change is for.
func (e *Estate) HasAdded(ctx context.Context) bool {
	all, _ := e.added() // Whatever opens a company reports that.
	pin, _ := e.Pin(ctx)
	return slices.ContainsFunc(all, func(entry config.Company) bool { return entry.ID != pin && e.mayKnow(ctx, entry) })
}

// mayKnow reports whether the caller may be told of a company. One who brings their own token, or would need a profile's, may if their token sees it.
func (e *Estate) mayKnow(ctx context.Context, entry config.Company) bool {
	ownToken := e.cfg.HTTP.ClientTokens && e.cfg.Transport != config.Stdio
	if e.provider != nil || !ownToken && (entry.Via == "" || e.via != nil) {
		return true
	}
	err := e.open(entry.ID).Probe(ctx)
	if err != nil && !fault.Is(err, fault.NotPermitted) {
		caveat.Add(ctx, caveat.Unread.About("companies", "A company may be missing, since Lumics did not say whether this token sees it (%s).", fault.From(err).Code))
	}
	return err == nil
}

// entry is zero for a company that nobody has named.
func (c *Company) entry(ctx context.Context) config.Company {
	all, _ := c.estate.added() // Opening the company has reported that.
	if at := slices.IndexFunc(all, func(entry config.Company) bool { return entry.ID == c.id }); at >= 0 && c.estate.mayKnow(ctx, all[at]) {
		return all[at]
	}
	return config.Company{}
}

// Name is the one that the user gave it, or Lumics's if it is the user's own. It is empty for any other.
func (c *Company) Name(ctx context.Context) string {
	if name := c.entry(ctx).Name; name != "" {
		return name
	}
	if user, err := c.estate.User(ctx); err == nil && strings.EqualFold(user.Ref("company"), c.id) {
		return user.Text("company.name")
	}
	return ""
}

// Label is its name, or else its id.
func (c *Company) Label(ctx context.Context) string { return cmp.Or(c.Name(ctx), c.id) }

// Via names the profile whose credential reads it, or is empty.
func (c *Company) Via() string {
	if c.estate.provider == nil {
		return ""
	}
	return c.estate.cfg.Profile
}

// Allowing gives some settings with only the changes that the company's own profile allows too.
func (c *Company) Allowing(cfg config.Config) config.Config {
	if c == nil || c.estate.provider == nil {
		return cfg
	}
	return cfg.Within(c.estate.cfg)
}

// Estate is that of the credential which reads it.
func (c *Company) Estate() *Estate { return c.estate }

// openAmong opens a company with its own profile's credential, if it has one.
func (e *Estate) openAmong(added []config.Company, id string) *Company {
	for _, entry := range added {
		if entry.ID == id && entry.Via != "" && e.via != nil {
			return e.via(entry.Via).open(id)
		}
	}
	return e.open(id)
}

// named finds one of many by its name.
func (e *Estate) named(ctx context.Context, added []config.Company, name string) (*Company, error) {
	same := naming.Pick(added, name, func(entry config.Company) string { return entry.Name }, naming.Same)
	if same = slices.DeleteFunc(same, func(entry config.Company) bool { return !e.mayKnow(ctx, entry) }); len(same) > 1 {
		return nil, fault.New(fault.Ambiguous, "%d companies are called %q. Give an id.", len(same), words.Clip(name, 60)).Advising(remedy.FindCompany, "")
	} else if len(same) == 1 {
		return e.openAmong(added, same[0].ID), nil
	}
	all, err := e.Companies(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, company := range all {
		if names = append(names, company.Label(ctx)); naming.Same(names[len(names)-1], name) {
			return company, nil
		}
	}
	return nil, fault.New(fault.NotFound, "No company is called %q. The nearest are: %s.", words.Clip(name, 60), strings.Join(words.Nearest(name, names, 3), ", ")).Advising(remedy.FindCompany, "")
}

// Companies gives all that the caller may work in, by name: the pinned one, those that the user added, and those of an admin group.
// It fails only if it can find none.
func (e *Estate) Companies(ctx context.Context) ([]*Company, error) {
	added, err := e.added()
	if err != nil {
		return nil, err
	}
	var ids []string
	pin, unpinned := e.Pin(ctx)
	if unpinned == nil {
		ids = append(ids, pin)
	} else if !fault.Is(unpinned, fault.NotConfigured) {
		caveat.Add(ctx, caveat.Unread.About("companies", "The user's own company may be missing. %s", fault.From(unpinned).Message))
	}
	known := make([]bool, len(added))
	task.Each(len(added), e.cfg.MaxConcurrency, func(i int) { known[i] = e.mayKnow(ctx, added[i]) })
	for i, entry := range added {
		if known[i] {
			ids = append(ids, entry.ID)
		}
	}
	for _, member := range e.Group(ctx, groupLife) {
		ids = append(ids, member.ID)
	}
	if ids == nil {
		return nil, unpinned
	}
	var all []*Company
	labels := map[*Company]string{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		company := e.openAmong(added, id)
		all, labels[company] = append(all, company), company.Label(ctx)
	}
	slices.SortStableFunc(all, func(a, b *Company) int { return naming.Compare(labels[a], labels[b]) })
	return all, nil
}

// Probe fails unless Lumics answers for the company, and shows that the credential sees it. That usually takes one small request.
func (c *Company) Probe(ctx context.Context) error {
	for _, set := range []Set{Collectors, Subnets} {
		list, err := c.ListWithDoubt(ctx, set)
		if err != nil && !fault.Is(err, fault.Forbidden, fault.NotFound) {
			return err
		}
		if err == nil && (len(list.Records) > 0 || list.Doubt == "") {
			return nil
		}
	}
	return fault.New(fault.NotPermitted, "This user sees nothing in company %s. Check the id, or ask a Lumics administrator for access.", c.id)
}

// DeviceCount takes it from the local copy if that has one, since the list may be long.
func (c *Company) DeviceCount(ctx context.Context) (int, error) {
	if store, err := c.locate(ctx); err == nil && store.Exists() {
		lists, _ := store.Lists() // Lumics can be asked instead.
		if list, held := lists[Devices.key()]; held && !list.Outdated && list.Doubt == "" && c.Now().Sub(list.Looked) < refreshAfter {
			return list.Size, nil
		}
	}
	list, err := c.List(ctx, Devices)
	return len(list.Records), err
}
