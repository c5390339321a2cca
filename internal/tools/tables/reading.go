package tables

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
)

// Company is what the tables of one company are read from.
type Company struct {
	*estate.Company
	Window when.Window
	// Question asks about the window as the other tools do, with people's rules and notes.
	Question func(context.Context) health.Question
	// Changes gives the journal's, or says why this caller may not see them.
	Changes func(ctx context.Context, withSteps bool) ([]record.Record, error)
	// Caveats gives what Query had to say of this company.
	Caveats func() []caveat.Caveat
}

// Answer is a statement's result.
type Answer struct {
	*sqlbox.Result
	// OfWindow means that it rests on samples of the window.
	OfWindow bool
}

// companiesAtOnce is how many a table is read from at a time.
const companiesAtOnce = 4

// Query runs a statement, which needs no Tables, over the rows of some companies. If it is ofAll, SELECT * has the company.
// A table that only some fail to give is a caveat of theirs.
func Query(call context.Context, statement sqlbox.Statement, ofAll bool, companies ...*Company) (Answer, error) {
	for _, table := range All {
		table.Columns = slices.Clone(table.Columns)
		table.Columns[len(table.Columns)-1].Hidden = !ofAll
		statement.Tables = append(statement.Tables, table.Table)
	}
	ctx, stop := task.Share(call, 0.95)
	defer stop()
	p := &plan{tables: statement.Tables}
	for _, company := range companies {
		r := &reading{plan: p, company: company}
		r.ctx, company.Caveats = caveat.Collect(task.WithWidth(ctx, task.Width(ctx)/min(len(companies), companiesAtOnce)))
		p.readings = append(p.readings, r)
	}
	result, err := sqlbox.Run(call, statement, func(used sqlbox.Uses) func(sqlbox.Need) (*sqlbox.Rows, error) {
		p.used = used
		return p.start(statement.SQL)
	})
	if err != nil {
		return Answer{}, err
	}
	// A statement may end without a table that it names, whose caveats must not come at random.
	for _, wait := range p.early {
		_, _ = wait()
	}
	return Answer{result, p.names("metrics") || p.names("problems") || p.measuresLinks()}, nil
}

// plan is what one statement reads.
type plan struct {
	tables []sqlbox.Table
	used   sqlbox.Uses
	// quoted are the roles that it has as literals, if it names the metrics.
	quoted []role.Role
	// early has the reads that were begun before the statement asked for them.
	early    map[sqlbox.Need]func() (*sqlbox.Rows, error)
	readings []*reading
}

// reading is its reads of one company.
type reading struct {
	*plan
	company *Company
	ctx     context.Context
	// shared holds what several tables are made of.
	shared sync.Map
}

// read puts the companies' rows one after another. It fails only if all do.
func (p *plan) read(need sqlbox.Need) (*sqlbox.Rows, error) {
	table := All[slices.IndexFunc(All, func(t Table) bool { return t.Name == need.Table })]
	each, failures := make([]*sqlbox.Rows, len(p.readings)), make([]error, len(p.readings))
	task.Each(len(each), companiesAtOnce, func(i int) { each[i], failures[i] = table.read(p.readings[i].ctx, p.readings[i], need) })
	if len(each) > 0 && !slices.Contains(failures, nil) {
		return nil, failures[0]
	}
	all := &sqlbox.Rows{Columns: make([]sqlbox.Cells, len(table.Columns))}
	for i, err := range failures {
		if err == nil {
			all.Append(each[i])
		} else if !fault.Is(err, fault.InvalidInput) {
			caveat.Add(p.readings[i].ctx, caveat.Unread.About(need.Table, "Missing: its %s. %s", need.Table, fault.From(err).Message))
		}
	}
	return all, nil
}

func (p *plan) names(table string) bool {
	_, named := p.used[table]
	return named
}

// uses reports whether the statement needs any of a table's columns.
func (p *plan) uses(table string, columns ...string) bool {
	all := p.tables[slices.IndexFunc(p.tables, func(t sqlbox.Table) bool { return t.Name == table })].ColumnNames()
	return slices.ContainsFunc(columns, func(column string) bool { return p.used[table]>>slices.Index(all, column)&1 == 1 })
}

// start begins to read side by side what the statement is sure or likely to ask for, since it asks for one table at a time.
func (p *plan) start(sql string) func(sqlbox.Need) (*sqlbox.Rows, error) {
	var needs []sqlbox.Need
	for _, table := range All {
		if p.names(table.Name) && table.PartedBy == "" {
			needs = append(needs, sqlbox.Need{Table: table.Name})
		}
	}
	for _, m := range measures {
		if p.names("metrics") && strings.Contains(sql, "'"+string(m.role)+"'") {
			p.quoted, needs = append(p.quoted, m.role), append(needs, sqlbox.Need{Table: "metrics", Part: string(m.role)})
		}
	}
	p.early = map[sqlbox.Need]func() (*sqlbox.Rows, error){}
	for _, need := range needs {
		p.early[need] = task.Start(func() (*sqlbox.Rows, error) { return p.read(need) })
	}
	return func(need sqlbox.Need) (*sqlbox.Rows, error) {
		if wait := p.early[need]; wait != nil {
			delete(p.early, need)
			return wait()
		}
		return p.read(need)
	}
}

// shared works a key's value out once for a statement. Whoever asks meanwhile waits for it.
func shared[V any](r *reading, key any, work func() (V, error)) (V, error) {
	once, _ := r.shared.LoadOrStore(key, sync.OnceValues(work))
	return once.(func() (V, error))()
}

func (r *reading) querier(ctx context.Context) (*source.Querier, error) {
	return shared(r, "querier", func() (*source.Querier, error) {
		all, err := r.company.DevicesIn(ctx, estate.Scope{})
		if err != nil {
			return nil, err
		}
		return source.New(ctx, r.company.Company, all), nil
	})
}

// inPart reports whether a value may be in the part that is needed. SQLite checks it exactly.
func inPart(need sqlbox.Need, value string) bool {
	if need.Like {
		return naming.ItemMatcher(strings.NewReplacer("%", "*", "_", "*").Replace(need.Part))(value, "")
	}
	return need.Part == "" || naming.Same(need.Part, value)
}
