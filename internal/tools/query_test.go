package tools_test

import (
	"fmt"
	"math"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/docs"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/tables"
)

func selected(f *servertest.Fixture, sql string) gjson.Result {
	return f.JSON("query", object{"sql": sql, "limit": 1000})
}

func TestTheWorkedQuestionsAreAnswered(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 60}, Settings: config.Values{"HISTORY_DAYS": "0"}})
	planted := f.Tenant.Planted()
	var empty []string
	for _, subnet := range f.Tenant.Records("ipsubnets") {
		prefix := netip.MustParsePrefix(fmt.Sprint(subnet["network"], "/", subnet["cidr"]))
		if !slices.ContainsFunc(f.Tenant.Records("devices"), func(d object) bool { return prefix.Contains(netip.MustParseAddr(d["ipAddress"].(string))) }) {
			empty = append(empty, prefix.String())
		}
	}
	unnamed := slices.DeleteFunc(f.Tenant.Records("ipaddresses"), func(a object) bool { return a["dnsName"] != nil && a["dnsName"] != "" })
	want := map[int]paths{
		0: {"total": fmt.Sprint(len(unnamed))},
		1: {"total": "1", "data.0.name": planted.SaturatedLink.Device.Name, "data.0.port": planted.SaturatedLink.Name},
		2: {"total": fmt.Sprint(len(empty))},
		3: {"data.#.name": `["` + planted.MissingFromIPAM.Name + `"]`},
		4: {"total": "1", "data.0.addresses": planted.DuplicateMAC[0].Name + " " + planted.DuplicateMAC[1].Name},
	}
	page, _ := docs.Pages.ReadFile("query.md")
	worked := regexp.MustCompile(`(?s)-- .*?;\n`).FindAllString(string(page), -1)
	if len(worked) != 12 {
		t.Fatalf("%d worked questions", len(worked))
	}
	for i, sql := range worked {
		got := selected(f, sql)
		if servertest.HasPaths(t, got, want[i]); !got.Get("complete").Bool() || got.Get("total").Int() == 0 {
			t.Errorf("%s gives %.500s", sql, got.Raw)
		}
	}
}

func TestTheDescriptionNamesOnlyRealColumns(t *testing.T) {
	t.Parallel()
	tool, _ := tools.Named("query")
	for _, table := range tables.All {
		servertest.Contains(t, tool.Description, table.Name)
		for _, listed := range regexp.MustCompile(`(?m)^`+table.Name+`\((.*)\)`).FindAllStringSubmatch(tool.Description, -1) {
			for column := range strings.FieldsSeq(listed[1]) {
				if name, _, _ := strings.Cut(column, ":"); !slices.Contains(table.ColumnNames(), name) {
					t.Errorf("%s has no %s", table.Name, name)
				}
			}
		}
	}
}

func TestSQLTellsTheSameStoryAsTheOtherTools(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]demo.Behaviour{"usual": {}, "otherwise": demo.Otherwise(), "barest": demo.Barest()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40, Behaviour: behaviour}})
			planted := f.Tenant.Planted()
			kind, _ := f.Tenant.InterfaceType()
			servertest.HasPaths(t, selected(f, "SELECT count(*) n, count(state) > 0 known FROM interfaces"), paths{"data.0.n": fmt.Sprint(len(f.Tenant.Records(kind))), "data.0.known": "1"})
			link := func(of demo.ComponentEvent) string {
				return fmt.Sprintf("(SELECT state FROM interfaces WHERE id = '%s')", of.ID)
			}
			servertest.HasPaths(t, selected(f, "SELECT "+link(planted.DownLink)+" a, "+link(planted.FlappingLink)+" b, "+link(planted.ShutPort)+" c"), paths{"data.0": `{"a":"down","b":"up","c":"shut"}`})

			cpu := selected(f, "SELECT mean, last FROM metrics WHERE role = 'cpu' AND deviceId = '"+planted.HighCPU.ID+"'")
			last, _ := f.Tenant.Value(planted.HighCPU.ID, demo.CPU, f.Now())
			if mean := meanOver(f.Tenant, planted.HighCPU.ID, demo.CPU, 0, time.Hour); math.Abs(cpu.Get("data.0.mean").Float()-mean) > 0.5 ||
				cpu.Get("complete").Bool() && math.Abs(cpu.Get("data.0.last").Float()-last) > 0.01 || !cpu.Get("data.0.last").Exists() {
				t.Errorf("want a mean of %v, and %v last: %s", mean, last, cpu.Raw)
			}

			var inOverview []string
			for _, id := range f.JSON("get_overview", nil).Get("data.attention.#.id").Array() {
				inOverview = append(inOverview, id.Str)
			}
			slices.Sort(inOverview)
			servertest.HasPaths(t, selected(f, "SELECT group_concat(id, ' ') ids FROM (SELECT DISTINCT id FROM problems ORDER BY 1)"), paths{"data.0.ids": strings.Join(inOverview, " ")})
		})
	}
}

func TestAStatementReadsOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	for sql, want := range map[string]string{
		"SELECT 1":                     "",
		"SELECT count(*) FROM devices": "devices",
		"SELECT count(*) FROM components WHERE componentType = 'snmp_common_volumes'": "components componenttypes snmp_common_volumes",
		"SELECT max(mean) FROM metrics WHERE role = 'cpu'":                            "devices snmp",
	} {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 10}})
		selected(f, sql)
		var read []string
		for _, request := range f.Tenant.Requests() {
			if request.Path != "/me" {
				read = append(read, path.Base(request.Path))
			}
		}
		if slices.Sort(read); strings.Join(slices.Compact(read), " ") != want {
			t.Errorf("%s read %v", sql, read)
		}
	}
}

func TestACountOverAPartOfATableIsIncomplete(t *testing.T) {
	t.Parallel()
	for sql, trouble := range map[string]demo.Fault{
		"SELECT count(*) FROM addresses":                                            {Path: "/ipaddresses$", Status: 403, Times: 1},
		"SELECT count(*) FROM interfaces WHERE utilisation > 80":                    {Path: "/metrics/", Status: 403},
		"SELECT count(*) FROM metrics WHERE role = 'loss'":                          {Path: "/metrics/", Status: 403},
		"SELECT count(*) FROM problems":                                             {Path: "/collectors$", Status: 403},
		"SELECT count(*) FROM components WHERE componentType LIKE 'snmp_common_%s'": {Path: "/snmp_common_volumes", Status: 403},
	} {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 10}})
		f.Tenant.Inject(trouble)
		if got := selected(f, sql); got.Get("complete").Bool() {
			t.Errorf("%s gives %s", sql, got.Raw)
		}
	}
	cut := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{LimitCeiling: 100}}})
	servertest.HasPaths(t, selected(cut, "SELECT count(*) FROM devices"), paths{"complete": "false"})
	cut.Tenant.Inject(demo.Fault{Path: "/collectors$", Status: 403})
	cut.Fails("query", object{"sql": "SELECT count(*) FROM devices WHERE collector IS NULL"}, fault.Forbidden)
}

func TestRowsArePagedInOneOrderAndExportedWhole(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 10}, Settings: config.Values{"READ_ONLY": "on", "FILES_DIR": t.TempDir()}})
	sql, seen := "SELECT id FROM addresses", map[string]bool{}
	for offset := 0; offset < len(f.Tenant.Records("ipaddresses")); offset += 40 {
		for _, id := range f.JSON("query", object{"sql": sql, "offset": offset, "limit": 40}).Get("data.#.id").Array() {
			seen[id.Str] = true
		}
	}
	_, file := export(t, f, "csv", "query", object{"sql": sql})
	if all := len(f.Tenant.Records("ipaddresses")); len(seen) != all || all <= 50 || strings.Count(file, "\n") != all+1 {
		t.Errorf("of %d rows, the pages have %d and the file %d lines", all, len(seen), strings.Count(file, "\n"))
	}
	f.Fails("query", object{"sql": "SELECT * FROM changes"}, fault.NotPermitted, "READ_ONLY")
}
