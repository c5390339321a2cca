package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/tidwall/gjson"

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

func runQuery(ctx context.Context, env Env, company *estate.Company, args queryArgs) (*document.Document, error) {
	window, err := pastWindow(args.Lookback, args.From, args.To, time.Hour, company.Clock(ctx))
	if err != nil {
		return nil, err
	}
	limit := task.Most(ctx, cmp.Or(args.Limit, rowsPerPage))
	statement := sqlbox.Statement{SQL: args.SQL, Offset: args.Offset, Limit: limit, Limits: sqlbox.Usual}
	if zone, _, err := company.Zone(ctx); err == nil {
		statement.Zone = zone.String()
	}
	answer, err := tables.Query(ctx, statement, tables.Company{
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
	})
	if err == nil && answer.Zoned {
		_, err = company.Clock(ctx).Zone() // This says which it is.
	}
	if err != nil {
		return nil, err
	}
	table := document.Table{Columns: document.OpenColumns(answer.Columns), Hints: answer.Hints}
	for i, measure := range answer.Measures {
		if measure {
			table.Columns[i].Type = document.Measure
		}
	}
	for _, row := range answer.Rows {
		table.Rows = append(table.Rows, record.Of(record.Members(gjson.Parse(row))...))
	}
	summary := ""
	if answer.OfWindow {
		summary = "from " + window.String()
	}
	list := args.page(summary, "row", limit, table)
	list.Tables[0].Page.Of = answer.Total
	return list, nil
}
