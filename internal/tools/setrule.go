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
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type setRuleArgs struct {
	Issue string `json:"issue" doc:"As results name it; omit to mute all"`
	scopeArgs
	Item      string   `json:"item" doc:"Component name or alias: *WAN*"`
	ProblemID string   `json:"problemId" doc:"In place of issue, devices and item. Muting an outage marks it as planned"`
	Threshold *float64 `json:"threshold"`
	Mute      *bool    `json:"mute"`
	From      string   `json:"from"`
	Until     string   `json:"until"`
	Reason    string   `json:"reason"`
	RuleID    string   `json:"ruleId" doc:"With remove"`
	Remove    bool     `json:"remove"`
}

// selection gives a rule with what the arguments choose, and its bounds.
func (a setRuleArgs) selection(ctx context.Context, company *estate.Company) (r problems.Rule, err error) {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	r.Issue, r.Item, r.Where = rules.Issue(a.Issue), a.Item, append(r.Where, slices.DeleteFunc(a.Where, blank)...)
	if r.From, r.Until, err = a.bounds(company.Clock(ctx)); err != nil {
		return r, err
	}
	named := slices.DeleteFunc(a.DeviceIDs, blank)
	if !blank(a.ProblemID) {
		if !a.scope().Whole() || !blank(a.Item) {
			return r, fault.Invalid("problemId stands for its devices and item. Leave out deviceIds, where and item, or else problemId.")
		}
		if named, err = selectProblem(&r, health.LedgerOf(ctx, company), a.ProblemID); err != nil {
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

// selectProblem sets a rule's issue and item to a problem's, and returns its devices. An outage is chosen with all
// that went with it, but only for its own time, lest the next one be hidden too.
func selectProblem(r *problems.Rule, ledger *problems.Ledger, given string) (devices []string, _ error) {
	id, err := idFor(ledger, given)
	episodes, _ := ledger.Problem(id)
	if episodes == nil {
		return nil, cmp.Or(err, unknownProblem(given))
	}
	first := episodes[0]
	if first.Device == "" {
		r.Issue, r.Item = first.Rule, first.Label
		return nil, nil
	}
	for _, e := range episodes {
		devices = append(devices, e.Device)
	}
	switch span, open := problems.SpanOf(episodes); {
	case !slices.ContainsFunc(episodes, func(e *problems.Episode) bool { return rules.Named(e.Rule).Reach == rules.Outage }):
		if r.Issue, r.Item = cmp.Or(r.Issue, first.Rule), first.Name; slices.ContainsFunc(episodes, func(e *problems.Episode) bool { return e.Name != first.Name }) {
			return nil, fault.Invalid("That problem is of several components. Give issue, deviceIds and item for each.")
		}
	case r.Issue != "":
	case open && r.Until.IsZero():
		return nil, fault.Invalid("That outage lasts, and a mute with no end would hide the next one too. Acknowledge it, or give until to mark it as planned, or give an issue to mute for good.")
	default:
		r.From, r.Until = cmp.Or(r.From, span.From.Truncate(time.Minute)), cmp.Or(r.Until, span.To.Truncate(time.Minute).Add(time.Minute))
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
	entry.Reason = r.Reason
	row, lasting := ruleRowOf(entry, len(names)), "for good"
	if !r.Until.IsZero() {
		lasting = "until " + record.Stamp(r.Until)
	}
	doc := &document.Document{
		Summary: fmt.Sprintf("Set rule %s, %s, %s, on %s", entry.ID, row.Limit, lasting, cmp.Or(words.Some(names, 3), "items that could not be listed")), Facts: document.FactsOf(row).With(fileField(env, file)...),
		Tables: effectsOf(ctx, company, entry),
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
