package document_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

func TestTableOfTypesItsColumnsAndLeavesOutWhatIsAbsent(t *testing.T) {
	type Figures struct {
		Mean float64 `json:"mean"`
	}
	type row struct {
		Addr netip.Addr `json:"addr"`
		Up   bool       `json:"up"`
		*Figures
		At     time.Time    `json:"at,omitzero"`
		Never  *int         `json:"never,omitzero"`
		VLAN   record.Value `json:"vlan"`
		hidden int
	}
	addr, at := netip.MustParseAddr("10.0.0.1"), time.Date(2026, 1, 2, 3, 4, 5, 6, time.FixedZone("", 3600))
	table := document.TableOf("t", []row{{Addr: addr, hidden: 1}, {Addr: addr, Figures: &Figures{0}, At: at, VLAN: record.ValueOf(7)}})
	want := []document.Column{
		{Name: "addr", Type: document.Text}, {Name: "up", Type: document.Boolean}, {Name: "mean", Type: document.Measure}, {Name: "at", Type: document.Time}, {Name: "vlan"},
	}
	if diff := cmp.Diff(want, table.Columns); diff != "" {
		t.Error(diff)
	}
	if got := record.JSON(table.Rows); got != `[{"addr":"10.0.0.1","up":false},{"addr":"10.0.0.1","up":false,"mean":0,"at":"2026-01-02T02:04:05Z","vlan":7}]` {
		t.Error(got)
	}
}
