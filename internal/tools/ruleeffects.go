package tools

import (
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

type effectRow struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Effect string `json:"effect"`
}

// effectsOf says what a new rule does to the problems that it is about, as they were last seen: those of its planned time, or else the open ones.
func effectsOf(ctx context.Context, company *estate.Company, rule *problems.Entry) []document.Table {
	memory := health.Recall(ctx, company)
	known, _ := memory.Ledger.Open() // The rule holds without it.
	if rule.Planned() {
		known, _ = memory.Ledger.During(rule.Span())
	}
	var ids []string
	byProblem := map[string][]*problems.Episode{}
	for _, e := range known {
		if byProblem[e.Problem] = append(byProblem[e.Problem], e); rule.Covers(e.Sighting) && !slices.Contains(ids, e.Problem) {
			ids = append(ids, e.Problem)
		}
	}
	var rows []effectRow
	for _, id := range ids {
		rows = append(rows, effectRow{id, rememberedRow(byProblem[id]).Name, wording.Effect(memory.Rules.EffectOf(rule, byProblem[id], company.Now()))})
	}
	if rows == nil {
		return nil
	}
	return []document.Table{firstOf(ctx, contextRows, document.TableOf("problems", rows))}
}
