package demo

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

// timeReply gives the size of a reply and how long it took.
func timeReply(ctx context.Context, tenant *Tenant, path string) (int, time.Duration) {
	request, reply := httptest.NewRequestWithContext(ctx, "GET", basePath+path, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+tenant.Token())
	began := time.Now()
	tenant.ServeHTTP(reply, request)
	return reply.Body.Len(), time.Since(began)
}

func TestAReplyIsChargedForItsSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenant := New(Options{Devices: 500, Latency: time.Second, BytesPerSecond: 10e6})
		expect := func(latency, perByte time.Duration) {
			t.Helper()
			for _, path := range []string{"/me", home + "/devices"} {
				size, took := timeReply(t.Context(), tenant, path)
				equal(t, path, took, latency+time.Duration(size)*perByte)
			}
		}
		expect(time.Second, 100*time.Nanosecond)
		tenant.SetPace(0, 0)
		expect(0, 0)
		tenant.SetPace(0, 1e6)
		expect(0, time.Microsecond)
	})
}

func TestASlowReplyEndsWhenTheClientLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		defer func() {
			equal(t, "aborted", recover() == any(http.ErrAbortHandler), true)
			equal(t, "after", time.Since(began), time.Second)
		}()
		timeReply(ctx, New(Options{Devices: 1, BytesPerSecond: 1}), "/me")
	})
}
