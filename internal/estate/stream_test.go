package estate

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

func TestAListThatFillsItsLimitIsAskedForAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		mostAccepted, want int
		limits             []int
		doubted            bool
	}{
		"accepted": {1_000_000, 100_001, []int{100_000, 1_000_000, 1_000_000}, false},
		"refused":  {100_000, 100_000, []int{100_000, 1_000_000, 100_000, 1_000_000}, true},
	} {
		t.Run(name, func(t *testing.T) {
			asked := make(chan int, 10)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !strings.HasSuffix(r.URL.Path, "/devices") {
					http.NotFound(w, r)
					return
				}
				limit, _ := strconv.Atoi(r.FormValue("limit"))
				if asked <- limit; limit > tc.mostAccepted {
					w.WriteHeader(http.StatusBadRequest)
					return
				}
				fmt.Fprint(w, "[", strings.Repeat(`{"id":"a"},`, min(limit, 100_001)-1), `{"id":"a"}]`)
			}))
			defer server.Close()
			cfg := config.Config{BaseURL: server.URL, Timeout: time.Minute, MaxConcurrency: 1}
			endpoint, err := lumics.NewEndpoint(cfg, "1", slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			company := New(cfg, endpoint, credential.Fixed{Value: "a-token-of-sorts"}, NewCache(CacheBytes), time.Now).open("c")
			for range 2 {
				count := 0
				doubt, err := company.stream(t.Context(), Devices, forAnswer, func() { count = 0 }, func(record.Record) error {
					count++
					return nil
				})
				if err != nil || count != tc.want || (doubt != "") != tc.doubted {
					t.Errorf("got %d records, the doubt %q and %v", count, doubt, err)
				}
			}
			var limits []int
			for len(asked) > 0 {
				limits = append(limits, <-asked)
			}
			if !slices.Equal(limits, tc.limits) {
				t.Errorf("asked with %v, want %v", limits, tc.limits)
			}
		})
	}
}

func TestAbridgementKeepsWhatItsPathsReach(t *testing.T) {
	a := &abridgement{kept: []string{"id", "m.*.on", "m.b.x", "a.b", "list.v", "Dallas", "*"}, cut: map[string]bool{}}
	got := a.of(record.Parse(`{"id":"1", "idle":2,"a.b":3,"list":[{"v":1,"w":2}],"m":{"a":{"on":false,"x":1},"b":{"x":2,"y":3},"c":{}}}`))
	if want := `{"id":"1","a.b":3,"list":[{"v":1,"w":2}],"m":{"a":{"on":false},"b":{"x":2},"c":{}}}`; got.String() != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for path, want := range map[string]bool{"id": false, "idle": true, "m": true, "m.b.x": false, "m.b.y": true, "Oslo": false} {
		if a.lacks(path) != want {
			t.Errorf("lacks(%q) is not %t", path, want)
		}
	}
}
