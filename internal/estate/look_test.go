package estate

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

func TestListsDoNotPileUpBehindASlowCopy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id":"ann"}`) }))
	defer server.Close()
	folder := t.TempDir()
	defer database.CloseUnder(folder)
	cfg := config.Config{BaseURL: server.URL, Timeout: time.Minute, MaxConcurrency: 1, HistoryDays: 1, ConfigDir: config.Folder(folder)}
	endpoint, err := lumics.NewEndpoint(cfg, "1", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	e, keeper := New(cfg, endpoint, credential.Fixed{Value: "a-token-of-sorts"}, NewCache(CacheBytes), time.Now), NewKeeper()
	defer keeper.Close()
	e.KeepCopies(keeper)
	company := e.open("c")
	store, err := company.store(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// A record with no id is not stored, so its size costs the test nothing.
	half := []record.Record{record.Parse(`{"note":"` + strings.Repeat("x", mostWaiting/2) + `"}`)}
	keep := func(set Set) { company.keep(t.Context(), set, List{Records: half}, company.Now()) }
	expect := func(want int) {
		t.Helper()
		keeper.awaitRecordings()
		if lists, err := store.Lists(); err != nil || len(lists) != want {
			t.Errorf("the copy holds %v (%v), want %d lists", lists, err, want)
		}
	}

	keeper.writing.Lock()
	for _, set := range TopSets {
		keep(set)
	}
	keeper.writing.Unlock()
	expect(2)
	keep(TopSets[3])
	expect(3)
}
