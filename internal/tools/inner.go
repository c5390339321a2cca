package tools

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// innerTool finds the tool that another is asked to run. It may be a hidden one.
func innerTool(name string, cfg config.Config) (Tool, error) {
	if tool, known := Named(strings.ToLower(strings.TrimSpace(name))); known {
		return tool, nil
	}
	var names []string
	for _, tool := range Listed(cfg) {
		names = append(names, tool.Name)
	}
	return Tool{}, fault.Invalid("There is no tool %q. The nearest are: %s.", words.Clip(name, 60), strings.Join(words.Nearest(strings.TrimPrefix(name, Prefix), names, 4), ", "))
}

// innerArguments reads that tool's arguments: an object, one as text, or none.
func innerArguments(given record.Value) (record.Record, error) {
	if given.Type == gjson.String {
		if text := strings.TrimSpace(given.Str); text != "" && (record.TooDeep(text) || !gjson.Valid(text)) {
			return record.Record{}, fault.Invalid("arguments is not valid JSON. Write it like {\"deviceId\":\"core-1\"}.")
		}
		given = gjson.Parse(given.Str)
	}
	if given.Type != gjson.Null && !given.IsObject() {
		return record.Record{}, fault.Invalid("arguments must be a JSON object of names and values.")
	}
	return record.Of(record.Members(given)...), nil
}
