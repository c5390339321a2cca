package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	completionTime = 5 * time.Second
	// maxCompletions is the protocol's limit.
	maxCompletions = 100
	promptEnding   = "If a result says complete: false, say what is missing. Lumics's API gives no alerts, so claim none."
)

// prompts exist only when the tools that they need do.
var prompts = []struct {
	mcp.Prompt
	needs []string
	text  string
}{
	{
		mcp.Prompt{Name: "morning_check", Title: "Morning check", Description: "What needs attention since yesterday.",
			Arguments: []*mcp.PromptArgument{{Name: "lookback", Description: "How far back to look, such as 12h or 3d. Default: 24h."}}},
		[]string{"get_overview", "get_problem"},
		"Do my morning network check. Call lumics_get_overview with a newSince of 24h, or of the lookback given below, and lumics_get_problem for each outage of several devices. " +
			"If older is not 0, call lumics_get_overview again without newSince, for what still lasts. " +
			"Tell me first what is new, worst first, with a next step for each; then what is older or set aside, in two or three lines.",
	},
	{
		mcp.Prompt{Name: "troubleshoot_device", Title: "Troubleshoot a device", Description: "Find out what is wrong with one device.",
			Arguments: []*mcp.PromptArgument{{Name: "device", Description: "Its name or IP address.", Required: true}, {Name: "symptom", Description: "What you have noticed."}}},
		[]string{"inspect_device", "analyze_metric"},
		"Troubleshoot the device given below. Call lumics_inspect_device with a lookback of 24h, and lumics_find_events for its site to see what else happened then. Then call lumics_analyze_metric on any figure that stands out from its peers and on any interface in trouble. " +
			"Tell me what the data shows, the likeliest cause, and what to check next. Change nothing.",
	},
	{
		mcp.Prompt{Name: "capacity_planning", Title: "Capacity planning", Description: "What will run out, and when.",
			Arguments: []*mcp.PromptArgument{{Name: "device", Description: "One device; default: all."}, {Name: "threshold", Description: "The percentage that counts as full. Default: 90."}}},
		[]string{"forecast_capacity", "compare_periods"},
		"Help me plan capacity. Call lumics_forecast_capacity, with the device and the threshold given below if there are any, and lumics_compare_periods with a lookback of 7d for the same devices. For a budget, give the forecast a horizon. " +
			"Tell me what is already over; then what will cross and when, soonest first, with its range and pace; then what else rose since last week. Say what was not judged.",
	},
	{
		mcp.Prompt{Name: "ipam_cleanup", Title: "IPAM clean-up", Description: "Find and plan fixes for wrong address records.",
			Arguments: []*mcp.PromptArgument{{Name: "subnet", Description: "One subnet's CIDR; default: all."}}},
		[]string{"audit_ipam"},
		"Help me clean up IPAM. Call lumics_audit_ipam, for the subnet given below if there is one. " +
			"Group the findings, worst first, and propose a fix for each. Change nothing until I agree to that fix.",
	},
}

func (s service) addPrompts(server *mcp.Server) {
	for _, prompt := range prompts {
		if slices.ContainsFunc(prompt.needs, func(name string) bool { _, listed := s.listed(name); return !listed }) {
			continue
		}
		server.AddPrompt(&prompt.Prompt, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			lines := []string{prompt.text, promptEnding}
			for _, argument := range prompt.Arguments {
				if value := strings.TrimSpace(request.Params.Arguments[argument.Name]); value != "" {
					lines = append(lines, argument.Name+": "+record.JSON(words.Clip(value, 1000)))
				} else if argument.Required {
					return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("%s is required. %s", argument.Name, argument.Description)}
				}
			}
			message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: strings.Join(lines, "\n")}}
			return &mcp.GetPromptResult{Description: prompt.Description, Messages: []*mcp.PromptMessage{message}}, nil
		})
	}
}

// complete offers the names of devices and subnets. It offers nothing when they cannot be read: the call that follows says why.
func (s service) complete(ctx context.Context, request *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
	ctx, cancel := context.WithTimeout(ctx, completionTime)
	defer cancel()
	typed := naming.FoldPart(request.Params.Argument.Value)
	starting, containing := []string{}, []string{}
	for _, label := range s.labels(ctx, request.Params.Argument.Name) {
		if at := strings.Index(naming.Fold(label), typed); at == 0 {
			starting = append(starting, label)
		} else if at > 0 {
			containing = append(containing, label)
		}
	}
	starting = append(starting, containing...)
	total := len(starting)
	return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: starting[:min(total, maxCompletions)], Total: total, HasMore: total > maxCompletions}}, nil
}

func (s service) labels(ctx context.Context, argument string) (labels []string) {
	set, showing := estate.Devices, []string{"list_devices", "inspect_device", "analyze_metric"}
	if argument == "subnet" {
		set, showing = estate.Subnets, []string{"list_ipsubnets"}
	}
	if argument != set.Kind.Noun || !slices.ContainsFunc(showing, func(name string) bool { _, listed := s.listed(name); return listed }) {
		return nil
	}
	company, err := s.env.Estate.Company(ctx, "")
	if err != nil {
		return nil
	}
	list, _ := company.ListWithDoubt(ctx, set)
	for _, r := range list.Records {
		labels = append(labels, set.Kind.Label(r))
	}
	slices.SortFunc(labels, naming.Compare)
	return slices.Compact(labels)
}
