//go:build external

package acceptance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// TestViewInChromium gives the program's view and results to testdata/view/check.mjs,
// which holds the assertions. VIEW_SCREENSHOTS may name a directory for screenshots.
func TestViewInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("Install Chromium: %v", err)
	}
	script, err := filepath.Abs("testdata/view/check.mjs")
	if err != nil {
		t.Fatal(err)
	}

	const markup = `<img src=x onerror="throw 1">`
	tenant := demo.New(demo.Options{})
	planted := tenant.Planted()
	for _, device := range tenant.Records("devices") {
		if device["name"] == planted.HighCPU.Name {
			device["name"] = markup
			tenant.Put("devices", device)
		}
	}
	m := newMachine(t)
	session := connect(t, m.signedIn(tenant).command(binary), "")
	view, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: chart.ViewURI})
	if err != nil {
		t.Fatal(err)
	}
	results := map[string]*mcp.CallToolResult{}
	for name, args := range map[string]servertest.Args{
		"chart":  {"deviceIds": []string{planted.CPUSpike.ID, planted.Gap.ID}, "threshold": 85},
		"markup": {"deviceIds": []string{planted.HighCPU.ID}},
		"plain":  {"deviceIds": []string{planted.Gap.ID}, "chart": false},
		"failed": {"deviceIds": []string{"<img src=nowhere>"}},
	} {
		args["property"] = "Calculated.cpu"
		if results[name], err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lumics_analyze_metric", Arguments: args}); err != nil {
			t.Fatal(err)
		}
	}

	input, err := json.Marshal(map[string]any{
		"modules":  npm(t, "@modelcontextprotocol/ext-apps@2.2.0", "puppeteer-core@26.3.0", "esbuild@0.28.2"),
		"chromium": chromium, "screenshots": os.Getenv("VIEW_SCREENSHOTS"),
		"html": view.Contents[0].Text, "markup": markup, "results": results,
	})
	if err != nil {
		t.Fatal(err)
	}
	report, _ := m.withPrograms().run(0, string(input), "node", "--test-reporter=spec", script)
	t.Log(report)
}
