package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

const (
	runRead  = "run_read"
	runWrite = "run_write"
)

// leanNames are the tools that answer most questions, and the three that reach the rest.
var leanNames = strings.Fields(`list_companies search get_overview query inspect_device check_health find_events get_availability get_link_usage forecast_capacity
	analyze_metric find_free_ips find_tools run_read run_write`)

// signatures are the calls that a runner's description spells out, so that the usual ones need no look-up.
var signatures = []string{
	"get_problem{problemId}", "acknowledge{problemIds,note}", "set_rule{problemId,threshold|mute}",
	"diff_inventory{lookback}", "compare_periods{lookback,where}", "verify_change{where,from,to}",
	"audit_ipam", "audit_inventory", "find_free_subnets{within,prefixLength,count}",
	"reconcile_ipam{file|text}", "create_report{where,lookback}", "export_data{tool,arguments,format}", "list_changes",
	"update_device{deviceId,location…}", "allocate_ips{ipSubnetId,count}", "schedule_maintenance{deviceIds|where,from,duration}",
	"update_many{kind,where,set:[f=v]}", "import_records{kind,file|text,like}", "provision_site{name,like,within,file|text}",
	"decommission_devices{where}", "undo_change{changeId}",
}

var leanGate = Gate{"TOOL_LIST", func(cfg config.Config) bool { return cfg.ToolList == config.Lean }}

type runArgs struct {
	Tool      string        `json:"tool" arg:"required"`
	Arguments argument.Open `json:"arguments" doc:"JSON object"`
}

func leanTools() []Tool {
	unwrapped := func(context.Context, Env, []byte) (*document.Document, error) {
		return nil, fault.Invalid("%s%s and %[1]s%[3]s run other tools, and cannot be run by one.", Prefix, runRead, runWrite)
	}
	return []Tool{
		gated(leanGate, unscoped("find_tools", "Get the names and arguments of tools that are not listed.", findTools)),
		gated(leanGate, Tool{Name: runRead, Description: "Run an unlisted tool that changes nothing in Lumics.", Class: Read, addsAgain: true, arguments: typesOf(new(runArgs)), run: unwrapped}),
		gated(leanGate, Tool{
			Name: runWrite, Description: "Run a tool that creates, changes or deletes.", Class: Destructive, Journal: true, addsAgain: true,
			arguments: typesOf(new(runArgs), new(dryRunArg), new(confirmArg)), run: unwrapped,
		}),
	}
}

// Offered returns the tools that a client is shown, as it is shown them. Every other that exists still answers to its name.
func Offered(cfg config.Config) []Tool {
	if cfg.ToolList != config.Lean {
		return Listed(cfg)
	}
	offered := slices.DeleteFunc(Listed(cfg), func(t Tool) bool {
		return !slices.Contains(leanNames, t.Name) || t.Name == "list_companies" && !cfg.AllowCrossCompany
	})
	for i, tool := range offered {
		offered[i].withoutCompany = !cfg.AllowCrossCompany
		usual := slices.DeleteFunc(slices.Clone(signatures), func(signature string) bool {
			name, _, _ := strings.Cut(signature, "{")
			other, known := Named(name)
			return !known || other.HiddenBy(cfg) != "" || other.runner() != tool.Name
		})
		if len(usual) > 0 {
			offered[i].Description += " Such as: " + strings.Join(usual, " ")
		}
	}
	return offered
}

func (t Tool) runner() string {
	if t.Class == Read || t.Class == Local {
		return runRead
	}
	return runWrite
}

// unwrap turns a call of a runner into the call that it stands for, which then meets its own gates and approval.
func unwrap(call Call, cfg config.Config) (Call, error) {
	if call.Tool.Name != runRead && call.Tool.Name != runWrite || call.Tool.HiddenBy(cfg) != "" {
		return call, nil
	}
	var args runArgs
	var terms struct {
		dryRunArg
		confirmArg
	}
	targets := []any{&args}
	if call.Tool.Name == runWrite {
		targets = append(targets, &terms)
	}
	// The inner arguments are held to their own tool's limits, and not to those of one text.
	outer, inner := call.Arguments, record.Value{}
	if !record.TooDeep(outer) && gjson.ParseBytes(outer).IsObject() {
		given := record.Of(record.Members(gjson.ParseBytes(outer))...)
		outer, inner = []byte(given.Without("arguments").Raw()), given.Get("arguments")
	}
	if err := argument.Decode(outer, targets...); err != nil {
		return call, err
	}
	tool, err := innerTool(args.Tool, cfg)
	if err != nil {
		return call, err
	}
	if tool.runner() != call.Tool.Name && tool.HiddenBy(cfg) == "" {
		return call, fault.Invalid("%s is run by %s%s.", tool.Name, Prefix, tool.runner())
	}
	arguments, err := innerArguments(inner)
	if err != nil {
		return call, err
	}
	if terms.DryRun {
		arguments = arguments.Without("dryRun").With(record.Set("dryRun", true))
	}
	if terms.Confirm && tool.Class.NeedsConfirm() && !arguments.Get("confirm").Exists() {
		arguments = arguments.With(record.Set("confirm", true))
	}
	call.Tool, call.Arguments = tool, []byte(arguments.Raw())
	return call, nil
}
