package tools_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

var lean = config.Values{"TOOL_LIST": "lean"}

func TestTheLeanListIsSmall(t *testing.T) {
	t.Parallel()
	f := startWith(t, openGates.With(lean, config.Values{"ALLOW_CROSS_COMPANY": "on"}))
	list := listTools(t, f)
	t.Logf("%s tools in %d bytes; with the usual settings %d", list.Get("tools.#").Raw, len(list.Raw), len(listTools(t, startWith(t, lean)).Raw))
	if list.Get("tools.#").Int() > 20 || len(list.Raw) > 13_600 || len(f.Session.InitializeResult().Instructions) > maxInstructionBytes {
		t.Errorf("%s tools in %d bytes", list.Get("tools.#").Raw, len(list.Raw))
	}
	servertest.HasPaths(t, list, paths{`tools.#(name=="lumics_run_write").annotations.destructiveHint`: "true"})
	for _, call := range regexp.MustCompile(`(\w+)\{(.*?)}`).FindAllStringSubmatch(list.Get(`tools.#(name%"lumics_run_*")#.description`).Raw, -1) {
		tool, _ := tools.Named(call[1])
		for _, name := range regexp.MustCompile(`[a-zA-Z]{2,}`).FindAllString(call[2], -1) {
			if !slices.ContainsFunc(tool.Parameters(), func(p argument.Parameter) bool { return p.Name == name }) {
				t.Errorf("%s has no argument %s", call[1], name)
			}
		}
	}
	if readOnly := listTools(t, startWith(t, lean.With(config.Values{"READ_ONLY": "on"}))).Raw; strings.Contains(readOnly, "run_write") || strings.Contains(readOnly, "companyId") {
		t.Error("the read-only list shows run_write or companyId")
	}
}

func TestUnlistedToolsKeepTheirGatesApprovalAndJournal(t *testing.T) {
	t.Parallel()
	for _, era := range []string{servertest.Modern, servertest.Legacy} {
		approve := false
		f := servertest.Start(t, servertest.Options{Settings: lean, Protocol: era, Client: &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": approve}}, nil
			},
		}})
		deletion := object{"tool": "delete_device", "arguments": `{"deviceId":"dal-fw-01"}`}
		f.Fails("run_read", deletion, fault.InvalidInput, "lumics_run_write")
		f.Fails("run_write", deletion, fault.InvalidInput, "confirm: true")
		f.Fails("run_write", confirmed(deletion), fault.Declined)
		f.Fails("delete_device", object{"deviceId": "dal-fw-01", "confirm": true}, fault.Declined)
		f.Fails("run_write", confirmed(object{"tool": "update_many"}), fault.NotPermitted, "ENABLE_BATCH_UPDATE")
		f.Fails("run_write", object{"tool": "run_write"}, fault.InvalidInput)
		f.Fails("run_read", object{"tool": "list_subnets"}, fault.InvalidInput, "list_ipsubnets")
		f.Fails("run_read", object{"tool": "get_device", "arguments": "{}"}, fault.InvalidInput, "deviceId is required")
		f.Text("run_write", object{"tool": "lumics_create_ipgroup", "arguments": object{"name": "x", "dryRun": false}, "dryRun": true})
		if len(f.Writes()) > 0 {
			t.Fatalf("sent %v", f.Writes())
		}
		approve = true
		f.Text("run_write", confirmed(deletion))
		servertest.HasPaths(t, f.JSON("run_read", object{"tool": "list_changes"}), paths{"data.0.tool": "lumics_delete_device"})
		servertest.HasPaths(t, f.JSON("list_collectors", object{"companyId": ""}), paths{"total": "6"})
	}
	startWith(t, lean.With(config.Values{"READ_ONLY": "on"})).Fails("run_write", object{"tool": "create_ipgroup"}, fault.NotPermitted, "READ_ONLY")
	startWith(t, lean.With(config.Values{"NO_DELETE": "on"})).Fails("run_write", object{"tool": "delete_device"}, fault.NotPermitted, "NO_DELETE")
	startWith(t, nil).Fails("run_read", object{"tool": "get_me"}, fault.NotPermitted, "TOOL_LIST")
}

func TestAFewWordsFindATool(t *testing.T) {
	t.Parallel()
	f := startWith(t, openGates.With(lean))
	for query, want := range map[string]string{
		"add a subnet": "create_ipsubnet", "remove an IP address": "delete_ipaddress", "reserve IPs": "allocate_ips", "put switches in maintenance": "schedule_maintenance",
		"list interfaces": "list_components", "bulk rename": "update_many", "revert": "undo_change", "stop a job": "control_job", "lumics_get_me": "get_me", "collectors": "list_collectors",
	} {
		servertest.Contains(t, f.JSON("find_tools", object{"query": query}).Get("data.#.tool").Raw, `"`+want+`"`)
	}
	servertest.Contains(t, f.Text("find_tools", object{"query": "zzz"}), "These are all the tools", "delete_ipgroup")
}
