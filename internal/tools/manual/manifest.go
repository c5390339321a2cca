// Package manual writes the pages, and the bundle's manifest, that are derived from the code. Its test
// fails when they drift, and rewrites them with: go test ./internal/tools/manual -update
package manual

import (
	"encoding/json"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const longDescription = `Ask about the devices, metrics and IP addresses in your Lumics tenant, and get an exact answer in one step. It is read-only until you turn that off.

**Try asking**

- How is the network this morning?
- What happened in Dallas last night?
- Which links are saturated, and what fills up next?
- What is 10.4.2.17?
- Find five free addresses in 10.4.2.0/24.

**Privacy**

This extension runs on your computer and talks only to your Lumics address, through your proxy if you set one. It has no telemetry, and sends nothing to its authors. What it reads from Lumics is passed to your assistant, under that provider's privacy policy. Your token and password are never put in a result or a log. It keeps a journal of its changes and a copy of your devices and addresses on your computer.

This project is not affiliated with or endorsed by Lumics or NetCuras.`

// Manifest is the bundle's manifest.json for a version.
func Manifest(version string) string {
	set, of := record.Set, record.Of
	var fields, env []record.Field
	for _, setting := range config.FormSettings() {
		key := strings.ToLower(setting.Name)
		form := setting.Form
		field := of(set("type", form.Type), set("title", form.Title), set("description", form.Help), set("required", false))
		if setting.Secret {
			field = field.With(set("sensitive", true))
		}
		// Text has no default, so that an untouched form leaves a saved profile's URL and company alone.
		if form.Type == config.Switch {
			field = field.With(set("default", form.On))
		}
		fields = append(fields, set(key, field))
		env = append(env, set(config.Prefix+setting.Name, "${user_config."+key+"}"))
	}
	env = append(env, set(config.Prefix+"TOOL_LIST", config.Lean))
	var listed []record.Record
	for _, tool := range tools.All() {
		listed = append(listed, of(set("name", tools.Prefix+tool.Name), set("description", tool.Description)))
	}
	manifest := of(
		set("manifest_version", "0.3"), set("name", "lumics-mcp"), set("display_name", "Lumics network monitoring"), set("version", version),
		set("description", "Read and operate the Lumics network monitoring platform: devices, metrics and IP addresses."),
		set("long_description", longDescription), set("author", of(set("name", "The lumics-mcp authors"))), set("license", "MIT"),
		set("icon", "icon.png"), set("keywords", []string{"network", "monitoring", "ipam", "snmp"}),
		set("server", of(set("type", "binary"), set("entry_point", "server/launch.sh"), set("mcp_config", of(
			set("command", "/bin/sh"), set("args", []string{"${__dirname}/server/launch.sh", "serve", "--bundle"}), set("env", of(env...)),
			set("platform_overrides", of(set("win32", of(set("command", "${__dirname}/server/lumics-mcp.exe"), set("args", []string{"serve", "--bundle"}))))),
		)))),
		set("compatibility", of(set("platforms", []string{"darwin", "win32", "linux"}))),
		set("user_config", of(fields...)), set("tools", listed), set("prompts_generated", true),
	)
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(manifest) // A record is valid JSON.
	return text.String()
}
