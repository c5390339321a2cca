package console

import (
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// list is a kind of record to browse. It is a query, so that any column sorts and filters alike.
type list struct {
	Name, Title, Noun string
	// Filter is the part that chooses its site and type, if it has any. Window is its usual one, if it has figures.
	Filter, Window string
	// from gives its columns and the ids behind them.
	from string
	// columns are those that are shown. It is sorted by the first, unless another is chosen.
	columns string
	// narrowedBy has the column that each parameter of the address must equal.
	narrowedBy map[string]string
}

var lists = []list{
	{
		Name: "devices", Title: "Devices", Noun: "device", Filter: "devices",
		from:       `SELECT *, id AS deviceId, CASE WHEN enabled = 0 THEN 'Disabled' WHEN maintenanceMode THEN 'In maintenance' ELSE 'On' END AS polling FROM devices`,
		columns:    "name ipAddress location deviceType model version collector polling",
		narrowedBy: map[string]string{"site": "location", "type": "deviceType", "collector": "collectorId", "state": "polling", "device": "deviceId"},
	},
	{
		Name: "links", Title: "Links", Noun: "link", Filter: "site", Window: "1h",
		from:       `SELECT *, name AS item FROM interfaces`,
		columns:    "device item alias site state speed utilisation bitsPerSecond errors discards",
		narrowedBy: map[string]string{"site": "site", "device": "deviceId"},
	},
	{
		Name: "subnets", Title: "Subnets", Noun: "subnet",
		from:       `SELECT *, id AS subnetId FROM subnets`,
		columns:    "subnet description vlan vrf parent usedCount addressCount usedPercent collector lastScan",
		narrowedBy: map[string]string{"collector": "collectorId", "subnet": "subnetId"},
	},
	{
		Name: "collectors", Title: "Collectors", Noun: "collector",
		from: `SELECT c.name, c.ipAddress, c.location, c.version, c.id AS collectorId, coalesce(c.needsRestartSince, CASE WHEN c.needsRestart THEN 'Yes' END) AS restartWanted, coalesce(d.polled, 0) AS polled
			FROM collectors c LEFT JOIN (SELECT collectorId, count(*) AS polled FROM devices GROUP BY 1) d ON d.collectorId = c.id`,
		columns:    "name ipAddress location version polled restartWanted",
		narrowedBy: map[string]string{"collector": "collectorId"},
	},
}

// sqlText keeps what was typed a text.
func sqlText(text string) string {
	return "'" + strings.NewReplacer("'", "''", "\x00", "").Replace(text) + "'"
}

// order gives the column to sort by, which is one of the list's own.
func (l list) order(r *http.Request) (column string, descending bool) {
	columns := strings.Fields(l.columns)
	if column, descending = strings.CutPrefix(r.FormValue("sort"), "-"); !slices.Contains(columns, column) {
		return columns[0], false
	}
	return column, descending
}

// asked is the call for the rows that a request chooses. Only a page needs the ids.
func (l list) asked(r *http.Request, withIDs bool) (tool string, _ arguments) {
	columns, conditions := strings.Fields(l.columns), []string{"1"}
	selected := slices.Clone(columns)
	for _, parameter := range slices.Sorted(maps.Keys(l.narrowedBy)) {
		column := l.narrowedBy[parameter]
		if value := r.FormValue(parameter); value != "" {
			conditions = append(conditions, column+" = "+sqlText(value))
		}
		if withIDs && strings.HasSuffix(column, "Id") {
			selected = append(selected, column)
		}
	}
	for word := range strings.FieldsSeq(r.FormValue("q")) {
		conditions = append(conditions, fmt.Sprintf("instr(lower(concat_ws(' ', %s)), lower(%s))", strings.Join(columns, ", "), sqlText(word)))
	}
	by, descending := l.order(r)
	args := arguments{"sql": fmt.Sprintf("SELECT %s FROM (%s) WHERE %s ORDER BY %s %s NULLS LAST, 1, 2",
		strings.Join(selected, ", "), l.from, strings.Join(conditions, " AND "), by, map[bool]string{true: "DESC"}[descending])}
	if l.Window != "" {
		args = args.with(windowOf(r, l.Window))
	}
	return "query", args
}

func (l list) page(r *http.Request) (template.HTML, error) {
	return render(r, "browse", struct {
		list
		All    []list
		Choice windowChoice
	}{l, lists, anyWindow(l.Window)})
}

func (c *Console) rowsOf(l list) Body {
	return func(r *http.Request) (template.HTML, error) {
		in := c.reading(r)
		tool, args := l.asked(r, true)
		doc, err := in.read(tool, args.with(arguments{"offset": offsetOf(r), "limit": pageSize}))
		if err != nil {
			return "", err
		}
		rows, total := pageOf(tableIn(doc, ""))
		view := rowsView{
			Heading: words.Count(total, l.Noun), Rows: gridOf(rows, strings.Fields(l.columns), byID), Pager: pagerOf(r, len(rows), total), Notes: in.notes(),
			Empty: "None matches.", Download: l.Name,
		}
		by, descending := l.order(r)
		for i, heading := range view.Rows.Headings {
			// Figures are first wanted from the highest.
			down := heading.Class == "num"
			if heading.Column == by {
				down, view.Rows.Headings[i].Badge = !descending, map[bool]string{true: "descending", false: "ascending"}[descending]
			}
			view.Rows.Headings[i].Link = viewerOf(r).here("sort", map[bool]string{true: "-"}[down]+heading.Column)
		}
		return render(r, "rows", view)
	}
}

// rowsView is a page of a list. Download names it for that, if it can be.
type rowsView struct {
	Heading, Empty, Download string
	Rows                     grid
	Pager                    pager
	Notes                    notes
}
