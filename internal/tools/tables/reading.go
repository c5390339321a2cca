package tables

import (
	"context"
	"slices"
	"strings"
	"sync"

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
}

// Answer is a statement's result.
type Answer struct {
	*sqlbox.Result
	// OfWindow means that it rests on samples of the window.
	OfWindow bool
}

// Query runs a statement, which needs no Tables, over a company. Whatever was not wholly read joins the call's caveats.
func Query(call context.Context, statement sqlbox.Statement, company Company) (Answer, error) {
	for _, table := range All {
		statement.Tables = append(statement.Tables, table.Table)
	}
	ctx, stop := context.WithCancel(call)
	defer stop()
	r := &reading{company: company, tables: statement.Tables}
	result, err := sqlbox.Run(call, statement, func(used sqlbox.Uses) func(sqlbox.Need) (*sqlbox.Rows, error) {
		r.used = used
		return r.start(ctx, statement.SQL)
	})
	if err != nil {
		return Answer{}, err
	}
	// A statement may end without a table that it names, whose caveats must not come at random.
	for _, wait := range r.early {
		_, _ = wait()
	}
	return Answer{result, r.names("metrics") || r.names("problems") || r.measuresLinks()}, nil
}

// reading is one statement's reads of one company.
type reading struct {
	company Company
	tables  []sqlbox.Table
	used    sqlbox.Uses
	// quoted are the roles that it has as literals, if it names the metrics.
	quoted []role.Role
	// early has the reads that were begun before the statement asked for them.
	early map[sqlbox.Need]func() (*sqlbox.Rows, error)
	// shared holds what several tables are made of.
	shared sync.Map
}

func (r *reading) names(table string) bool {
	_, named := r.used[table]
	return named
}

// uses reports whether the statement needs any of a table's columns.
func (r *reading) uses(table string, columns ...string) bool {
	all := r.tables[slices.IndexFunc(r.tables, func(t sqlbox.Table) bool { return t.Name == table })].ColumnNames()
	return slices.ContainsFunc(columns, func(column string) bool { return r.used[table]>>slices.Index(all, column)&1 == 1 })
}

// start begins to read side by side what the statement is sure or likely to ask for, since it asks for one table at a time.
func (r *reading) start(ctx context.Context, sql string) func(sqlbox.Need) (*sqlbox.Rows, error) {
	read := func(need sqlbox.Need) (*sqlbox.Rows, error) {
		return All[slices.IndexFunc(All, func(t Table) bool { return t.Name == need.Table })].read(ctx, r, need)
	}
	var needs []sqlbox.Need
	for _, table := range All {
		if r.names(table.Name) && table.PartedBy == "" {
			needs = append(needs, sqlbox.Need{Table: table.Name})
		}
	}
	for _, m := range measures {
		if r.names("metrics") && strings.Contains(sql, "'"+string(m.role)+"'") {
			r.quoted, needs = append(r.quoted, m.role), append(needs, sqlbox.Need{Table: "metrics", Part: string(m.role)})
		}
	}
	r.early = map[sqlbox.Need]func() (*sqlbox.Rows, error){}
	for _, need := range needs {
		r.early[need] = task.Start(func() (*sqlbox.Rows, error) { return read(need) })
	}
	return func(need sqlbox.Need) (*sqlbox.Rows, error) {
		if wait := r.early[need]; wait != nil {
			delete(r.early, need)
			return wait()
		}
		return read(need)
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
