package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

type setRuleArgs struct {
	Issue string `json:"issue" doc:"As results name it; omit to mute all"`
	scopeArgs
	Item      string   `json:"item" doc:"Component name or alias: *WAN*"`
	ProblemID string   `json:"problemId" doc:"In place of issue, devices and item"`
	Threshold *float64 `json:"threshold"`
	Mute      *bool    `json:"mute"`
	From      string   `json:"from"`
	Until     string   `json:"until"`
	Reason    string   `json:"reason"`
	RuleID    string   `json:"ruleId" doc:"With remove"`
	Remove    bool     `json:"remove"`
}

// selection gives a rule with what the arguments choose.
func (a setRuleArgs) selection(ctx context.Context, company *estate.Company) (problems.Rule, error) {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	r, named := problems.Rule{Issue: rules.Issue(a.Issue), Item: a.Item}, slices.DeleteFunc(a.DeviceIDs, blank)
	r.Where = append(r.Where, slices.DeleteFunc(a.Where, blank)...)
	if !blank(a.ProblemID) {
		if !a.scope().Whole() || !blank(a.Item) {
			return r, fault.Invalid("problemId stands for its devices and item. Leave out deviceIds, where and item, or else problemId.")
		}
		episodes, err := remembered(health.LedgerOf(ctx, company), a.ProblemID)
		if episodes == nil {
			return r, cmp.Or(err, unknownProblem(a.ProblemID))
		}
		if named, err = selectProblem(&r, episodes); err != nil {
			return r, err
		}
	}
	if len(named) == 0 {
		return r, nil
	}
	devices, err := company.DevicesIn(ctx, estate.Scope{Devices: named})
	for _, d := range devices {
		// The id keeps the rule with a device that is renamed.
		r.Devices = append(r.Devices, d.Text("name")+" ("+d.ID()+")")
	}
	return r, err
}

// selectProblem sets a rule's issue and item to a problem's, and returns its devices. One of several issues is chosen whole.
func selectProblem(r *problems.Rule, episodes []*problems.Episode) (devices []string, _ error) {
	first := episodes[0]
	if first.Device == "" {
		r.Issue, r.Item = first.Rule, first.Label
		return nil, nil
	}
	mixed := slices.ContainsFunc(episodes, func(e *problems.Episode) bool { return e.Rule != first.Rule })
	if !mixed {
		r.Issue, r.Item = cmp.Or(r.Issue, first.Rule), first.Name
	}
	for _, e := range episodes {
		if devices = append(devices, e.Device); !mixed && e.Name != first.Name {
			return nil, fault.Invalid("That problem is of several components. Give issue, deviceIds and item for each.")
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(devices))), nil
}

// bounds reads from and until. A time of day in from is the latest such, as in a window.
func (a setRuleArgs) bounds(clock when.Clock) (from, until time.Time, err error) {
	if strings.TrimSpace(a.From) == "" {
		until, err = timeAhead(clock, a.Until)
		return from, until, err
	}
	clock.Now = clock.Time()
	start, err := clock.Read("from", a.From)
	if err != nil || strings.TrimSpace(a.Until) == "" {
		return start.Start, until, err
	}
	if length, unread := when.ParseLength(a.Until); unread == nil {
		return start.Start, start.Start.Add(length), nil
	}
	end, err := clock.After(start).Read("until", a.Until)
	if !start.End.IsZero() && start.Start.Equal(end.Start) {
		return start.Start, start.End, err
	}
	return start.Start, end.Start, err
}

func (a setRuleArgs) rule(ctx context.Context, env Env, company *estate.Company) (problems.Rule, error) {
	if a.Threshold == nil && a.Mute == nil {
		return problems.Rule{}, fault.Invalid("Give a threshold, or mute: true. To take a rule out, give ruleId and remove: true.")
	}
	r, err := a.selection(ctx, company)
	if err == nil {
		r.From, r.Until, err = a.bounds(company.Clock(ctx))
	}
	if err == nil {
		r.By, err = author(ctx, env)
	}
	if err = cmp.Or(err, checkNote("reason", a.Reason)); err != nil {
		return r, err
	}
	r.Threshold, r.Mute, r.Reason, r.At = a.Threshold, a.Mute != nil && *a.Mute, strings.TrimSpace(env.redact(a.Reason)), company.Now().Truncate(time.Second)
	if r, err = r.Checked(); err != nil {
		return r, fault.Invalid("The rule cannot be set: %v.", err)
	}
	return r, nil
}

func setRule(ctx context.Context, env Env, company *estate.Company, args setRuleArgs, preview bool) (*document.Document, error) {
	file, err := health.RuleFileOf(ctx, company)
	if err != nil {
		return nil, unkept("rules", err)
	}
	if id := naming.Fold(args.RuleID); args.Remove || id != "" {
		if !args.Remove || id == "" {
			return nil, fault.Invalid("ruleId and remove: true go together. To change a rule, set it again with the same issue, devices and item.")
		}
		return removeRule(ctx, file, id, preview)
	}
	r, err := args.rule(ctx, env, company)
	if err != nil {
		return nil, err
	}
	entry, names, err := matchRule(ctx, company, r)
	if err != nil {
		return nil, err
	}
	replaced, err := file.Edit(ctx, entry.ID, &r, preview)
	if err != nil {
		return nil, unkept("rules, "+file.Path+",", err)
	}
	row := ruleRowOf(entry, len(names))
	doc := &document.Document{
		Summary: fmt.Sprintf("Set rule %s, for %s", entry.ID, cmp.Or(words.Some(names, 3), "items that could not be listed")), Facts: document.FactsOf(row).With(fileField(env, file)...),
		Tables: ifRead("lastSeen", effectsOf(ctx, company, entry)),
	}
	if replaced != nil {
		doc.Summary += ", in place of: " + ruleRowOf(&problems.Entry{Rule: replaced[0]}, 0).Limit
	}
	return doc, nil
}

// matchRule refuses a rule that is surely about nothing, since that is mostly a slip.
func matchRule(ctx context.Context, company *estate.Company, r problems.Rule) (*problems.Entry, []string, error) {
	if _, err := company.DevicesIn(ctx, estate.Scope{Where: r.Where}); err != nil {
		return nil, nil, err
	}
	book, mistakes := health.Rulebook(ctx, company, []problems.Rule{r})
	if mistakes != nil {
		return nil, nil, fault.Invalid("%s.", mistakes[0].Why)
	}
	matches, err := health.StartMatches(ctx, company, r)
	if err != nil {
		return nil, nil, err
	}
	names := matches.Of(book.Entries[0])
	if names == nil && !caveat.Incomplete(ctx) {
		r.Item = ""
		wider, _ := health.Rulebook(ctx, company, []problems.Rule{r})
		nearest := words.Nearest(book.Entries[0].Item, matches.Of(wider.Entries[0]), 4)
		return nil, nil, fault.New(fault.NotFound, "The rule was not set, since it matches nothing that can have this issue. item is a whole name or alias, with * for any text. The nearest are: %s.", cmp.Or(strings.Join(nearest, "; "), "none"))
	}
	return book.Entries[0], names, nil
}

func removeRule(ctx context.Context, file problems.File, id string, preview bool) (*document.Document, error) {
	removed, err := file.Edit(ctx, id, nil, preview)
	if err != nil {
		return nil, unkept("rules, "+file.Path+",", err)
	} else if removed == nil {
		return nil, fault.New(fault.NotFound, "No rule has the id %q.", words.Clip(id, 60)).Advising(remedy.FindRule, "")
	}
	return &document.Document{Summary: "Removed rule " + id, Facts: document.FactsOf(ruleRowOf(&problems.Entry{Rule: removed[0], ID: id}, 0)).Without("items")}, nil
}

type effectRow struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Effect string `json:"effect"`
}

// effectsOf says what a new rule does to the open problems that it is about, as they were last seen.
func effectsOf(ctx context.Context, company *estate.Company, rule *problems.Entry) (rows []effectRow) {
	memory := health.Recall(ctx, company)
	open, _ := memory.Ledger.Open() // The rule holds without it.
	for _, e := range open {
		item := e.ItemOn(&model.Device{ID: e.Device})
		about := rule.Issue == e.Rule && rule.SelectsRecord(e.Label, e.Alias)
		if e.Device != "" {
			about = cmp.Or(rule.Issue, e.Rule) == e.Rule && rule.Selects(item) && !rule.Planned()
		}
		if !about || len(rows) == task.Most(ctx, 10) || slices.ContainsFunc(rows, func(row effectRow) bool { return row.ID == e.Problem }) {
			continue
		}
		row := effectRow{e.Problem, e.Label, "muted"}
		winner := memory.Rules.Winner(e.Rule, item, company.Now())
		switch {
		case e.Device != "" && winner != nil && rule.YieldsTo(winner):
			row.Effect = "still judged by the more specific rule " + winner.ID
		case rule.Mute:
		case rule.Threshold == nil:
			row.Effect = "judged by the built-in limit"
		case e.Peak >= *rule.Threshold:
			row.Effect = fmt.Sprintf("may still count: its mean is %v, and its peak %v", words.Round(e.Mean), words.Round(e.Peak))
		default:
			row.Effect = fmt.Sprintf("no longer counts: its peak is %v", words.Round(e.Peak))
		}
		rows = append(rows, row)
	}
	return rows
}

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
	for _, r := range own {
		row := ruleRowOf(r, len(matches.Of(r)))
		if !r.Planned() && !r.Until.IsZero() && !r.Until.After(company.Now()) {
			row.Limit += ", ended"
		}
		ownRows = append(ownRows, row)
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
