package tools_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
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

var bothEras = []string{servertest.Modern, servertest.Legacy}

func TestHiddenToolsCannotBeCalled(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, value, hidden, kept string }{
		{"READ_ONLY", "1", "create_ipgroup", "list_ipgroups"},
		{"NO_DELETE", "1", "delete_device", "update_device"},
		{"TOOLSETS", "ipam", "list_devices", "get_me"},
		{"ENABLE_BATCH_UPDATE", "", "batch_update_devices", "revoke_tokens"},
		{"ENABLE_TOKEN_REVOCATION", "", "revoke_tokens", "batch_update_devices"},
	} {
		for _, era := range bothEras {
			t.Run(c.setting+"/"+era, func(t *testing.T) {
				t.Parallel()
				f := startLab(t, servertest.Options{Protocol: era, Settings: config.Values{c.setting: c.value}})
				listed := map[string]bool{}
				for _, tool := range listTools(t, f).Get("tools").Array() {
					listed[strings.TrimPrefix(tool.Get("name").Str, tools.Prefix)] = true
				}
				if listed[c.hidden] || !listed[c.kept] {
					t.Errorf("listed: %v", listed)
				}
				for _, tool := range tools.All() {
					if !listed[tool.Name] && !slices.Contains([]string{"find_tools", "run_read", "run_write"}, tool.Name) {
						f.Fails(tool.Name, object{"confirm": true}, fault.NotPermitted, "LUMICS_"+c.setting)
					}
				}
				if sent := f.Tenant.Requests(); len(sent) > 0 {
					t.Errorf("sent %v", sent)
				}
				servertest.HasPaths(t, f.JSON("get_server_info", nil), paths{`data.tools.#(name=="lumics_` + c.hidden + `").hiddenBy`: "LUMICS_" + c.setting})
			})
		}
	}
}

func TestThePinCoversEveryTool(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	samples := map[string]any{"string": "x", "integer": 1, "number": 1, "boolean": true, "array": []string{"x"}}
	for _, tool := range listTools(t, f).Get("tools").Array() {
		properties := tool.Get("inputSchema.properties")
		if !properties.Get("companyId").Exists() {
			continue
		}
		args := object{"companyId": demo.OtherCompanyID}
		if properties.Get("confirm").Exists() {
			args["confirm"] = true
		}
		for _, name := range tool.Get("inputSchema.required").Array() {
			args[name.Str] = samples[properties.Get(name.Str+".type").Str]
			if choice := properties.Get(name.Str + ".enum.0"); choice.Exists() {
				args[name.Str] = choice.Str
			}
		}
		f.Fails(strings.TrimPrefix(tool.Get("name").Str, tools.Prefix), args, fault.NotPermitted, "LUMICS_ALLOW_CROSS_COMPANY")
	}
	if sent := f.Tenant.Requests(); len(sent) != 1 || sent[0].Path != "/me" {
		t.Errorf("sent %v", sent)
	}
	f.Text("list_devices", object{"companyId": demo.CompanyName})
	f.Fails("list_devices", object{"companyId": demo.OtherCompanyName}, fault.InvalidInput)

	foreign := f.Tenant.OtherRecords("devices")[0]["id"]
	f.Fails("delete_device", object{"deviceId": foreign, "confirm": true}, fault.NotFound)
	expectWrites(t, f, 0)
	open := startLab(t, servertest.Options{Settings: config.Values{"ALLOW_CROSS_COMPANY": "1"}})
	open.Text("get_device", object{"deviceId": foreign, "companyId": demo.OtherCompanyID})

	homeless := startLab(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{MeWithoutCompany: true}}})
	homeless.Fails("list_devices", nil, fault.NotConfigured, "LUMICS_COMPANY_ID")
}

func TestAnEchoedTokenIsNeverShown(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{TokenPadding: 600}}})
	token := f.Tenant.Token()
	f.Tenant.Put("devices", object{"id": labDevice, "description": token})
	texts := []string{f.Text("get_device", object{"deviceId": labDevice}), f.Text("update_device", object{"deviceId": labDevice, "description": "x"}), f.Text("get_server_info", nil)}
	for _, status := range []int{200, 400, 401, 503} {
		f.Tenant.ClearFaults()
		f.Tenant.Inject(demo.Fault{Status: status, Body: `{"error":"bad header Bearer ` + token + `"}`})
		text, _ := f.Call("get_me", nil)
		texts = append(texts, text)
	}
	shown := strings.Join(texts, "\n") + f.Log.String()
	for _, part := range strings.Split(token, ".")[1:] {
		if strings.Contains(shown, part[:24]) {
			t.Errorf("a part of the token is in: %s", shown)
		}
	}
}

func TestServerInfo(t *testing.T) {
	t.Parallel()
	for _, era := range bothEras {
		f := startLab(t, servertest.Options{Protocol: era, Settings: config.Values{"READ_ONLY": "1"}})
		if got := f.Session.InitializeResult().ProtocolVersion; got != era {
			t.Errorf("protocol %s, want %s", got, era)
		}
		info := f.JSON("get_server_info", nil)
		servertest.HasPaths(t, info, paths{"data.company.id": demo.CompanyID, "data.mode": "read-only", `data.tools.#(name=="lumics_delete_device").class`: "destructive"})
		if info.Get("data.version").Str == "" || !info.Get("data.tokenExpires").Time().After(f.Now()) {
			t.Error(info.Raw)
		}
	}
	f := startLab(t, servertest.Options{Settings: config.Values{"TOKEN": ""}})
	if info := f.JSON("get_server_info", nil); info.Get("data.company").Type != gjson.Null || info.Get("data.version").Str == "" {
		t.Error(info.Raw)
	}
	f.Fails("list_devices", nil, fault.NotConfigured, "LUMICS_TOKEN")
	if sent := f.Tenant.Requests(); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}

func TestACallEndsAtItsTimeout(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{Settings: config.Values{"CALL_TIMEOUT_MS": "1000", "TIMEOUT_MS": "300000"}})
	f.Tenant.Inject(demo.Fault{Path: "/devices$", Hang: true})
	f.Fails("list_devices", nil, fault.Timeout, "CALL_TIMEOUT_MS")
}

func TestASlowCallReportsProgressAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	for _, era := range bothEras {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			arrived, left := make(chan struct{}), make(chan struct{})
			hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				close(arrived)
				<-r.Context().Done()
				close(left)
			}))
			defer hanging.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			f := startLab(t, servertest.Options{
				Protocol: era, Settings: config.Values{"BASE_URL": hanging.URL + "/api/v1"},
				Client: &mcp.ClientOptions{ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) {
					<-arrived
					cancel()
				}},
			})
			params := &mcp.CallToolParams{Name: tools.Prefix + "get_me", Meta: mcp.Meta{"progressToken": "p"}}
			if _, err := f.Session.CallTool(ctx, params); err == nil {
				t.Fatal("the call ended without reporting progress")
			}
			select {
			case <-left:
			case <-time.After(20 * time.Second):
				t.Error("the cancellation did not reach the request")
			}
		})
	}
}
