package values

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

func TestSameIsAsLumicsStores(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`null`, `""`, true}, {`[]`, `{"a":null}`, true}, {`0`, `null`, false}, {`false`, `""`, false}, {`7`, `"7"`, true}, {`"007"`, `7`, false},
		{`[{"_id":"x","v":1}]`, `[{"v":"1"}]`, true}, {`[1,2]`, `[2,1]`, false}, {`{"a":1}`, `{"a":1,"b":2}`, false}, {`{"id":"c1","name":"n"}`, `"c1"`, true},
	} {
		a, b := gjson.Parse(c.a), gjson.Parse(c.b)
		if Same(a, b) != c.same || Same(b, a) != c.same {
			t.Errorf("%s and %s: want %t", c.a, c.b, c.same)
		}
	}
}

func TestADifferenceHasOnlyWhatChanges(t *testing.T) {
	before, after := Difference(record.Parse(`{"name":"a","priority":5}`), record.Parse(`{"name":"b","priority":"5","location":"Oslo","model":""}`))
	if before.Raw() != `{"name":"a","location":null}` || after.Raw() != `{"name":"b","location":"Oslo"}` {
		t.Errorf("from %s to %s", before, after)
	}
}

func TestWhatLumicsDiscoversIsNoSettingAndIsKept(t *testing.T) {
	device := record.Parse(`{"modules":{"snmp":{"enabled":true,"sysObjectID":"1.3","lastDiscovery":"x"}}}`)
	if !Has(device, record.Parse(`{"modules":{"snmp":{"enabled":true}}}`)) {
		t.Error("a discovery counts as an edit")
	}
	sent := WithDiscovered(record.Parse(`{"modules":{"snmp":{"enabled":false}}}`), device)
	if sent.Get("modules.snmp.enabled").Bool() || sent.Text("modules.snmp.sysObjectID") != "1.3" || Has(device, sent) {
		t.Errorf("it would send %s", sent)
	}
}
