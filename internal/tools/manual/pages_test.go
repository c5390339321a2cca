package manual

import (
	"fmt"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/tables"
)

// Marker divides a page: what follows it is generated.
const Marker = "<!-- The rest of this page is generated: go test ./internal/tools/manual -update -->\n"

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(text)
}

func Settings() string {
	var page strings.Builder
	page.WriteString("\n| Variable | Default | Meaning |\n|---|---|---|\n")
	for _, setting := range config.Settings {
		fallback := ""
		if setting.Default != "" {
			fallback = "`" + setting.Default + "`"
		}
		fmt.Fprintf(&page, "| `%s%s` | %s | %s |\n", config.Prefix, setting.Name, fallback, cell(setting.Help))
	}
	return page.String()
}

func Tools() string {
	var page strings.Builder
	for _, tool := range tools.All() {
		fmt.Fprintf(&page, "\n### %s%s\n\n%s\n\nClass: %s.", tools.Prefix, tool.Name, tool.Description, tool.Class)
		if tool.Toolset != "" {
			fmt.Fprintf(&page, " Toolset: `%s`.", tool.Toolset)
		}
		if tool.Gate != nil {
			fmt.Fprintf(&page, " Needs `%s%s`.", config.Prefix, tool.Gate.Setting)
		}
		page.WriteString("\n")
		for i, parameter := range tool.Parameters() {
			if i == 0 {
				page.WriteString("\n| Argument | Type | |\n|---|---|---|\n")
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", parameter.Name, parameter.Type(), cell(parameter.Help()))
		}
	}
	return page.String()
}

func Tables() string {
	var page strings.Builder
	for _, table := range tables.All {
		fmt.Fprintf(&page, "\n### %s\n\n%s.\n\n| Column | Type | |\n|---|---|---|\n", table.Name, table.About)
		for i, meaning := range table.Meanings {
			column := table.Columns[i]
			name := "`" + column.Name + "`"
			if column.Hidden {
				name = "(" + name + ")"
			}
			if column.Values != nil {
				meaning = strings.TrimPrefix(meaning+". One of `"+strings.Join(column.Values, "`, `")+"`", ". ")
			}
			fmt.Fprintf(&page, "| %s | %s | %s |\n", name, column.Type, cell(meaning))
		}
	}
	return page.String()
}
