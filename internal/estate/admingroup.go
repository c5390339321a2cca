package estate

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// groupLife is how long what an admin group showed is taken to hold. Its device list is that of every company together.
const groupLife = 24 * time.Hour

// Member is a company as an admin group's records show it, which is without a name.
type Member struct {
	ID      string `json:"id"`
	Devices int    `json:"devices"`
	// Sites has the largest first, and Collectors those whose names the fewest others share.
	Sites      []string `json:"sites"`
	Collectors []string `json:"collectors"`
}

// learnedGroup is a look at one. A change to it needs a new topic.
type learnedGroup struct {
	At      time.Time `json:"at"`
	Members []Member  `json:"members"`
}

// Group gives the companies of the user's admin group, from a look that is at most so old. It gives none where Lumics has no such route for this user.
func (e *Estate) Group(ctx context.Context, oldest time.Duration) []Member {
	user, err := e.User(ctx)
	group := user.Ref("adminGroup")
	if !e.cfg.AllowCrossCompany || err != nil || !config.IsID(group) {
		return nil
	}
	// It is filed as a company would be, under the group's id.
	home, topic := e.open(group), "members v1 "+user.ID()
	var last learnedGroup
	if json.Unmarshal(home.Learned(topic), &last) == nil && !last.At.After(e.Now()) && e.Now().Sub(last.At) < oldest {
		return last.Members
	}
	brief, stop := task.Share(ctx, 0.3)
	defer stop()
	members, err := e.readGroup(brief, group)
	if err != nil && !fault.Is(err, fault.NotFound, fault.Forbidden, fault.BadRequest, fault.InvalidResponse) {
		caveat.Add(ctx, caveat.Unread.About("companies", "The admin group could not be read (%s), so a company that was never added may be missing.", fault.From(err).Code))
		return last.Members
	}
	if err == nil || len(members) > 0 || last.Members == nil {
		last.Members = members
	}
	last.At = e.Now()
	home.Learn(topic, []byte(record.JSON(last)))
	return last.Members
}

// readGroup gives what it found, even with an error.
func (e *Estate) readGroup(ctx context.Context, group string) (all []Member, err error) {
	type seen struct{ company, name string }
	found := map[*Kind][]seen{}
	for _, kind := range []*Kind{Collector, Device} {
		_, err = e.readWhole(ctx, kind, lumics.GroupRecords(group, kind.Route), func() { found[kind] = nil }, func(r record.Record) error {
			name := strings.TrimSpace(r.Text(map[*Kind]string{Collector: "name", Device: "location"}[kind]))
			if id := strings.ToLower(r.Ref("company")); config.IsID(id) {
				found[kind] = append(found[kind], seen{company: unique.Make(id).Value(), name: unique.Make(name).Value()})
			}
			return nil
		})
		if err != nil {
			break
		}
	}
	members, sites, bearers := map[string]*Member{}, map[string]map[string]int{}, map[string]int{}
	for kind, records := range found {
		for _, r := range records {
			if members[r.company] == nil {
				members[r.company], sites[r.company] = &Member{ID: r.company}, map[string]int{}
			}
			if m := members[r.company]; kind == Collector {
				m.Collectors, bearers[r.name] = append(m.Collectors, r.name), bearers[r.name]+1
			} else if m.Devices++; r.name != "" {
				sites[r.company][r.name]++
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(members)) {
		m, sizes := members[id], sites[id]
		m.Sites = slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b)) })
		slices.SortFunc(m.Collectors, func(a, b string) int { return cmp.Or(bearers[a]-bearers[b], strings.Compare(a, b)) })
		all = append(all, *m)
	}
	return all, err
}
