//go:build external

package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAWorkbookSavedByLibreOfficeImports(t *testing.T) {
	t.Parallel()
	office, err := exec.LookPath("soffice")
	if err != nil {
		t.Fatal("install LibreOffice Calc: ", err)
	}
	tenant := demo.New(demo.Options{Devices: 1})
	tenant.Put("collectors", map[string]any{"name": "osl-01"})
	m := newMachine(t).signedIn(tenant).with("LUMICS_ENABLE_BATCH_UPDATE=1")
	const sheet = "Devices for Zürich\n\nHostname,IP Address,Site,Priority,Enabled\nzrh-1,198.18.0.1,Zürich,=1+2,TRUE\n\nzrh-2,198.18.0.2/24,=C4,5,FALSE\n"
	if err := os.WriteFile(filepath.Join(m.home, "new.csv"), []byte(sheet), 0o600); err != nil {
		t.Fatal(err)
	}
	m.withPrograms().run(0, "", office, "--headless", "--infilter=CSV:44,34,76", "--convert-to", "xlsx", "new.csv")
	m.lumics(0, "call", "import_records", "kind=device", "file=new.xlsx", "set=collector=osl-01", "confirm=true")
	var stored strings.Builder
	for _, device := range tenant.Records("devices") {
		stored.WriteString(record.From(device).Select("name", "ipAddress", "location", "priority", "enabled").Raw())
	}
	servertest.Contains(t, stored.String(), `{"name":"zrh-1","ipAddress":"198.18.0.1","location":"Zürich","priority":3,"enabled":true}`,
		`{"name":"zrh-2","ipAddress":"198.18.0.2","location":"Zürich","priority":5,"enabled":false}`)
}
