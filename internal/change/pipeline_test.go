package change_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/undo"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// rig is a pipeline on a demo tenant, with no tool or server above it.
type rig struct {
	t        *testing.T
	tenant   *demo.Tenant
	settings config.Config
	pipeline change.Pipeline
}

func newRig(t *testing.T) rig {
	tenant := demo.New(demo.Options{Devices: 5, Record: true})
	tenant.Put("ipgroups", map[string]any{"name": "Old", "type": "group"})
	tenant.Put("collectors", map[string]any{"name": "spare", "location": "Perth"})
	cfg, err := config.Parse(config.Values{"BASE_URL": servertest.Listen(t, tenant), "CONFIG_DIR": t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	endpoint, err := lumics.NewEndpoint(cfg, "test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	records, writer := estate.NewWritable(cfg, endpoint, credential.Fixed{Value: tenant.Token()}, estate.NewCache(estate.CacheBytes))
	return rig{t, tenant, cfg, change.Pipeline{Estate: records, Writer: writer, Folder: cfg.ConfigDir, BaseURL: cfg.BaseURL}}
}

func (r rig) run(call change.Call) (change.Report, error) {
	company, err := r.pipeline.Estate.Company(r.t.Context(), "")
	if err != nil {
		r.t.Fatal(err)
	}
	call.Settings = r.settings
	return r.pipeline.Run(r.t.Context(), company.Fresh(), call)
}

func (r rig) writes() (methods []string) {
	for _, request := range r.tenant.Requests() {
		if request.Method != "GET" {
			methods = append(methods, request.Method)
		}
	}
	return methods
}

// several is one intent made of others.
type several []plan.Planner

func (several) Keys(journal.View) plan.Keys { return plan.Keys{Request: "several"} }

func (s several) AddTo(ctx context.Context, draft *plan.Draft) error {
	for _, planner := range s {
		if err := planner.AddTo(ctx, draft); err != nil {
			return err
		}
	}
	return nil
}

var mixed = several{
	plan.Create{Set: estate.Set{Kind: estate.Group}, Fields: record.Of(record.Set("name", "New"))},
	plan.Update{Set: estate.Set{Kind: estate.Collector}, Target: "spare", Fields: record.Of(record.Set("location", "Oslo"))},
	plan.Delete{Set: estate.Set{Kind: estate.Group}, Target: "Old"},
}

func approve(change.Question) error { return nil }

func TestOnePlanHoldsStepsOfAnyKindAndIsUndoneAsOne(t *testing.T) {
	r := newRig(t)
	before := servertest.Snapshot(r.tenant)
	var asked []string
	report, err := r.run(change.Call{Intent: mixed, Approve: func(q change.Question) error {
		asked = append(asked, q.Text)
		return nil
	}})
	if err != nil || len(asked) != 1 {
		t.Fatalf("asked %d times: %v", len(asked), err)
	}
	servertest.Contains(t, asked[0], `create group "New"`, `update collector "spare": location from "Perth" to "Oslo"`, `delete group "Old"`)
	if got := r.writes(); !slices.Equal(got, []string{"POST", "PATCH", "DELETE"}) {
		t.Errorf("sent %v", got)
	}
	if _, err := r.run(change.Call{Intent: undo.Change{ID: report.ChangeID}, Approve: approve}); err != nil {
		t.Fatal(err)
	}
	servertest.ExpectSnapshot(t, r.tenant, before)
}

func TestNothingIsSentWithoutApproval(t *testing.T) {
	r, declined := newRig(t), errors.New("declined")
	if _, err := r.run(change.Call{Intent: mixed}); !fault.Is(err, fault.NotPermitted) {
		t.Errorf("with nobody to ask: %v", err)
	}
	if _, err := r.run(change.Call{Intent: mixed, Approve: func(change.Question) error { return declined }}); !errors.Is(err, declined) {
		t.Errorf("declined: %v", err)
	}
	if report, err := r.run(change.Call{Intent: mixed, DryRun: true}); err != nil || report.ChangeID != "" || len(report.Records) != 3 {
		t.Errorf("previewed: %+v, %v", report, err)
	}
	r.settings.NoDelete = true
	if _, err := r.run(change.Call{Intent: mixed, Tool: "lumics_create_ipgroup", Approve: approve}); !fault.Is(err, fault.NotPermitted) {
		t.Errorf("a delete under a create's name: %v", err)
	}
	if got := r.writes(); got != nil {
		t.Errorf("sent %v", got)
	}
}

func TestAnApprovalCoversTheTargetAsItWas(t *testing.T) {
	r := newRig(t)
	digest := func() (digest string) {
		_, _ = r.run(change.Call{Intent: mixed, Approve: func(q change.Question) error {
			digest = q.Digest
			return errors.New("not yet")
		}})
		return digest
	}
	first := digest()
	if again := digest(); first == "" || again != first {
		t.Errorf("the same plan has digests %q and %q", first, again)
	}
	id := record.ValueOf(r.tenant.Records("collectors")).Get(`#(name=="spare").id`).Str
	r.tenant.Put("collectors", map[string]any{"id": id, "description": "edited meanwhile"})
	if digest() == first {
		t.Error("the digest outlived an edit of a target")
	}
}
