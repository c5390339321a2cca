package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/tools/manual"
)

// member is a file of the bundle, and the pattern that finds it.
type member struct {
	name, source string
	mode         fs.FileMode
}

// A manifest chooses by OS and not by CPU, so Windows gets the amd64 binary, which Windows on Arm also runs.
var members = []member{
	{"icon.png", "assets/icon.png", 0o644},
	{"LICENSE", "LICENSE", 0o644},
	{"server/launch.sh", "bundle/launch.sh", 0o755},
	{"server/lumics-mcp-macos", "dist/lumics-mcp_darwin_all/lumics-mcp", 0o755},
	{"server/lumics-mcp-linux-amd64", "dist/lumics-mcp_linux_amd64*/lumics-mcp", 0o755},
	{"server/lumics-mcp-linux-arm64", "dist/lumics-mcp_linux_arm64*/lumics-mcp", 0o755},
	{"server/lumics-mcp.exe", "dist/lumics-mcp_windows_amd64*/lumics-mcp.exe", 0o755},
}

// pack gives the same bytes for the same inputs.
func pack(version string, modified time.Time, licenses string) error {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestCompression) })
	add := func(name string, mode fs.FileMode, content []byte) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified}
		header.SetMode(mode)
		file, err := archive.CreateHeader(header)
		if err == nil {
			_, err = file.Write(content)
		}
		return err
	}
	if err := add("manifest.json", 0o644, []byte(manual.Manifest(version))); err != nil {
		return err
	}
	for _, m := range append(members, member{"THIRD_PARTY_LICENSES.txt", licenses, 0o644}) {
		found, _ := filepath.Glob(m.source) // A bad pattern finds nothing.
		if len(found) != 1 {
			return fmt.Errorf("%d files match %s, not one", len(found), m.source)
		}
		content, err := os.ReadFile(found[0])
		if err != nil {
			return err
		}
		if err := add(m.name, m.mode, content); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join("dist", "lumics-mcp_"+version+".mcpb"), packed.Bytes(), 0o644)
}
