package clients

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
)

// Client is a program that can start the server.
type Client struct {
	ID, Name  string
	ToolLimit int    // The most tools it takes over all servers; 0 for no limit.
	Restart   string // How to make it load the entry.

	path    func(Machine) string
	home    func(Machine) string // A folder, besides the file's own, that shows it is installed.
	program string               // A program on the PATH that shows it is installed.
	format  format
	section string // The top-level key that holds the entries.
	shape   shape
}

// All lists the clients in the order to offer them.
var All = []Client{
	{
		ID: "claude-desktop", Name: "Claude Desktop", Restart: "Quit Claude Desktop fully, then open it again.",
		path: claudeDesktopPath, format: jsonFormat{}, section: "mcpServers", shape: plain,
	},
	{
		ID: claudeCode, Name: "Claude Code", Restart: "Start a new Claude Code session.", program: "claude",
		path:   func(m Machine) string { return filepath.Join(m.folder("CLAUDE_CONFIG_DIR"), ".claude.json") },
		home:   func(m Machine) string { return m.folder("CLAUDE_CONFIG_DIR", ".claude") },
		format: jsonFormat{}, section: "mcpServers", shape: typed,
	},
	{
		ID: "vscode", Name: "VS Code", ToolLimit: 128, Restart: "Reload the VS Code window.", program: "code",
		path:   func(m Machine) string { return m.appData("Code", "User", "mcp.json") },
		format: jsonFormat{}, section: "servers", shape: typed,
	},
	{
		ID: "vscode-insiders", Name: "VS Code Insiders", ToolLimit: 128, Restart: "Reload the VS Code Insiders window.", program: "code-insiders",
		path:   func(m Machine) string { return m.appData("Code - Insiders", "User", "mcp.json") },
		format: jsonFormat{}, section: "servers", shape: typed,
	},
	{
		ID: "cursor", Name: "Cursor", ToolLimit: 40, Restart: "Restart Cursor.", program: "cursor",
		path:   func(m Machine) string { return m.home(".cursor", "mcp.json") },
		format: jsonFormat{}, section: "mcpServers", shape: plain,
	},
	{
		ID: "codex", Name: "Codex", Restart: "Start a new Codex session.", program: "codex",
		path:   func(m Machine) string { return filepath.Join(m.folder("CODEX_HOME", ".codex"), "config.toml") },
		format: tomlFormat{}, section: "mcp_servers", shape: codex,
	},
	{
		ID: "windsurf", Name: "Windsurf", ToolLimit: 100, Restart: "Restart Windsurf.", program: "windsurf",
		path: windsurfPath, format: jsonFormat{}, section: "mcpServers", shape: plain,
	},
	{
		ID: "zed", Name: "Zed", Restart: "Open a new agent thread in Zed.",
		path: zedPath, format: jsonFormat{}, section: "context_servers", shape: plain,
	},
	{
		ID: "cline", Name: "Cline", Restart: "Start a new Cline task.", program: "cline",
		path: clinePath, home: func(m Machine) string { return m.home(".cline") },
		format: jsonFormat{}, section: "mcpServers", shape: cline,
	},
	{
		ID: "continue", Name: "Continue", Restart: "Reload the editor that runs Continue.",
		path:   func(m Machine) string { return filepath.Join(continueHome(m), "mcpServers", "lumics.json") },
		home:   continueHome,
		format: jsonFormat{}, section: "mcpServers", shape: plain,
	},
	{
		ID: "goose", Name: "Goose", Restart: "Start a new Goose session.",
		path: goosePath, format: yamlFormat{}, section: "extensions", shape: goose,
	},
	{
		ID: "lmstudio", Name: "LM Studio", Restart: "Restart LM Studio.", program: "lms",
		path:   lmStudioPath,
		format: jsonFormat{}, section: "mcpServers", shape: plain,
	},
	{
		ID: "gemini", Name: "Gemini CLI", Restart: "Start Gemini CLI again, in a trusted folder.", program: "gemini",
		path:   func(m Machine) string { return filepath.Join(m.folder("GEMINI_CLI_HOME"), ".gemini", "settings.json") },
		format: jsonFormat{}, section: "mcpServers", shape: plain,
	},
}

func Named(id string) (Client, bool) {
	for _, c := range All {
		if c.ID == id {
			return c, true
		}
	}
	return Client{}, false
}

// Path is the client's config file, which need not exist.
func (c Client) Path(m Machine) string { return c.path(m) }

// Installed reports whether the client's file, folder or program is there.
func (c Client) Installed(m Machine) bool {
	file := c.Path(m)
	if folder := filepath.Dir(file); exists(file) || folder != m.home() && exists(folder) {
		return true
	}
	if c.home != nil && exists(c.home(m)) {
		return true
	}
	if c.program == "" {
		return false
	}
	_, err := m.LookPath(c.program)
	return err == nil
}

func claudeDesktopPath(m Machine) string {
	const file = "claude_desktop_config.json"
	if m.OS == "windows" {
		// The packaged app sees a private copy of %APPDATA%.
		packages := filepath.Join(m.folder("LOCALAPPDATA", "AppData", "Local"), "Packages")
		found, _ := os.ReadDir(packages) // Without the folder, the app is not packaged.
		for _, app := range found {
			if strings.HasPrefix(app.Name(), "Claude_") {
				return filepath.Join(packages, app.Name(), "LocalCache", "Roaming", "Claude", file)
			}
		}
	}
	return m.appData("Claude", file)
}

func windsurfPath(m Machine) string {
	const file = "mcp_config.json"
	devin := m.home(".config", "devin", file)
	if m.OS == "windows" {
		devin = m.appData("devin", file)
	}
	// An upgrade to Devin Desktop leaves the old folder behind.
	if exists(filepath.Dir(devin)) {
		return devin
	}
	return m.home(".codeium", "windsurf", file)
}

func zedPath(m Machine) string {
	switch m.OS {
	case "darwin":
		return m.home(".config", "zed", "settings.json")
	case "windows":
		return m.appData("Zed", "settings.json")
	}
	return m.appData("zed", "settings.json")
}

func clinePath(m Machine) string {
	const file = "cline_mcp_settings.json"
	if path := m.Getenv("CLINE_MCP_SETTINGS_PATH"); path != "" {
		return path
	}
	if data := m.Getenv("CLINE_DATA_DIR"); data != "" {
		return filepath.Join(data, "settings", file)
	}
	if root := m.Getenv("CLINE_DIR"); root != "" {
		return filepath.Join(root, "data", "settings", file)
	}
	return likeliestFile(m.home(".cline", "data", "settings", file),
		m.appData("Code", "User", "globalStorage", "saoudrizwan.claude-dev", "settings", file))
}

func continueHome(m Machine) string { return m.folder("CONTINUE_GLOBAL_DIR", ".continue") }

func lmStudioPath(m Machine) string {
	pointer, _ := disk.ReadText(m.home(".lmstudio-home-pointer"), 4<<10) // Without one, it is in a usual place.
	if home := strings.TrimSpace(string(pointer)); filepath.IsAbs(home) {
		return filepath.Join(home, "mcp.json")
	}
	return likeliestFile(m.home(".lmstudio", "mcp.json"), m.home(".cache", "lm-studio", "mcp.json"))
}

func goosePath(m Machine) string {
	if root := m.Getenv("GOOSE_PATH_ROOT"); root != "" {
		return filepath.Join(root, "config", "config.yaml")
	}
	if m.OS == "windows" {
		return m.appData("Block", "goose", "config", "config.yaml")
	}
	return filepath.Join(m.folder("XDG_CONFIG_HOME", ".config"), "goose", "config.yaml")
}
