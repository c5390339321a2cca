package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

// fileField tells where the rules are, to someone who can open them.
func fileField(env Env, file problems.File) []record.Field {
	if env.Config.Transport == config.StreamableHTTP {
		return nil
	}
	return []record.Field{record.Set("file", file.Path)}
}

type ruleRow struct {
	ID      string      `json:"id,omitzero"`
	Issue   rules.Issue `json:"issue"`
	Limit   string      `json:"limit"`
	Items   int         `json:"items"`
	Devices string      `json:"devices,omitzero"`
	Where   string      `json:"where,omitzero"`
	Item    string      `json:"item,omitzero"`
	From    time.Time   `json:"from,omitzero"`
	Until   time.Time   `json:"until,omitzero"`
	Reason  string      `json:"reason,omitzero"`
	By      string      `json:"by,omitzero"`
	Line    int         `json:"line,omitzero"`
}

func ruleRowOf(r *problems.Entry, items int) ruleRow {
	return ruleRow{
		r.ID, cmp.Or(r.Issue, "all"), wording.Limit(r.Rule), items, words.Some(r.DeviceNames(), 5), strings.Join(r.Where, " and "), r.Item, r.From, r.Until, r.Reason, r.By, r.Line,
	}
}

func listRules(ctx context.Context, env Env, company *estate.Company, _ none) (*document.Document, error) {
	own := health.Recall(ctx, company).Rules.Entries
	var all []problems.Rule
	for _, issue := range problems.Issues() {
		all = append(all, problems.Rule{Issue: issue})
	}
	builtIn, _ := health.Rulebook(ctx, company, all)
	matches, err := health.StartMatches(ctx, company, all...)
	if err != nil {
		return nil, err
	}
	var ownRows, builtInRows []ruleRow
	var astray note.RulesAstray
	for _, r := range own {
		row := ruleRowOf(r, len(matches.Of(r)))
		if !r.Planned() && !r.Until.IsZero() && !r.Until.After(company.Now()) {
			row.Limit += ", ended"
		}
		unknown := r.Unknown(matches.Devices)
		if unknown == nil && row.Items == 0 {
			unknown = []string{""}
		}
		for _, name := range unknown {
			astray.Lines, astray.Names = append(astray.Lines, r.Line), append(astray.Names, name)
		}
		ownRows = append(ownRows, row)
	}
	if astray.Lines != nil {
		caveat.Add(ctx, caveat.State.Of("rules", astray))
	}
	for _, r := range builtIn.Entries {
		builtInRows = append(builtInRows, ruleRow{Issue: r.Issue, Limit: wording.Limit(r.Rule), Items: len(matches.Of(r))})
	}
	doc := &document.Document{Summary: words.Count(len(own), "rule") + " of your own, the most specific first", Tables: slices.Concat(always("rules", ownRows), always("builtIn", builtInRows))}
	if file, err := health.RuleFileOf(ctx, company); err == nil {
		doc.Facts = record.Of(fileField(env, file)...)
	}
	return doc, nil
}
