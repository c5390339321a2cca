package estate

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

func TestAPacedReadThatWaitsHoldsUpNoCallAndIsNotTimedOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"data":[]}`) }))
	defer server.Close()
	// No request under the route's own time limit could succeed.
	cfg := config.Config{BaseURL: server.URL, Timeout: time.Minute, CallTimeout: 0, MaxConcurrency: 1}
	endpoint, err := lumics.NewEndpoint(cfg, "test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	company := New(cfg, endpoint, credential.Fixed{Value: "token", Now: time.Now}, NewCache(CacheBytes), time.Now).open("0123456789abcdef01234567")
	var ended atomic.Bool
	waiting := make(chan struct{})
	waits := sync.OnceFunc(func() { close(waiting) })
	paced, pacer, err := pace.Begin(t.Context(), pace.Limits{Folder: t.TempDir(), Rate: 1000, Width: 1, DayBytes: 1000, Now: time.Now, Busy: func() bool {
		waits()
		return !ended.Load()
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer pacer.End()
	behind := task.Start(func() (record.Record, error) { return company.Series(paced, SeriesRoute{Module: "snmp"}, nil) })
	select {
	case <-waiting:
	case <-time.After(time.Minute):
		t.Fatal("the paced read never waited for its turn")
	}

	call, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := company.metricReply(call, lumics.CompanySeries(company.id, "snmp", false, nil)); err != nil {
		t.Errorf("the same request, by a call: %v", err)
	}
	ended.Store(true)
	if _, err := behind(); err != nil {
		t.Errorf("the paced read: %v", err)
	}
	if requests, bytes := pacer.Read(); requests != 1 || bytes != 11 {
		t.Errorf("it counted %d requests and %d bytes", requests, bytes)
	}
}
