package apply_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

type stored = map[string]any

const twoGroups = "name\none\ntwo"

// runJob journals a plan, lets something happen, runs the job to its end, and returns its steps.
func runJob(t *testing.T, r *changetest.Rig, planned plan.Plan, meanwhile func()) []*journal.Step {
	t.Helper()
	executor := r.Executor()
	job, err := executor.BeginJob(planned, "test", "request", journal.Running)
	if err != nil {
		t.Fatal(err)
	}
	meanwhile()
	job.Run(task.WithWidth(t.Context(), 1), t.Context(), r.Settings.LateWriteWait)
	entry, err := executor.Journal.Read(job.ID())
	if err != nil {
		t.Fatal(err)
	}
	return entry.Steps
}

func TestACreateIsSentOnceWhateverComesOfItsReply(t *testing.T) {
	for name, failure := range map[string]demo.Fault{
		"applied": {Status: 504, AfterApply: true}, "lost": {Drop: true}, "late": {Status: 504, LandsAfter: 10 * time.Millisecond}, "throttled": {Status: 429},
	} {
		r := changetest.Start(t, demo.Behaviour{})
		failure.Method, failure.Times = "POST", 1
		steps := runJob(t, r, r.Plan(changetest.Import(t, estate.Group, twoGroups)), func() { r.Tenant.Inject(failure) })
		for _, group := range []string{"one", "two"} {
			found := changetest.Named(r.Tenant, "ipgroups", group)
			if len(found) != 1 || !slices.ContainsFunc(journal.Standing(steps), func(s *journal.Step) bool { return s.ID == found[0]["id"] && s.Reason == "" }) {
				t.Errorf("%s: %v, from\n%s", name, found, changetest.Lines(steps))
			}
		}
	}
}

func TestOfTwinsMadeAtOnceTheLaterYields(t *testing.T) {
	for theirs, want := range map[string]string{
		"000000000000000000000001": "create one: it was also made as 000000000000000000000001\ncreate two\ndelete one",
		"ffffffffffffffffffffffff": "create one: it was also made as ffffffffffffffffffffffff\ncreate two",
	} {
		tenant := servertest.NewTenant(demo.Options{Devices: 5})
		url := servertest.ListenWith(t, tenant, func(request *http.Request) {
			if request.Method == http.MethodPost {
				tenant.Put("ipgroups", stored{"id": theirs, "name": "one"})
			}
		})
		r := changetest.Join(t, tenant, changetest.Settings(t, url), credential.Fixed{Value: tenant.Token()})
		if got := changetest.Lines(runJob(t, r, r.Plan(changetest.Import(t, estate.Group, twoGroups)), func() {})); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestAJobCreatesNothingWhileItsListIsInDoubt(t *testing.T) {
	r := changetest.Start(t, demo.Behaviour{})
	steps := runJob(t, r, r.Plan(changetest.Import(t, estate.Group, twoGroups)), func() { r.Tenant.Inject(demo.Fault{Method: "GET", Path: "/ipgroups$", Body: "[]"}) })
	if outcome := journal.OutcomeOf(steps); outcome != journal.NotSent || changetest.Named(r.Tenant, "ipgroups", "one") != nil || !strings.Contains(steps[0].Reason, "the list is cut") {
		t.Errorf("%s:\n%s", outcome, changetest.Lines(steps))
	}
}

func TestADeviceFoundAfterALostReplyKeepsWhatSomeoneSetMeanwhile(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Devices: 5})
	tenant.Put("collectors", stored{"name": "lab"})
	url := servertest.ListenWith(t, tenant, func(*http.Request) {
		for _, device := range changetest.Named(tenant, "devices", "new") {
			if device["location"] == nil {
				tenant.Put("devices", stored{"id": device["id"], "location": "Theirs"})
			}
		}
	})
	r := changetest.Join(t, tenant, changetest.Settings(t, url), credential.Fixed{Value: tenant.Token()})
	planned := r.Plan(changetest.Import(t, estate.Device, "name,ip,site\nnew,192.0.2.1,Ours", "collector=lab"))
	steps := runJob(t, r, planned, func() { tenant.Inject(demo.Fault{Method: "POST", Status: 504, AfterApply: true}) })
	if got := changetest.Lines(steps); got != "create new\nupdate new: someone has changed it since the plan: location is now \"Theirs\"" || changetest.Named(tenant, "devices", "new")[0]["location"] != "Theirs" {
		t.Errorf("got\n%s", got)
	}
}

func TestWhoeverWaitsGetsTheNextTurn(t *testing.T) {
	r := changetest.Start(t, demo.Behaviour{})
	executor := r.Executor()
	var served atomic.Bool
	end, err := executor.TakeTurn(t.Context())
	waiter := task.Start(func() (struct{}, error) {
		end, err := executor.TakeTurn(t.Context())
		if served.Store(true); err == nil {
			end()
		}
		return struct{}{}, err
	})
	// This side is hardly ever between turns, so polling for the lock alone would starve the other.
	for turns := 0; err == nil && !served.Load(); turns++ {
		if turns == 200 {
			t.Fatal("the waiter never had a turn")
		}
		time.Sleep(20 * time.Millisecond)
		end()
		end, err = executor.TakeTurn(t.Context())
	}
	if _, failed := waiter(); err != nil || failed != nil {
		t.Fatal(err, failed)
	}
	end()
}

func TestAnUpdateThatSomeoneTookBackAfterALostReplyIsNotSentAgain(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Devices: 5})
	id := tenant.Put("devices", stored{"name": "old", "updatedAt": "2020-01-01T00:00:00.000Z"})
	url := servertest.ListenWith(t, tenant, func(*http.Request) { tenant.Put("devices", stored{"id": id, "name": "old"}) })
	r := changetest.Join(t, tenant, changetest.Settings(t, url), credential.Fixed{Value: tenant.Token()})
	planned := r.Plan(plan.UpdateMany{Selection: plan.Selection{Kind: estate.Device, IDs: []string{id}}, Find: "old", Replace: "new"})
	steps := runJob(t, r, planned, func() { tenant.Inject(demo.Fault{Method: "PATCH", Status: 504, AfterApply: true, Times: 1}) })
	if got := changetest.Lines(steps); got != "update old: "+journal.Overtaken || plan.RestOf(&journal.Entry{Steps: steps}).Steps != nil {
		t.Errorf("got\n%s", got)
	}
}
