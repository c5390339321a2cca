package clients

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
)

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
