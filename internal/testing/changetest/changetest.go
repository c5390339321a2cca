// Package changetest runs the write path against a demo tenant, with no tool or server above it.
package changetest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/table"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/apply"
	"github.com/lumics-mcp/lumics-mcp/internal/change/importing"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// Rig is one process's write path. Rigs of the same settings share a journal.
type Rig struct {
	Tenant   *demo.Tenant
	Settings config.Config
	Pipeline change.Pipeline
	t        testing.TB
}

// Start serves a small tenant that records its requests, and gives a rig on it.
func Start(t testing.TB, behaviour demo.Behaviour) *Rig {
	tenant := servertest.NewTenant(demo.Options{Devices: 5, Record: true, Healthy: true, Behaviour: behaviour})
	return Join(t, tenant, Settings(t, servertest.Listen(t, tenant)), credential.Fixed{Value: tenant.Token(), Now: tenant.Now})
}

// Settings allow every change, with a new config folder.
func Settings(t testing.TB, baseURL string) config.Config {
	cfg, err := config.Parse(config.Values{"BASE_URL": baseURL, "CONFIG_DIR": t.TempDir(), "ENABLE_BATCH_UPDATE": "on", "MAX_RETRY_WAIT_MS": "1", "LATE_WRITE_WAIT_MS": "20"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { database.CloseUnder(string(cfg.ConfigDir)) })
	return cfg
}

// Join gives a rig that knows nothing but what is in the config folder.
func Join(t testing.TB, tenant *demo.Tenant, cfg config.Config, source credential.Source) *Rig {
	endpoint, err := lumics.NewEndpoint(cfg, "test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Error(err)
	}
	records, writer := estate.NewWritable(cfg, endpoint, source, estate.NewCache(estate.CacheBytes), tenant.Now)
	r := &Rig{tenant, cfg, change.Pipeline{Estate: records, Writer: writer, Folder: cfg.ConfigDir, BaseURL: cfg.BaseURL, Jobs: change.NewJobs()}, t}
	t.Cleanup(r.Pipeline.Jobs.Close)
	return r
}

// Run carries out a call under the rig's settings, and waits for its job.
func (r *Rig) Run(call change.Call) (change.Report, error) {
	company, err := r.Pipeline.Estate.Company(r.t.Context(), "")
	if err != nil {
		return change.Report{}, err
	}
	call.Settings, call.Patient = r.Settings, r.t.Context()
	return r.Pipeline.Run(task.WithWidth(r.t.Context(), r.Settings.MaxConcurrency), company.Fresh(), call)
}

// Approve is a person who agrees to everything.
func Approve(change.Question) error { return nil }

// Do carries out an approved intent that must succeed, and returns its changeId.
func (r *Rig) Do(intent change.Intent) string {
	r.t.Helper()
	report, err := r.Run(change.Call{Intent: intent, Approve: Approve})
	if err != nil {
		r.t.Fatal(err)
	}
	return report.ChangeID
}

// Executor sends plans as the tenant's first user.
func (r *Rig) Executor() apply.Executor {
	r.t.Helper()
	company, err := r.Pipeline.Estate.Company(r.t.Context(), "")
	user, failed := r.Pipeline.Estate.User(r.t.Context())
	if err = cmp.Or(err, failed); err != nil {
		r.t.Fatal(err)
	}
	changes := journal.View{Journal: journal.Of(r.Settings.ConfigDir, r.Settings.BaseURL, company.ID(), company.Now), Company: company.ID(), Author: journal.Author{UserID: user.ID(), User: user.Text("email")}}
	return apply.Executor{Company: company.Fresh(), Writer: r.Pipeline.Writer, Journal: changes}
}

// Source is what a plan is made from.
func (r *Rig) Source() plan.Source {
	executor := r.Executor()
	return plan.Source{Company: executor.Company, Journal: executor.Journal}
}

// Plan makes a plan that must be possible.
func (r *Rig) Plan(request plan.Planner) plan.Plan {
	r.t.Helper()
	planned, err := plan.Make(r.t.Context(), r.Source(), request)
	if err != nil {
		r.t.Fatal(err)
	}
	return planned
}

// Import is the intent to import some CSV, with values for every row.
func Import(t testing.TB, kind *estate.Kind, csv string, set ...string) change.Intent {
	source, err := table.Open([]byte(csv), "")
	if err != nil {
		t.Error(err)
	}
	intent, err := importing.Read(source, importing.Options{Kind: kind, Set: set})
	if err != nil {
		t.Error(err)
	}
	return intent
}

// Named gives the tenant's records of a kind that have a name.
func Named(tenant *demo.Tenant, kind, name string) (found []map[string]any) {
	for _, r := range tenant.Records(kind) {
		if r["name"] == name {
			found = append(found, r)
		}
	}
	return found
}

// Lines gives each step as "op name", followed by any reason.
func Lines(steps []*journal.Step) string {
	var lines []string
	for _, step := range steps {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", step.Op, step.Name, step.Reason), ": "))
	}
	return strings.Join(lines, "\n")
}

// Company reads a tenant as a call would. The function gives the caveats of what was read with the context.
func Company(t testing.TB, tenant *demo.Tenant) (context.Context, *estate.Company, func() []caveat.Caveat) {
	rig := Join(t, tenant, Settings(t, servertest.Listen(t, tenant)), credential.Fixed{Value: tenant.Token(), Now: tenant.Now})
	ctx, caveats := caveat.Collect(task.WithWidth(t.Context(), rig.Settings.MaxConcurrency))
	company, err := rig.Pipeline.Estate.Company(ctx, "")
	if err != nil {
		t.Fatal(err)
	}
	return ctx, company, caveats
}
