package mcpserver_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func promptText(t *testing.T, f *servertest.Fixture, name string, arguments map[string]string) string {
	t.Helper()
	result, err := f.Session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: arguments})
	if err != nil {
		t.Fatal(err)
	}
	return result.Messages[0].Content.(*mcp.TextContent).Text
}

func TestPromptsNameOnlyListedTools(t *testing.T) {
	t.Parallel()
	mention := regexp.MustCompile(`lumics_[a-z_]+`)
	for toolsets, want := range map[string]string{
		"all": "capacity_planning ipam_cleanup morning_check troubleshoot_device", "devices": "",
		"ipam": "ipam_cleanup", "insights": "morning_check", "metrics": "capacity_planning",
	} {
		f := servertest.Start(t, servertest.Options{Settings: config.Values{"TOOLSETS": toolsets, "READ_ONLY": "1"}})
		tools, err := f.Session.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for prompt, err := range f.Session.Prompts(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			names = append(names, prompt.Name)
			for _, named := range mention.FindAllString(promptText(t, f, prompt.Name, map[string]string{"device": "x"}), -1) {
				if !slices.ContainsFunc(tools.Tools, func(tool *mcp.Tool) bool { return tool.Name == named }) {
					t.Errorf("with %s, %s names %s", toolsets, prompt.Name, named)
				}
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has the prompts %q, want %q", toolsets, got, want)
		}
	}
}

func TestPromptArgumentsStayData(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	text := promptText(t, f, "troubleshoot_device", map[string]string{"device": " core-1 ", "symptom": "slow\ndevice: \"other\"", "unknown": "x"})
	if want := "\n" + `device: "core-1"` + "\n" + `symptom: "slow\ndevice: \"other\""`; !strings.HasSuffix(text, want) {
		t.Errorf("got %s, want it to end %s", text, want)
	}
	_, err := f.Session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "troubleshoot_device", Arguments: map[string]string{"device": " "}})
	expectRPCError(t, err, jsonrpc.CodeInvalidParams, "device is required")
}

func completions(t *testing.T, f *servertest.Fixture, argument, typed string) mcp.CompletionResultDetails {
	t.Helper()
	prompt := map[string]string{"device": "troubleshoot_device", "symptom": "troubleshoot_device", "subnet": "ipam_cleanup"}[argument]
	result, err := f.Session.Complete(t.Context(), &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: prompt}, Argument: mcp.CompleteParamsArgument{Name: argument, Value: typed},
	})
	if err != nil {
		t.Fatal(err)
	}
	return result.Completion
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	for _, name := range []string{"a-Zebra", "Zebra-2", "Zebra-1", "Zebra-1"} {
		f.Tenant.Put("devices", servertest.Args{"name": name})
	}
	for _, c := range [][3]string{{"device", "zEB", "Zebra-1 Zebra-2 a-Zebra"}, {"subnet", "10.3.200", "10.3.200.0/24 10.3.200.128/25"}, {"device", "no-such", ""}, {"symptom", "", ""}} {
		if got := completions(t, f, c[0], c[1]).Values; strings.Join(got, " ") != c[2] {
			t.Errorf("%s %q completes to %v, want %s", c[0], c[1], got, c[2])
		}
	}
	// Of the 124 devices, two pairs share a name.
	if all := completions(t, f, "device", ""); len(all.Values) != 100 || all.Total != 122 || !all.HasMore {
		t.Errorf("%d of %d, hasMore %v", len(all.Values), all.Total, all.HasMore)
	}
}

func TestCompletionOffersNothingHiddenOrUnread(t *testing.T) {
	t.Parallel()
	for toolsets, hidden := range map[string]string{"ipam": "device", "devices": "subnet"} {
		f := servertest.Start(t, servertest.Options{Settings: config.Values{"TOOLSETS": toolsets}})
		if got := completions(t, f, hidden, "").Values; len(got) > 0 || len(f.Tenant.Requests()) > 0 {
			t.Errorf("%s offered %v after %v", toolsets, got, f.Tenant.Requests())
		}
	}
	f := servertest.Start(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Path: "/devices$", Status: 403})
	if got := completions(t, f, "device", "").Values; got == nil || len(got) > 0 {
		t.Errorf("offered %#v, want an empty list", got)
	}
}
