// Package tools declares the tools. One declaration yields a tool's schema, annotations, gate and manual entry.
package tools

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

const Prefix = "lumics_"

// Class is how much harm a tool can do.
type Class string

const (
	Read Class = "read"
	// Local changes only what this program keeps, and never Lumics.
	Local       Class = "local"
	Create      Class = "create"
	Update      Class = "update"
	Destructive Class = "destructive"
	Admin       Class = "admin"
)

// NeedsConfirm reports whether a call must carry confirm: true.
func (c Class) NeedsConfirm() bool { return c == Destructive || c == Admin }

// Gate is a setting that must be on for a tool to exist.
type Gate struct {
	Setting string
	open    func(config.Config) bool
}

type Tool struct {
	// Name lacks the Prefix.
	Name, Description string
	Class             Class
	// Toolset is empty for a tool that belongs to all.
	Toolset config.Toolset
	// AnyOf is for a tool of several toolsets.
	AnyOf []config.Toolset
	Gate  *Gate
	// Charts means that hosts with MCP Apps show the result in the chart view.
	Charts bool
	// Journal means that the tool exists whenever writes do.
	Journal bool

	// addsAgain means that a repeat may do more, though the class does not say so: make a file, open a window, rename again.
	addsAgain bool
	arguments []reflect.Type
	// withoutCompany leaves companyId out of what is shown. It is still accepted.
	withoutCompany bool
	run            func(ctx context.Context, env Env, arguments []byte) (*document.Document, error)
}

func (t Tool) Title() string {
	words := strings.NewReplacer("_ips", " IPs", "_ipam", " IPAM", "_ip", " IP ", "_", " ").Replace(strings.Replace(t.Name, "_ipsubnet", "_subnet", 1))
	return strings.ToUpper(words[:1]) + words[1:]
}

func (t Tool) Parameters() (parameters []argument.Parameter) {
	for _, arguments := range t.arguments {
		parameters = append(parameters, argument.Of(arguments)...)
	}
	return slices.DeleteFunc(parameters, func(p argument.Parameter) bool { return t.withoutCompany && p.Name == "companyId" })
}

// ReadOnly reports whether the tool changes nothing, in Lumics or among the user's files.
func (t Tool) ReadOnly() bool { return t.Class == Read && !t.addsAgain }

// Idempotent reports whether the same call again changes nothing more.
func (t Tool) Idempotent() bool { return t.Class != Create && !t.addsAgain }

// Overwrites reports whether the tool may do more than add, which the protocol calls destructive.
func (t Tool) Overwrites() bool { return t.Class != Read && t.Class != Local && t.Class != Create }

func addingAgain(tool Tool) Tool {
	tool.addsAgain = true
	return tool
}

// NeedsWrites reports whether the tool is only for those who may write.
func (t Tool) NeedsWrites() bool { return t.Class != Read || t.Journal }

// HiddenBy names the setting that keeps the tool from existing, or is empty.
func (t Tool) HiddenBy(cfg config.Config) string {
	switch {
	case cfg.ReadOnly && t.NeedsWrites() && t.Class != Local:
		return config.Prefix + "READ_ONLY"
	case cfg.NoDelete && t.Class.NeedsConfirm() && !t.Journal:
		return config.Prefix + "NO_DELETE"
	case t.Toolset != "" && !slices.Contains(cfg.Toolsets, t.Toolset),
		t.AnyOf != nil && !slices.ContainsFunc(t.AnyOf, func(toolset config.Toolset) bool { return slices.Contains(cfg.Toolsets, toolset) }):
		return config.Prefix + "TOOLSETS"
	case t.Gate != nil && !t.Gate.open(cfg):
		return config.Prefix + t.Gate.Setting
	case cfg.LacksWriteScope && t.NeedsWrites():
		return "the missing scope " + config.WriteScope
	}
	return ""
}

// All returns every tool, hidden ones included.
func All() []Tool { return catalogue() }

var catalogue func() []Tool

func init() {
	// get_server_info lists the catalogue that it is part of, so this cannot be an initializer.
	catalogue = sync.OnceValue(func() []Tool {
		return slices.Concat(
			identityTools(),
			in(config.Insights, slices.Concat(insightTools(), problemTools(), signedTools())),
			in(config.Devices, deviceTools()),
			in(config.Collectors, collectorTools()),
			in(config.Components, componentTools()),
			in(config.IPAM, slices.Concat(subnetTools(), addressTools(), groupTools(), spaceTools())),
			in(config.Metrics, slices.Concat(metricTools(), analysisTools(), capacityTools())),
			[]Tool{exportTool()},
			jobTools(),
			journalTools(),
			leanTools(),
		)
	})
}

func in(toolset config.Toolset, tools []Tool) []Tool {
	for i := range tools {
		tools[i].Toolset = toolset
	}
	return tools
}

// Listed returns the tools that exist under cfg.
func Listed(cfg config.Config) []Tool {
	return slices.DeleteFunc(slices.Clone(All()), func(t Tool) bool { return t.HiddenBy(cfg) != "" })
}

// Named finds a tool, with or without the Prefix.
func Named(name string) (Tool, bool) {
	for _, tool := range All() {
		if tool.Name == strings.TrimPrefix(name, Prefix) {
			return tool, true
		}
	}
	return Tool{}, false
}
