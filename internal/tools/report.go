package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/report"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

const (
	// healthShare is the part of a call's time that the health check may take. It goes first, since the other sections reuse what it reads.
	healthShare = 0.65
	// restShare leaves a little of what remains for writing the page.
	restShare = 0.95
)

type reportArgs struct {
	scopeArgs
	Lookback string `json:"lookback" doc:"Default 7d"`
	From     string `json:"from"`
	To       string `json:"to"`
	FileName string `json:"fileName"`
}

func createReport(call context.Context, env Env, company *estate.Company, args reportArgs) (*document.Document, error) {
	ctx, collected := caveat.Collect(call)
	subject, err := subjectArgs{scopeArgs: args.scopeArgs, Lookback: args.Lookback, From: args.From, To: args.To}.subject(ctx, company, watch.ReportLookback)
	if err != nil {
		return nil, err
	}
	if subject.Window.Length() < time.Hour {
		return nil, fault.Invalid("A report needs a window of an hour or more. Use a lookback such as 7d.")
	}
	found := report.Findings{Scope: args.worded(subject.Devices), Devices: len(subject.Devices), Window: subject.Window, Made: company.Now()}
	zone, _, _ := company.Zone(ctx)
	found.Zone = cmp.Or(zone, time.UTC)
	if user, err := env.Estate.User(ctx); err == nil && strings.EqualFold(user.Ref("company"), company.ID()) {
		found.Company = user.Text("company.name")
	}
	found.Caveats, found.Demo = collected(), env.Estate.Simulated()

	readSections(source.Sharing(call, subject.Window), env, company, args.scope(), subject, &found)
	page := report.Compose(found)
	for _, one := range page.Caveats {
		// How each figure was worked out is on the page.
		if one.Code != caveat.Method {
			caveat.Add(call, one)
		}
	}
	doc, err := saveFile(call, env, cmp.Or(strings.TrimSpace(args.FileName), "network-report-"+subject.Window.To.In(found.Zone).Format(time.DateOnly))+".html", page.Write)
	if err != nil {
		return nil, err
	}
	doc.Summary += ", " + subject.Window.String()
	doc.Facts = doc.Facts.With(document.FactsOf(page.Headline).Fields()...)
	return doc, nil
}

// worded is empty for the whole company.
func (a scopeArgs) worded(devices []estate.Owned) string {
	if a.scope().Whole() {
		return ""
	}
	if (estate.Scope{Devices: a.DeviceIDs}).Whole() {
		return "devices with " + strings.Join(a.Where, " and ")
	}
	var names []string
	for _, device := range devices {
		names = append(names, device.Text("name"))
	}
	return words.Some(names, 8)
}

// startPart reads a part of a report, with caveats of its own, in a share of the time that is left.
func startPart[T any](call context.Context, share float64, what string, read func(context.Context) (T, error)) (wait func() report.Part[T]) {
	ctx, stop := task.Share(call, share)
	ctx, collected := caveat.Collect(ctx)
	await := gather.Part(ctx, what, func() (T, error) { return read(ctx) })
	return func() report.Part[T] {
		defer stop()
		value, err := await()
		return report.Part[T]{Value: value, Failed: err != nil, Caveats: collected()}
	}
}

func readSections(ctx context.Context, env Env, company *estate.Company, scope estate.Scope, subject capacity.Subject, found *report.Findings) {
	awaitChanges := startPart(ctx, restShare, "the inventory changes", func(ctx context.Context) ([]drift.Difference, error) {
		return changesOf(ctx, env, company, scope, subject)
	})
	found.Health = startPart(ctx, healthShare, "the health of the network", func(ctx context.Context) (*health.Overview, error) {
		return health.ReadOverview(ctx, company, scope, question(ctx, env, company, subject.Window))
	})()
	found.CollectorName = collectorNames(ctx, company)
	awaitOutlook := startPart(ctx, restShare, "the forecast", func(ctx context.Context) (capacity.Outlook, error) {
		longer, end := subject, subject.Window.To
		longer.Window = when.Window{From: end.Add(-max(subject.Window.Length(), watch.ForecastLookback)), To: end}
		return capacity.Forecast(ctx, company, longer, capacity.UsualThreshold)
	})
	found.Comparison = startPart(ctx, restShare, "the comparison with the period before", func(ctx context.Context) (capacity.Comparison, error) {
		return capacity.Compare(ctx, company, subject, 0)
	})()
	found.Outlook, found.Changes = awaitOutlook(), awaitChanges()
}

// changesOf leaves out addresses, which change too often for a report. Of a scope it gives only its own devices' changes.
func changesOf(ctx context.Context, env Env, company *estate.Company, scope estate.Scope, subject capacity.Subject) ([]drift.Difference, error) {
	if scope.Whole() {
		return drift.Diff(ctx, company, []*estate.Kind{estate.Device, estate.Collector, estate.Subnet}, subject.Window, writesOf(ctx, env, company))
	}
	inScope := map[string]bool{}
	for _, device := range subject.Devices {
		inScope[device.ID()] = true
	}
	caveat.Add(ctx, caveat.Empty.Of("scope", note.ReportOfSome{}))
	all, err := drift.Diff(ctx, company, []*estate.Kind{estate.Device}, subject.Window, writesOf(ctx, env, company))
	return slices.DeleteFunc(all, func(d drift.Difference) bool { return !inScope[d.ID] }), err
}
