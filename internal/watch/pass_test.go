package watch

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

func TestPassesThatAreCutShortStarveNoCompany(t *testing.T) {
	cfg, _ := config.Parse(config.Values{"ALLOW_CROSS_COMPANY": "on", "BASE_URL": "http://127.0.0.1:1"})
	endpoint, _ := lumics.NewEndpoint(cfg, "", nil)
	now := time.Date(2026, 7, 15, 0, 0, 0, 0, time.UTC)
	records := estate.New(cfg, endpoint, nil, nil, func() time.Time { return now })
	var companies []*estate.Company
	for i := range 3 {
		company, _ := records.Company(t.Context(), fmt.Sprintf("%024d", i))
		companies = append(companies, company)
	}
	limits, served := pace.Limits{Folder: t.TempDir(), Rate: 1, Width: 1, DayBytes: MB, Now: records.Now}, ""
	// Each pass has time for an overview, or for only a part of the longer questions.
	for range 9 {
		_, pacer, err := pace.Begin(context.Background(), limits)
		if err != nil {
			t.Fatal(err)
		}
		turns, _ := Pass{}.due(pacer, cfg, companies, now)
		overview := len(turns[0].questions) == 1
		pacer.NotePass(turns[0].key, overview)
		served += map[bool]string{true: " now", false: " past"}[overview] + turns[0].company.ID()[23:]
		pacer.End()
		now = now.Add(8 * time.Minute)
	}
	if want := " now0 now1 now2 past0 past1 past2 past0 past1 now0"; served != want {
		t.Errorf("served%s, want%s", served, want)
	}
}
