package tools_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const (
	companyRoutes = "/metrics/companies/"
	deviceRoutes  = "/metrics/devices/"
	// fallbackDevices all have snmp.
	fallbackDevices = 12
)

var fallbackNow = servertest.UsualStart().Truncate(time.Hour)

// startFallback starts one of several identical tenants, whose company-wide routes answer until a fault is injected.
func startFallback(t *testing.T, options servertest.Options, faults ...demo.Fault) *servertest.Fixture {
	t.Helper()
	options.Demo.Now = func() time.Time { return fallbackNow }
	options.Demo.Behaviour.SummarizeAnswers = true
	options.Demo.Devices = max(options.Demo.Devices, fallbackDevices)
	options.Settings = config.Values{"MAX_RETRIES": "0", "MAX_OUTPUT_CHARS": "200000"}.With(options.Settings)
	f := servertest.Start(t, options)
	for _, injected := range faults {
		f.Tenant.Inject(injected)
	}
	return f
}

func fallbackArgs(more object) object {
	return metricArgs(object{"itemType": "device", "dataPoints": 4, "lookback": "2h", "to": fallbackNow.Add(-7 * time.Minute).UnixMilli()}, more)
}

func requestsUnder(f *servertest.Fixture, prefix string) (count int) {
	for _, request := range f.Tenant.Requests() {
		if strings.HasPrefix(request.Path, prefix) {
			count++
		}
	}
	return count
}

// expectSameRows allows figures to differ in the last digit shown, since the order of a sum is not fixed.
func expectSameRows(t *testing.T, got, want gjson.Result) {
	t.Helper()
	gotRows, wantRows := got.Get("data").Array(), want.Get("data").Array()
	if len(gotRows) != len(wantRows) || len(wantRows) == 0 {
		t.Fatalf("%d rows, want %d: %.600s", len(gotRows), len(wantRows), got.Raw)
	}
	for i, row := range wantRows {
		cells := gotRows[i].Map()
		for column, value := range row.Map() {
			if cell := cells[column]; cell.Type != value.Type || cell.Str != value.Str || math.Abs(cell.Num-value.Num) > 0.011 || len(cells) != len(row.Map()) {
				t.Fatalf("row %d is %s, want %s", i, gotRows[i].Raw, row.Raw)
			}
		}
	}
}

func TestFallbackGivesTheWorkingRoutesAnswer(t *testing.T) {
	t.Parallel()
	const series, summarize = "get_company_metrics", "summarize_company_metrics"
	for _, c := range []struct {
		tool string
		args object
	}{
		{series, nil}, {series, object{"aggregate": false}}, {series, object{"itemType": "snmp_common_cpu"}}, {series, object{"itemType": ""}},
		{summarize, nil}, {summarize, object{"sum": "min"}}, {summarize, object{"sum": "max"}}, {summarize, object{"sum": "avg", "itemType": ""}},
		{summarize, object{"properties": "Calculated.mem,Calculated.cpu", "dataPoints": 7}},
		{summarize, object{"interval": "hour", "lookback": "6h"}}, {summarize, object{"interval": "fiveMin"}}, {summarize, object{"minIntervals": 12}},
		{summarize, object{"interval": "day", "minIntervals": 6}}, {summarize, object{"alignTimeRange": true}}, {summarize, object{"aggregate": false, "sum": "max"}},
	} {
		t.Run(fmt.Sprint(c.tool, c.args), func(t *testing.T) {
			t.Parallel()
			want := startFallback(t, servertest.Options{}).JSON(c.tool, fallbackArgs(c.args))
			got := startFallback(t, servertest.Options{}, demo.Fault{Path: companyRoutes, Status: 500}).JSON(c.tool, fallbackArgs(c.args))
			expectSameRows(t, got, want)
			servertest.HasPaths(t, got, paths{"complete": "true"})
			servertest.Contains(t, got.Get("notes").Raw, "computed from each device's own", "covers 12 of 12 devices")
			if warning := "not their total"; strings.Contains(got.Raw, warning) != strings.Contains(want.Raw, warning) {
				t.Errorf("the notes are %s, and the working route's %s", got.Get("notes").Raw, want.Get("notes").Raw)
			}
		})
	}
}

func TestFallbackFirstDropsTheParametersThatBreakTheRoute(t *testing.T) {
	t.Parallel()
	// Each pair is a request, and one that gives the same from the devices' own routes.
	for _, pair := range [][2]object{
		{{"lastMetric": true}, {"lastMetric": true}}, {{"isMonitored": true, "itemType": ""}, {"isMonitored": true, "itemType": ""}},
		{{"interval": "fiveMin"}, {"dataPoints": 24}}, {{"minIntervals": 12}, {"dataPoints": 12}},
	} {
		args := pair[0]
		t.Run(fmt.Sprint(args), func(t *testing.T) {
			t.Parallel()
			f := startFallback(t, servertest.Options{})
			got := f.JSON("get_company_metrics", fallbackArgs(args))
			expectSameRows(t, got, startFallback(t, servertest.Options{}, demo.Fault{Path: companyRoutes, Status: 500}).JSON("get_company_metrics", fallbackArgs(pair[1])))
			servertest.Contains(t, got.Get("notes").Raw, "asked without them", "12 devices with data")
			f.Text("get_company_metrics", fallbackArgs(args))
			if company, device := requestsUnder(f, companyRoutes), requestsUnder(f, deviceRoutes); company != 3 || device != 0 {
				t.Errorf("%d company and %d device requests, want one that failed and two plain ones", company, device)
			}
		})
	}
	limited := startFallback(t, servertest.Options{}).JSON("get_company_metrics", fallbackArgs(object{"limit": 5}))
	servertest.HasPaths(t, limited, paths{"data.#": "5", "complete": "false"})
}

func TestFallbackRemembersAFailingRoute(t *testing.T) {
	t.Parallel()
	for name, injected := range map[string]demo.Fault{"500": {Path: companyRoutes, Status: 500}, "hang": {Path: companyRoutes, Hang: true}} {
		for _, tool := range []string{"get_company_metrics", "summarize_company_metrics"} {
			t.Run(name+" "+tool, func(t *testing.T) {
				t.Parallel()
				f := startFallback(t, servertest.Options{Settings: config.Values{"CALL_TIMEOUT_MS": "8000"}}, injected)
				for range 2 {
					servertest.Contains(t, f.Text(tool, fallbackArgs(nil)), "covers 12 of 12 devices", `"complete":true`)
				}
				if company, device := requestsUnder(f, companyRoutes), requestsUnder(f, deviceRoutes); company != 1 || device != 2*fallbackDevices {
					t.Errorf("%d company and %d device requests", company, device)
				}
			})
		}
	}
}

func TestFallbackIsNotTriedAfterARefusal(t *testing.T) {
	t.Parallel()
	f := startFallback(t, servertest.Options{}, demo.Fault{Path: companyRoutes, Status: 403})
	f.Fails("get_company_metrics", fallbackArgs(nil), fault.Forbidden)
	if sent := requestsUnder(f, deviceRoutes); sent > 0 {
		t.Errorf("%d device requests", sent)
	}
}

func TestFallbackSaysWhatItDidNotCover(t *testing.T) {
	t.Parallel()
	for name, injected := range map[string]demo.Fault{"500": {Status: 500}, "hang": {Hang: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			injected.Path = deviceRoutes
			injected.Times = 2
			f := startFallback(t, servertest.Options{Settings: config.Values{"CALL_TIMEOUT_MS": "3000"}}, demo.Fault{Path: companyRoutes, Status: 500}, injected)
			servertest.Contains(t, f.Text("summarize_company_metrics", fallbackArgs(nil)), `"complete":false`, "covers 10 of 12 devices", "Missing: 2 devices", "CALL_TIMEOUT_MS")
		})
	}
}

func TestFallbackRequestsAreBounded(t *testing.T) {
	t.Parallel()
	f := startFallback(t, servertest.Options{Demo: demo.Options{Devices: 120}, Settings: config.Values{"MAX_CONCURRENCY": "1"}}, demo.Fault{Path: "^/metrics/", Status: 500})
	f.Fails("get_company_metrics", fallbackArgs(nil), fault.ServerError, "device by device failed too")
	if sent := requestsUnder(f, deviceRoutes); sent != 8 {
		t.Errorf("gave up after %d devices, want 8", sent)
	}

	f = startFallback(t, servertest.Options{Demo: demo.Options{Devices: 2700}}, demo.Fault{Path: companyRoutes, Status: 500}, demo.Fault{Path: deviceRoutes, Body: `{"data":[]}`})
	servertest.Contains(t, f.Text("summarize_company_metrics", fallbackArgs(nil)), `"complete":false`, "covers 2500 of")
	if sent := requestsUnder(f, deviceRoutes); sent != 2500 {
		t.Errorf("read %d devices, want 2500", sent)
	}
}

func TestFallbackReportsProgress(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := startFallback(t, servertest.Options{Client: &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, notice *mcp.ProgressNotificationClientRequest) {
			if strings.HasPrefix(notice.Params.Message, "Read 11 of 12 devices") {
				cancel()
			}
		},
	}}, demo.Fault{Path: companyRoutes, Status: 500}, demo.Fault{Path: deviceRoutes, Hang: true, Times: 1})
	params := &mcp.CallToolParams{Name: tools.Prefix + "get_company_metrics", Arguments: fallbackArgs(nil), Meta: mcp.Meta{"progressToken": "p"}}
	if _, err := f.Session.CallTool(ctx, params); ctx.Err() == nil {
		t.Errorf("the call ended (%v) without reporting the devices read", err)
	}
}
