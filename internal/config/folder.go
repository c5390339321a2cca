package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// Folder is the config folder. It is empty when the OS names none.
type Folder string

// DefaultFolder is ours in the OS's config folder, but on Windows in the user's own. There a packaged app such as
// Claude Desktop gives its children a private %APPDATA%, which would hide the extension's journal from every other process.
func DefaultFolder() Folder {
	parent, name := os.UserConfigDir, "lumics-mcp"
	if runtime.GOOS == "windows" {
		parent, name = os.UserHomeDir, ".lumics-mcp"
	}
	base, err := parent()
	if err != nil {
		return ""
	}
	return Folder(filepath.Join(base, name))
}

// Path is empty without a folder, lest it lead into the working one.
func (f Folder) Path(elements ...string) string {
	if f == "" {
		return ""
	}
	return filepath.Join(append([]string{string(f)}, elements...)...)
}

// ErrNoFolder means that nothing can be saved.
var ErrNoFolder = errors.New("this account has no config folder: set LUMICS_CONFIG_DIR to a folder that it may write")
