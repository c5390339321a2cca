package lumics

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

func TestRoutes(t *testing.T) {
	kind := Records("C", "devices")
	query := url.Values{"properties": {"a,b&c"}}
	body := record.Of(record.Set("n", 1))
	stamp := DiscoveryStamp(time.Date(2026, 3, 1, 10, 0, 0, 0, time.FixedZone("", 3600)))
	for _, tc := range []struct {
		request Request
		want    string
	}{
		{Me(), "GET /me"},
		{RevokeTokens(), "POST /me/token/revoke"},
		{Definitions(), "GET /system/deviceDefinitions/components"},
		{kind.List(5), "GET /companies/C/devices?limit=5"},
		{kind.Get("D"), "GET /companies/C/devices/D"},
		{kind.Create(body), `POST /companies/C/devices {"n":1}`},
		{kind.Update("D", body), `PATCH /companies/C/devices/D {"n":1}`},
		{kind.UpdateBatch([]string{"D", "E"}, body), `PATCH /companies/C/devices/D,E/batch {"n":1}`},
		{kind.Delete("D", record.Record{}), "DELETE /companies/C/devices/D"},
		{kind.SetLastDiscovery("D", "M", stamp), `PUT /companies/C/devices/D/modules/M/lastDiscovery {"date":"2026-03-01T09:00:00.000Z"}`},
		{Addresses("C", "S").List(5), "GET /companies/C/ipsubnet/S/ipaddresses?limit=5"},
		{Components("C", "T").List(5), "GET /companies/C/component/T/"},
		{ComponentTypes("C").List(5), "GET /companies/C/componenttypes/"},
		{Summaries("C", "M", nil), "GET /companies/C/metrics/summaries/M"},
		{DeviceSeries("D", "M", "", query), "GET /metrics/devices/D/modules/M?properties=a%2Cb%26c"},
		{DeviceSeries("D", "M", "I", nil), "GET /metrics/devices/D/modules/M/I"},
		{CompanySeries("C", "M", false, nil), "GET /metrics/companies/C/modules/M"},
		{CompanySeries("C", "M", true, nil), "GET /metrics/companies/C/modules/M/summarize"},
	} {
		got := tc.request.method + " " + tc.request.Target()
		if !tc.request.body.IsZero() {
			got += " " + tc.request.body.String()
		}
		if got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}
	}
}

func TestASegmentStaysOneSegment(t *testing.T) {
	client, tenant := onDemo(t)
	for _, segment := range []string{"", ".", "..", "a/b", "../../me", `a\b`} {
		for _, request := range []Request{devices.Get(segment), Records(segment, "devices").List(1), DeviceSeries("D", segment, "", nil)} {
			_, err := client.Do(t.Context(), request)
			wantFault(t, err, fault.InvalidInput, "plain name")
		}
	}
	wantRequests(t, tenant, 0)

	for segment, escaped := range map[string]string{"a?b=c": "a%3Fb=c", "a#b": "a%23b", "%2e%2e%2f": "%252e%252e%252f", "..;": "..%3B", "ü \n": "%C3%BC%20%0A"} {
		tenant.ResetRequests()
		_, _ = client.Do(t.Context(), devices.Get(segment)) // No such device exists.
		got := tenant.Requests()
		if len(got) != 1 || strings.TrimPrefix(got[0].Path, devices.Path()+"/") != escaped || len(got[0].Query) != 0 {
			t.Errorf("%q arrived as %v, want %s", segment, got, escaped)
		}
	}
}
