package estate

import "github.com/lumics-mcp/lumics-mcp/internal/base/record"

// Disabled reports whether a device is switched off in Lumics.
func Disabled(device record.Record) bool { return device.Get("enabled").Raw == "false" }

// Polls reports whether a device has a module that is switched on.
func Polls(device record.Record, module string) bool {
	return device.Get("modules."+module).Exists() && device.Get("modules."+module+".enabled").Raw != "false"
}
