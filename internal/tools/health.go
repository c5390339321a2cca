package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

const (
	// troublesPerPage keeps a page of findings to a few thousand characters.
	troublesPerPage = 20
	// leastRanked is how many rows a ranking shows when fewer are in trouble.
	leastRanked = 10
)

type whereArg struct {
	Where []string `json:"where" arg:"whole" doc:"On devices: location=Dallas"`
}

type scopeArgs struct {
	DeviceIDs []string `json:"deviceIds"`
	whereArg
}

func (a scopeArgs) scope() estate.Scope { return estate.Scope{Devices: a.DeviceIDs, Where: a.Where} }

type showArg struct {
	Show string `json:"show" arg:"enum=active|all"`
}

func (a showArg) all() bool { return a.Show == "all" }

// shown leaves out what is set aside, unless all is asked for.
func (a showArg) shown(incidents []rules.Incident) []rules.Incident {
	return slices.DeleteFunc(slices.Clone(incidents), func(in rules.Incident) bool { return !a.all() && in.Aside() != "" })
}

// noteSetAside keeps anything from vanishing in silence.
func noteSetAside(ctx context.Context, s health.SetAside, hidden bool) {
	if s != (health.SetAside{}) {
		caveat.Add(ctx, caveat.Method.Of("set aside", note.SetAside{Acknowledged: s.Acknowledged, Muted: s.Muted, Planned: s.Planned, UnderOwnLimit: s.UnderOwnLimit, Hidden: hidden}))
	}
}

func anyActive(incidents []rules.Incident) bool {
	return slices.ContainsFunc(incidents, rules.Incident.Active)
}

type pageArgs struct {
	Limit  int `json:"limit" arg:"min=1,max=1000"`
	Offset int `json:"offset"`
}

// page makes a table a list, of which usual rows are shown unless another number is asked for.
func (a pageArgs) page(summary, noun string, usual int, table document.Table) *document.Document {
	table.Page = &document.Page{Noun: noun, Offset: a.Offset, Limit: cmp.Or(a.Limit, usual)}
	return document.List(summary, table)
}

type healthArgs struct {
	Area string `json:"area" arg:"enum=interfaces|reachability|storage|hardware|http|device" doc:"Default: all, troubles only"`
	Item string `json:"item" doc:"Component name or alias: *WAN*"`
	scopeArgs
	windowArgs
	SortBy string `json:"sortBy" doc:"A column, such as utilisation or errors"`
	showArg
	pageArgs
}

// ordering reads sortBy, which implies its area.
func (a *healthArgs) ordering() (*health.Ordering, error) {
	asked := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(a.SortBy)), "utilization", "utilisation")
	asked = cmp.Or(map[string]string{"traffic": "bitspersecond", "rtt": "roundtripms", "latency": "roundtripms", "packetloss": "loss", "roundtrip": "roundtripms", "used": "usedpercent", "responsetime": "responsems"}[asked], asked)
	if asked == "" || asked == "issue" {
		return nil, nil
	}
	for name, ordering := range health.Orderings {
		if strings.ToLower(name) != asked {
			continue
		}
		if a.Area = cmp.Or(a.Area, string(ordering.Area)); a.Area != string(ordering.Area) {
			return nil, fault.Invalid("sortBy %s is for the area %s. Leave one of the two out.", name, ordering.Area)
		}
		return &ordering, nil
	}
	return nil, fault.Invalid("sortBy cannot be %q. It can be %s.", words.Clip(a.SortBy, 40), strings.Join(slices.Sorted(maps.Keys(health.Orderings)), ", "))
}

// assistant words what tools give.
func assistant(ctx context.Context) wording.Reader { return wording.Reader{All: task.WantsAll(ctx)} }

// question asks about a window, with the maintenance that the journal and the local copy know of.
func question(ctx context.Context, env Env, company *estate.Company, window when.Window) health.Question {
	return health.Question{Window: window, Memory: health.Recall(ctx, company), Switches: func(since time.Time) map[string][]rules.Switch {
		return events.Switches(changesIn(ctx, env, company, when.Window{From: since, To: company.Now()}, ""))
	}}
}

// collectorNames reads them only if one is asked for.
func collectorNames(ctx context.Context, company *estate.Company) func(id string) string {
	names := sync.OnceValue(func() estate.Names { return company.Names(ctx, estate.Devices)() })
	return func(id string) string { return names().Of(id) }
}

func problemRows(ctx context.Context, company *estate.Company, problems []rules.Incident) (rows []wording.Problem) {
	collector := collectorNames(ctx, company)
	for _, in := range problems {
		rows = append(rows, assistant(ctx).Problem(in, collector))
	}
	return rows
}

// nouns are what the rows of each area that can be ranked are.
var nouns = map[health.Area]string{health.Interfaces: "link", health.Reachability: "device", health.Storage: "volume", health.HTTP: "web check"}

func checkHealth(ctx context.Context, env Env, company *estate.Company, args healthArgs) (*document.Document, error) {
	ordering, err := args.ordering()
	if err != nil {
		return nil, err
	}
	window, err := args.window(ctx, company)
	if err != nil {
		return nil, err
	}
	devices, err := company.DevicesIn(ctx, args.scope())
	if err != nil {
		return nil, err
	}
	q, area := question(ctx, env, company, window), health.Area(args.Area)
	areas := []health.Area{area}
	if q.Item = strings.TrimSpace(args.Item); q.Item != "" && area == "" {
		areas = health.OfComponents
	} else if q.Item != "" && !slices.Contains(health.OfComponents, area) {
		return nil, fault.Invalid("item picks components, and the area %s has whole devices. Use where or deviceIds for those.", area)
	}
	if areas[0] != "" {
		q.Checks, q.OnlyOwners = health.ChecksOf(areas...), area != health.Reachability
	}
	found := health.Assess(ctx, source.New(ctx, company, devices), q)
	conditions := found.Conditions(areas...)
	if areas[0] != "" && conditions == nil && !caveat.Incomplete(ctx) {
		found.NoteNothing(ctx, q.Checks, q.Item)
	}
	if nouns[area] == "" && q.Item == "" {
		inArea := map[*model.Device]bool{}
		for _, c := range conditions {
			inArea[c.Device] = true
		}
		// Silence bears on an area only if the device has something of it.
		problems := slices.DeleteFunc(found.Problems(), func(in rules.Incident) bool {
			return area != "" && !slices.ContainsFunc(in.Members, func(e rules.Episode) bool {
				return inArea[e.Device] && (e.Open || e.Check.Kind != "" || area == health.Device)
			})
		})
		noteSetAside(ctx, health.CountAside(problems), !args.all())
		list := args.page("from "+window.String(), "problem", troublesPerPage, document.TableOf("", problemRows(ctx, company, args.shown(problems))))
		list.Troubled = anyActive(problems)
		return list, nil
	}
	troubled, over, silent := 0, 0, map[*model.Device]bool{}
	noteSetAside(ctx, health.CountAside(found.Problems()), false)
	active := false
	for _, c := range conditions {
		if c.Troubled() {
			if troubled++; !c.Troubles[0].Open {
				over++
			}
		} else if c.Silence != nil && c.Silence.Problem() {
			active = active || c.Silence.Active()
			silent[c.Device] = true
		}
	}
	summary := fmt.Sprintf("from %s, %d in trouble", window, troubled-over)
	if over > 0 {
		summary += fmt.Sprintf(", %d recovered", over)
	}
	if len(silent) > 0 {
		summary += ", and " + words.Count(len(silent), "device") + " silent"
	}
	if q.Item == "" && len(silent) > 0 && len(devices) > 1 {
		conditions = health.BySilentDevice(conditions)
	}
	if ordering != nil {
		ordering.Sort(conditions)
	}
	noteLimits(ctx, found, q.Checks)
	// Only the page becomes rows, since a ranking may have tens of thousands.
	limit, rest := task.Most(ctx, cmp.Or(args.Limit, min(max(troubled+len(silent), leastRanked), troublesPerPage))), conditions[min(args.Offset, len(conditions)):]
	table := conditionsTable(ctx, "", rest[:min(limit, len(rest))], func(column string) bool { return column != "area" || area == "" })
	ranking := args.page(summary, cmp.Or(nouns[area], "component"), limit, table)
	ranking.Tables[0].Page.Of, ranking.Troubled = len(conditions), active || troubled > 0
	return ranking, nil
}

// noteLimits says by what a ranking's items are ok.
func noteLimits(ctx context.Context, found *health.Assessment, checks []rules.Check) {
	var limits note.Limits
	for _, check := range checks {
		if found.Judged[check.Rule] && check.Level > 0 {
			limits.Rules = append(limits.Rules, string(check.Issue))
		}
	}
	if limits.Rules != nil {
		caveat.Add(ctx, caveat.Method.Of("limits", limits))
	}
}

func conditionsTable(ctx context.Context, name string, conditions []health.Condition, keep func(column string) bool) document.Table {
	rows := make([]wording.Condition, len(conditions))
	for i, c := range conditions {
		rows[i] = assistant(ctx).Condition(c)
	}
	return withColumns(document.TableOf(name, rows), keep)
}

func withColumns(table document.Table, keep func(column string) bool) document.Table {
	table.Columns = slices.DeleteFunc(table.Columns, func(column document.Column) bool { return !keep(column.Name) })
	return table
}
