package tools

import (
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/usage"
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
	Lookback string  `json:"lookback" doc:"Default 7d; or last month, 2026-11"`
	From     string  `json:"from"`
	To       string  `json:"to"`
	Target   float64 `json:"target" doc:"Of availability, e.g. 99.9"`
	Format   string  `json:"format" arg:"enum=html|xlsx"`
	FileName string  `json:"fileName"`
}

func (a reportArgs) format() string {
	return cmp.Or(a.Format, map[bool]string{true: "xlsx", false: "html"}[strings.EqualFold(path.Ext(strings.TrimSpace(a.FileName)), ".xlsx")])
}

func createReport(ctx context.Context, env Env, company *estate.Company, args reportArgs) (*document.Document, error) {
	whose := ""
	if env.Config.AllowCrossCompany {
		whose = "-" + company.Label(ctx)
	}
	saved, err := saveReport(ctx, env, company, args, whose)
	return saved.Document, err
}

type savedReport struct {
	*document.Document
	headline report.Headline
	period   string
}

// saveReport ends the file's usual name with whose.
func saveReport(call context.Context, env Env, company *estate.Company, args reportArgs, whose string) (saved savedReport, _ error) {
	ctx, collected := caveat.Collect(call)
	subject, err := subjectArgs{scopeArgs: args.scopeArgs, Lookback: args.Lookback, From: args.From, To: args.To}.subject(ctx, company, watch.ReportLookback)
	if err = cmp.Or(err, checkTarget(args.Target)); err != nil {
		return saved, err
	}
	if subject.Window.Length() < time.Hour {
		return saved, fault.Invalid("A report needs a window of an hour or more. Use a lookback such as 7d.")
	}
	found := report.Findings{Scope: args.worded(subject.Devices), Devices: len(subject.Devices), Window: subject.Window, Made: company.Now(), Target: args.Target}
	zone, _, _ := company.Zone(ctx)
	found.Zone = cmp.Or(zone, time.UTC)
	found.Company = company.Name(ctx)
	q := question(call, env, company, subject.Window)
	found.Caveats, found.Demo = collected(), env.Estate.Simulated()

	readSections(source.Sharing(call, subject.Window), env, company, args.scope(), subject, q, &found)
	format := args.format()
	found.Workbook = format == "xlsx"
	page := report.Compose(found)
	for _, one := range page.Caveats {
		// How each figure was worked out is on the page.
		if one.Code != caveat.Method {
			caveat.Add(call, one)
		}
	}
	name, write := cmp.Or(strings.TrimSpace(args.FileName), "network-report-"+subject.Window.To.Add(-time.Second).In(found.Zone).Format(time.DateOnly)+whose), page.Write
	if found.Workbook {
		write = func(file io.Writer) error {
			_, err := env.book(page.Document()).WriteWorkbook(file, "Made at "+record.Stamp(found.Made)+", from the readings and records in Lumics.") // No cell is long enough to be cut.
			return err
		}
	}
	doc, err := saveFile(call, env, name+"."+format, write)
	if err != nil {
		return saved, err
	}
	doc.Summary, doc.Troubled = doc.Summary+", "+subject.Window.String(), page.Headline.Verdict == availability.Missed
	doc.Facts = doc.Facts.With(document.FactsOf(page.Headline).Fields()...)
	return savedReport{doc, page.Headline, page.Period()}, nil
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

func readSections(ctx context.Context, env Env, company *estate.Company, scope estate.Scope, subject capacity.Subject, q health.Question, found *report.Findings) {
	awaitChanges := startPart(ctx, restShare, "the devices added and removed", func(ctx context.Context) ([]drift.Difference, error) {
		return changesOf(ctx, env, company, scope, subject)
	})
	awaitAvailability := startPart(ctx, restShare, "the availability", func(ctx context.Context) (availability.Result, error) {
		sites, err := company.GroupDevices(ctx, "site")
		if err != nil {
			return availability.Result{}, err
		}
		return availability.Measure(ctx, company, subject.Devices, availability.Terms{Question: q, Grouping: sites}), nil
	})
	found.Health = startPart(ctx, healthShare, "the health of the network", func(ctx context.Context) (*health.Overview, error) {
		return health.ReadOverview(ctx, company, scope, q)
	})()
	found.CollectorName = collectorNames(ctx, company)
	awaitLinks := startPart(ctx, restShare, "the links' percentiles", func(ctx context.Context) (rows []*usage.Row, _ error) {
		if found.Health.Failed {
			return nil, nil
		}
		busiest := report.BusiestLinks(found.Health.Value)
		links := usage.Question{Devices: subject.Devices, Only: busiest, Window: subject.Window, Percent: 95, Order: usage.Orders["billed"], First: len(busiest)}
		if len(busiest) > 0 {
			rows, _ = usage.Rank(ctx, company, links)
			usage.Note(ctx, rows, links)
		}
		return rows, nil
	})
	awaitOutlook := startPart(ctx, restShare, "the forecast", func(ctx context.Context) (capacity.Outlook, error) {
		longer, end := subject, subject.Window.To
		longer.Window = when.Window{From: end.Add(-max(subject.Window.Length(), watch.ForecastLookback)), To: end}
		return capacity.Forecast(ctx, company, longer, capacity.UsualThreshold)
	})
	found.Comparison = startPart(ctx, restShare, "the comparison with the period before", func(ctx context.Context) (capacity.Comparison, error) {
		return capacity.Compare(ctx, company, subject, 0)
	})()
	found.Availability, found.Links, found.Outlook, found.Changes = awaitAvailability(), awaitLinks(), awaitOutlook(), awaitChanges()
}

// changesOf gives those to the devices of a scope.
func changesOf(ctx context.Context, env Env, company *estate.Company, scope estate.Scope, subject capacity.Subject) ([]drift.Difference, error) {
	all, err := drift.Diff(ctx, company, []*estate.Kind{estate.Device}, subject.Window, writesOf(ctx, env, company))
	if scope.Whole() {
		return all, err
	}
	inScope := map[string]bool{}
	for _, device := range subject.Devices {
		inScope[device.ID()] = true
	}
	caveat.Add(ctx, caveat.Empty.Of("scope", note.ReportOfSome{}))
	return slices.DeleteFunc(all, func(d drift.Difference) bool { return !inScope[d.ID] }), err
}
