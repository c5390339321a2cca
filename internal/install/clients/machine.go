// Package clients finds the config files of MCP clients, and adds or removes one
// entry in them while leaving every other byte as it was.
package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// Machine is the computer whose clients are configured.
type Machine struct {
	OS       string // As in runtime.GOOS.
	Home     string
	Getenv   func(string) string
	LookPath func(string) (string, error)
	// Run returns a program's standard output. When it is nil no program is run:
	// no client counts as running, and every file is edited directly.
	Run func(ctx context.Context, program string, args ...string) ([]byte, error)
}

func ThisMachine() (Machine, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Machine{}, fmt.Errorf("Cannot find your home folder: %w", err)
	}
	return Machine{OS: runtime.GOOS, Home: home, Getenv: os.Getenv, LookPath: exec.LookPath, Run: run}, nil
}

func run(ctx context.Context, program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	return cmd.Output()
}

// folder is the value of a variable, or else a path under the home folder.
func (m Machine) folder(variable string, underHome ...string) string {
	return cmp.Or(m.Getenv(variable), m.home(underHome...))
}

func (m Machine) home(parts ...string) string {
	return filepath.Join(m.Home, filepath.Join(parts...))
}

// appData is where desktop programs keep their settings.
func (m Machine) appData(parts ...string) string {
	root := m.folder("XDG_CONFIG_HOME", ".config")
	switch m.OS {
	case "darwin":
		root = m.home("Library", "Application Support")
	case "windows":
		root = m.folder("APPDATA", "AppData", "Roaming")
	}
	return filepath.Join(root, filepath.Join(parts...))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// likeliestFile picks the first file that exists, else the first whose folder does,
// else the first.
func likeliestFile(files ...string) string {
	for _, file := range files {
		if exists(file) {
			return file
		}
	}
	for _, file := range files {
		if exists(filepath.Dir(file)) {
			return file
		}
	}
	return files[0]
}

var (
	goRun    = regexp.MustCompile(`/go-build\d+/b\d+/exe/[^/]+$|/[0-9a-f]{2}/[0-9a-f]{64}-d(/[^/]+)?$`)
	homebrew = regexp.MustCompile(`^(.*)/(Cellar|Caskroom)/([^/]+)/[^/]+/(.+)$`)
	scoop    = regexp.MustCompile(`^(.*)/apps/([^/]+)/[^/]+/(.+)$`)
)

// StableCommand turns the result of os.Executable into an absolute path that will
// still start the program after a package manager upgrades it.
func StableCommand(m Machine, executable string) (string, error) {
	executable, err := filepath.Abs(executable)
	if err != nil {
		return "", err
	}
	path := filepath.ToSlash(executable)
	name := filepath.Base(executable)
	if goRun.MatchString(path) {
		return "", errors.New("This is a temporary binary made by `go run`, which a client could not start later. Install it first, with `go install ./cmd/lumics-mcp`, then run `lumics-mcp setup`.")
	}
	if parts := homebrew.FindStringSubmatch(path); parts != nil && m.OS != "windows" {
		prefix, formula, rest := parts[1], parts[3], parts[4]
		links := []string{filepath.Join(prefix, "bin", name), filepath.Join(prefix, "opt", formula, rest), filepath.Join(prefix, "bin", "lumics-mcp")}
		return firstExisting(links, executable), nil
	}
	if parts := scoop.FindStringSubmatch(path); parts != nil && m.OS == "windows" {
		root, app, rest := parts[1], parts[2], parts[3]
		if strings.Contains(strings.ToLower(app), "lumics") {
			return firstExisting([]string{filepath.Join(root, "shims", name), filepath.Join(root, "apps", app, "current", rest)}, executable), nil
		}
	}
	return executable, nil
}

func firstExisting(paths []string, otherwise string) string {
	for _, path := range paths {
		if exists(path) {
			return path
		}
	}
	return otherwise
}
