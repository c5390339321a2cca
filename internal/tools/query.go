package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/tables"
)

const rowsPerPage = 50

// queryDescription has the columns that most questions need. A test holds it to the tables.
const queryDescription = `Any list, count, ranking or join: one SQLite SELECT. Figures and problems are of the window.
devices(id name ipAddress location deviceType model version collectorId collector enabled maintenanceMode modules:ping,snmp,deviceConfigs createdAt json)
collectors(id name location version needsRestart)
interfaces(deviceId device site name alias speed:bit/s state:up|down|shut utilisation errors)
metrics(deviceId device site item role:cpu|memory|uptime(s)|loss|roundTrip|trafficIn|trafficOut|used|temperature… mean max last)
problems(id issue deviceId device site item detail since until minutes)
subnets(id subnet description vlan vrf parent usedCount addressCount usedPercent lastScan)
addresses(ipAddress subnetId subnet name dnsName macAddress state lastStatus)
components(componentType deviceId name) groups changes companies
Blanks are NULL. Text, IPs, MACs and times compare by meaning. Also in_prefix(ip,subnet) percentile(x,95) REGEXP. More: lumics://manual/query.md`

type queryArgs struct {
	SQL string `json:"sql" arg:"required"`
	windowArgs
	pageArgs
}

func (a queryArgs) tablesOf(ctx context.Context, env Env, company *estate.Company) (*tables.Company, error) {
	window, err := pastWindow(a.Lookback, a.From, a.To, time.Hour, company.Clock(ctx))
	return &tables.Company{
		Company: company, Window: window,
		Question: func(ctx context.Context) health.Question { return question(ctx, env, company, window) },
		Changes: func(ctx context.Context, withSteps bool) ([]record.Record, error) {
			listing, _ := Named("list_changes")
			if err := listing.checkExists(env.Config); err != nil {
				return nil, err
			}
			all, _, err := env.Changes.History(ctx, company, change.Selection{Limit: -1, Steps: withSteps})
			return all, err
		},
	}, err
}

func (a queryArgs) statement(ctx context.Context, zone *time.Location) sqlbox.Statement {
	return sqlbox.Statement{SQL: a.SQL, Offset: a.Offset, Limit: task.Most(ctx, cmp.Or(a.Limit, rowsPerPage)), Limits: sqlbox.Usual, Zone: cmp.Or(zone, time.UTC).String()}
}

func runQuery(ctx context.Context, env Env, company *estate.Company, args queryArgs) (*document.Document, error) {
	own, err := args.tablesOf(ctx, env, company)
	if err != nil {
		return nil, err
	}
	zone, _, _ := company.Zone(ctx) // A statement that needs it asks again.
	answer, err := tables.Query(ctx, args.statement(ctx, zone), false, own)
	if err == nil && answer.Zoned {
		_, err = company.Clock(ctx).Zone() // This says which it is.
	}
	if err != nil {
		return nil, err
	}
	for _, c := range own.Caveats() {
		caveat.Add(ctx, c)
	}
	return args.rowsOf(ctx, answer, map[bool]string{true: "from " + own.Window.String()}[answer.OfWindow]), nil
}

// runQueryOfAll runs one statement over every company's rows together.
func runQueryOfAll(ctx context.Context, env Env, args queryArgs) (*document.Document, error) {
	parts, err := reachAll[*tables.Company](ctx, env)
	var reached []*tables.Company
	for _, p := range parts {
		if quiet, _ := caveat.Collect(ctx); p.err == nil && err == nil {
			p.value, err = args.tablesOf(quiet, env, p.company)
			reached = append(reached, p.value)
		}
	}
	if err != nil {
		return nil, err
	}
	answer, err := tables.Query(ctx, args.statement(ctx, estate.ChosenZone(ctx)), true, reached...)
	if err != nil {
		return nil, err
	}
	if answer.Zoned && estate.ChosenZone(ctx) == nil {
		caveat.Add(ctx, caveat.Method.About("time zone", "Over all companies, the statement's times are in UTC unless timezone is given."))
	}
	for _, p := range parts {
		if p.err == nil {
			p.caveats = p.value.Caveats()
		}
	}
	return args.rowsOf(ctx, answer, amongCompanies(parts)), tell(ctx, parts)
}

func (a queryArgs) rowsOf(ctx context.Context, answer tables.Answer, summary string) *document.Document {
	table := document.Table{Columns: document.OpenColumns(answer.Columns), Hints: answer.Hints}
	for i, measure := range answer.Measures {
		if measure {
			table.Columns[i].Type = document.Measure
		}
	}
	for _, row := range answer.Rows {
		table.Rows = append(table.Rows, record.Of(record.Members(gjson.Parse(row))...))
	}
	list := a.page(summary, "row", task.Most(ctx, rowsPerPage), table)
	list.Tables[0].Page.Of = answer.Total
	return list
}
