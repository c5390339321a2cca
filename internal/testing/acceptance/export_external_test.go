//go:build external

package acceptance

import (
	"os/exec"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestLibreOfficeReadsAnExportsNumbersAsNumbers(t *testing.T) {
	t.Parallel()
	office, err := exec.LookPath("soffice")
	if err != nil {
		t.Fatal("install LibreOffice Calc: ", err)
	}
	tenant := demo.New(demo.Options{Devices: 1})
	tenant.Put("devices", map[string]any{"name": "=1+1", "location": "007", "priority": 2.5, "enabled": true, "createdAt": "2026-01-02T12:00:00.000Z"})
	m := newMachine(t).signedIn(tenant)
	for _, format := range []string{"xlsx", "csv"} {
		m.with("LUMICS_FILES_DIR="+m.home).lumics(0, "call", "export_data", "tool=list_devices", "fileName="+format+"."+format, `arguments={"fields":"name,location,priority,enabled,createdAt"}`)
	}
	m.withPrograms().run(0, "", office, "--headless", "--convert-to", "fods", "xlsx.xlsx", "csv.csv")
	servertest.Contains(t, readFile(t, m.home, "xlsx.fods"), `office:value-type="float" office:value="2.5"`, `office:date-value="2026-01-02T12:00:00"`,
		"<text:p>=1+1</text:p>", "<text:p>007</text:p>", `table:display-filter-buttons="true"`, `table:name="About"`)
	servertest.Contains(t, readFile(t, m.home, "csv.fods"), `office:value-type="float" office:value="2.5"`, "=1+1</text:p>")
}
