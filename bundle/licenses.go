package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenseFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|ofl)([-.][a-z]+)*$`)

// writeLicenses collects the licence of every package that is linked on any OS, from its folder up to its module's root.
func writeLicenses(path string) error {
	files := map[string]string{}
	for _, goos := range []string{"darwin", "linux", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", "{{if .Module}}{{if not .Module.Main}}{{.Module.Path}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}{{end}}", "./cmd/lumics-mcp", "./cmd/lumics-console")
		list.Env = append(os.Environ(), "GOOS="+goos, "CGO_ENABLED=0")
		list.Stderr = os.Stderr
		output, err := list.Output()
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(output)) {
			parts := strings.Split(strings.TrimSpace(line), "\t")
			if err := findLicenses(parts[0], parts[1], parts[2], files); err != nil {
				return err
			}
		}
	}
	var text strings.Builder
	text.WriteString("Between them, lumics-mcp and lumics-console include the software below, and the Go standard library, whose licence is that of golang.org/x/sync.\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		license, err := os.ReadFile(files[name])
		if err != nil {
			return err
		}
		fmt.Fprintf(&text, "\n======== %s\n\n%s", name, license)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}

func findLicenses(module, root, dir string, into map[string]string) error {
	found := false
	for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if file := filepath.Join(dir, entry.Name()); !entry.IsDir() && licenseFile.MatchString(entry.Name()) && filepath.Ext(file) != ".go" {
				into[module+filepath.ToSlash(strings.TrimPrefix(file, root))] = file
				found = true
			}
		}
	}
	if !found {
		return fmt.Errorf("%s has no licence file", module)
	}
	return nil
}
