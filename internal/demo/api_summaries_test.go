package demo

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func BenchmarkSummaries(b *testing.B) {
	for _, estate := range []struct {
		itemType string
		devices  int
	}{{deviceItem, 20_000}, {interfaceType.itemType(), 2050}} {
		tenant := New(Options{Devices: estate.devices})
		for _, window := range []time.Duration{time.Hour, day, 30 * day} {
			b.Run(fmt.Sprint(estate.itemType, "/", window), func(b *testing.B) {
				request := httptest.NewRequest(http.MethodGet, fmt.Sprintf("%s%s/metrics/summaries/snmp?itemType=%s&fromMs=%d", basePath, home, estate.itemType, tenant.before(window)), nil)
				request.Header.Set("Authorization", "Bearer "+tenant.Token())
				var response *httptest.ResponseRecorder
				for b.Loop() {
					response = httptest.NewRecorder()
					tenant.ServeHTTP(response, request)
				}
				items := gjson.GetBytes(response.Body.Bytes(), "count").Float()
				if items == 0 {
					b.Fatalf("%d: %.200s", response.Code, response.Body)
				}
				b.ReportMetric(items, "items")
			})
		}
	}
}
