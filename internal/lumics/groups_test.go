package lumics

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// groupsIn gives what a sink is told of a reply, or "failed".
func groupsIn(reply string) string {
	var told []string
	tell := func(name string, value record.Value) { told = append(told, name+"="+value.Raw) }
	request := Me()
	request.sink = &Sink{Begin: func() {}, Grouped: tell, Beside: tell}
	if failed, err := readList(request, strings.NewReader(reply), "the-secret-token"); failed != nil || err != nil {
		return "failed"
	}
	return strings.Join(told, " ")
}

const summaryReply = ` {"fromMs":1,"data":{"a":[{"id":"x"}, {"id":"the-secret-token"}],"n":2,"o":{"k":[1]},"none":null,"b":[]},"toMs":2}`

func TestAGroupedReplyIsWholeOrFails(t *testing.T) {
	if got := groupsIn(summaryReply); !strings.HasPrefix(got, `fromMs=1 a={"id":"x"} a={"id":"`) || !strings.HasSuffix(got, `"} toMs=2`) || strings.Contains(got, "secret") {
		t.Errorf("got %s", got)
	}
	bad := []string{`{}`, `{"data":[]}`, `{"data":null}`, `[{"id":"x"}]`, `<html>`, `{"data":{"a":[{"id":}]}}`, `{"data":{"a":[` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `]}}`}
	for length := range len(summaryReply) {
		bad = append(bad, summaryReply[:length])
	}
	for _, reply := range bad {
		if got := groupsIn(reply); got != "failed" {
			t.Errorf("%.80s gives %.80s", reply, got)
		}
	}
}

func FuzzGroups(f *testing.F) {
	f.Add(summaryReply)
	f.Fuzz(func(t *testing.T, reply string) {
		if groupsIn(reply) != "failed" && json.NewDecoder(strings.NewReader(reply)).Decode(new(json.RawMessage)) != nil {
			t.Errorf("%q passed", reply)
		}
	})
}
