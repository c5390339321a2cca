package tools_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func export(t *testing.T, f *servertest.Fixture, format, tool string, args object) (result gjson.Result, content string) {
	t.Helper()
	result = f.JSON("export_data", object{"tool": tool, "arguments": record.JSON(args), "format": format})
	saved, err := os.ReadFile(result.Get("data.path").Str)
	if err != nil || result.Get("data.bytes").Int() != int64(len(saved)) {
		t.Fatalf("%v: %s", err, result.Raw)
	}
	return result, string(saved)
}

func openWorkbook(t *testing.T, content string) *excelize.File {
	t.Helper()
	book, err := excelize.OpenReader(strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func TestAnExportLiftsEveryCap(t *testing.T) {
	t.Parallel()
	const devices, twins = 120, 60
	f := startLab(t, servertest.Options{Demo: demo.Options{Devices: devices}, Settings: config.Values{"MAX_OUTPUT_CHARS": "3000"}})
	for i := range twins {
		f.Tenant.Put("devices", object{"name": fmt.Sprint("zebra-", i), "ipAddress": fmt.Sprint("192.0.2.", 100+i), "location": fmt.Sprint("Zoo ", i), "collector": labCollector, "enabled": true})
	}
	for _, c := range []struct {
		tool  string
		args  object
		rows  string
		count int
	}{
		{"lumics_list_devices", object{"limit": 5, "offset": 7}, "data", len(f.Tenant.Records("devices"))},
		{"search", object{"query": "zebra"}, "data", twins},
		{"audit_ipam", object{"ipSubnetId": labSubnet}, `data.#(detail%"*zebra*")#`, twins},
		{"get_overview", nil, `data.bySite.#(location%"Zoo*")#`, twins},
		{"get_metric_summary", object{"moduleType": "snmp", "topN": 3, "sortBy": "Calculated.cpu.avg"}, "data", 3},
	} {
		_, content := export(t, f, "json", c.tool, c.args)
		if got := len(gjson.Get(content, c.rows).Array()); !gjson.Valid(content) || got != c.count {
			t.Errorf("%s has %d rows, want %d: %.600s", c.tool, got, c.count, content)
		}
	}
	ranking := object{"area": "reachability"}
	if result, _ := export(t, f, "csv", "check_health", ranking); result.Get("data.rows").Int() != f.JSON("check_health", ranking).Get("total").Int() || result.Get("data.rows").Int() <= 20 {
		t.Errorf("check_health: %s", result.Raw)
	}
	if _, content := export(t, f, "json", "audit_inventory", nil); strings.Contains(content, "One row stands for") || len(gjson.Get(content, `data.#(detail%"*zebra*")#`).Array()) < twins {
		t.Errorf("audit_inventory: %.600s", content)
	}
	series := object{"deviceId": "dal-core-sw-01", "moduleType": "snmp", "itemType": "device", "properties": "Calculated.cpu", "lookback": "1d", "dataPoints": 288}
	if result, _ := export(t, f, "xlsx", "get_device_metrics", series); result.Get("data.rows").Int() < 288 || !result.Get("complete").Bool() {
		t.Errorf("a series: %s", result.Raw)
	}
}

func TestAnExportKeepsTypesAndHidesTheToken(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Put("devices", object{"id": labDevice, "name": "=1+1", "location": "007", "priority": -2.5, "createdAt": "2026-01-02T12:00:00.000Z", "description": f.Tenant.Token()})
	args := object{"where": []string{"id=" + labDevice}, "fields": strings.Fields("name location priority enabled createdAt description")}
	_, text := export(t, f, "csv", "list_devices", args)
	servertest.Contains(t, text, "\ufeffid,name,location,priority,enabled,createdAt,description,exported\n"+labDevice+",'=1+1,007,-2.5,true,2026-01-02T12:00:00.000Z,")
	_, json := export(t, f, "json", "list_devices", args)
	_, content := export(t, f, "xlsx", "list_devices", args)
	book := openWorkbook(t, content)
	rows, _ := book.GetRows("devices", excelize.Options{RawCellValue: true})
	if want := []string{"=1+1", "007", "-2.5", "1", "46024.5"}; len(rows) != 2 || !slices.Equal(rows[1][1:6], want) {
		t.Errorf("the sheet has %q, want %q", rows, want)
	}
	about, _ := book.GetRows("About")
	servertest.Contains(t, fmt.Sprint(about), "Times are UTC.")
	formula, _ := book.GetCellFormula("devices", "B2")
	if panes, _ := book.GetPanes("devices"); formula != "" || !panes.Freeze || len(book.GetDefinedName()) != 1 {
		t.Errorf("formula %q, panes %+v, filters %+v", formula, panes, book.GetDefinedName())
	}
	if all := fmt.Sprint(text, json, rows); strings.Contains(all, f.Tenant.Token()) {
		t.Errorf("the token is in: %s", all)
	}
}

func TestAnExportCarriesItsCaveatsAndEveryTable(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Path: "/ipsubnets$", Status: 403})
	result, content := export(t, f, "xlsx", "get_overview", nil)
	book := openWorkbook(t, content)
	notes, _ := book.GetRows("INCOMPLETE")
	if result.Get("complete").Bool() || book.GetSheetName(book.GetActiveSheetIndex()) != "INCOMPLETE" {
		t.Errorf("%s opens on sheet %d", result.Raw, book.GetActiveSheetIndex())
	}
	servertest.Contains(t, fmt.Sprint(book.GetSheetList(), notes), "attention topCpu topMemory byType bySite facts", result.Get("notes.0").Str)
	_, text := export(t, f, "csv", "get_overview", nil)
	if rows, err := csv.NewReader(strings.NewReader(text)).ReadAll(); err != nil || len(rows) != int(result.Get("data.rows").Int())+2 || rows[len(rows)-1][0] != "facts" {
		t.Errorf("%v: %s", err, text)
	}
	f.Tenant.Put("devices", object{"id": labDevice, "description": strings.Repeat("x", 40_000)})
	result, _ = export(t, f, "xlsx", "get_device", object{"deviceId": labDevice})
	servertest.Contains(t, result.Raw, `"complete":false`, "1 value had to be shortened")
}

func TestOurOwnExportImportsWithNoChange(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	f := startLab(t, servertest.Options{Demo: demo.Options{Devices: 30}, Settings: config.Values{"FILES_DIR": folder}})
	f.Tenant.Put("devices", object{"id": labDevice, "name": "=1+1", "description": "'=a, \"x\"\r\nsecond _x0041_ line ", "location": "007"})
	for kind, tool := range map[string]string{"device": "list_devices", "collector": "list_collectors", "ipsubnet": "list_ipsubnets", "ipaddress": "list_ipaddresses", "ipgroup": "list_ipgroups"} {
		for _, format := range []string{"csv", "xlsx"} {
			for _, args := range []object{{}, {"fields": []string{}}} {
				if kind == "ipaddress" {
					args["ipSubnetId"] = labSubnet
				}
				result, _ := export(t, f, format, tool, args)
				if text, _ := f.Call("import_records", object{"kind": kind, "file": result.Get("data.path").Str, "onExisting": "update", "confirm": true}); !strings.Contains(text, "all is already as asked") {
					t.Errorf("%s %v as %s: %.500s", tool, args, format, text)
				}
			}
		}
	}
	expectWrites(t, f, 0)
}

func TestAnExportIsRefusedOrLinked(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	f := startLab(t, servertest.Options{Settings: config.Values{"TOOLSETS": "devices", "FILES_DIR": folder}})
	f.Fails("export_data", object{"tool": "delete_device", "arguments": object{"deviceId": labDevice, "confirm": true}}, fault.InvalidInput, "only reads")
	f.Fails("export_data", object{"tool": "export_data"}, fault.InvalidInput, "only reads")
	f.Fails("export_data", object{"tool": "list_ipsubnets"}, fault.NotPermitted, "LUMICS_TOOLSETS")
	f.Fails("export_data", object{"tool": "list_device"}, fault.InvalidInput, "list_devices")
	f.Fails("export_data", object{"tool": "list_devices", "arguments": "{where"}, fault.InvalidInput, "not valid JSON")
	f.Fails("export_data", object{"tool": "list_devices", "arguments": object{"companyId": demo.OtherCompanyID}}, fault.NotPermitted, "LUMICS_ALLOW_CROSS_COMPANY")
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("refusals left %v", left)
	}
	_, result := f.Call("export_data", object{"tool": "list_devices", "fileName": "../Q1 devices.CSV"})
	read, err := f.Session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: result.Content[1].(*mcp.ResourceLink).URI})
	if saved, _ := os.ReadFile(filepath.Join(folder, "Q1 devices.csv")); err != nil || read.Contents[0].Text != string(saved) || !strings.Contains(string(saved), "lab-switch") {
		t.Errorf("%v: %s", err, saved)
	}
	if _, result := startLab(t, servertest.Options{Protocol: "2025-03-26"}).Call("export_data", object{"tool": "get_me"}); result.IsError || len(result.Content) != 1 {
		t.Errorf("a client from before links got %+v", result)
	}
}
