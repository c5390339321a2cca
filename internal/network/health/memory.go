package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// Memory is what people have said about a company's problems. The zero Memory has no rules and gives no ids.
type Memory struct {
	Ledger *problems.Ledger
	Rules  problems.Rulebook
}

// LedgerOf gives that of the signed-in user.
func LedgerOf(ctx context.Context, company *estate.Company) *problems.Ledger {
	return &problems.Ledger{Path: sync.OnceValues(func() (string, error) { return company.ProblemsPath(ctx) }), Now: company.Now}
}

// RuleFileOf reads times in the company's zone, whatever that of the call.
func RuleFileOf(ctx context.Context, company *estate.Company) (problems.File, error) {
	path, err := company.RulesPath(ctx)
	return problems.File{Path: path, Clock: when.Clock{Now: company.Now(), Zone: func() (*time.Location, error) {
		zone, _, err := company.Zone(estate.InZone(ctx, nil))
		return zone, err
	}}}, err
}

// Recall reads a company's rules. What cannot be applied becomes a caveat, and leaves the built-in limits in its place.
func Recall(ctx context.Context, company *estate.Company) Memory {
	m := Memory{Ledger: LedgerOf(ctx, company)}
	file, err := RuleFileOf(ctx, company)
	if file.Path == "" {
		return m
	}
	var all []problems.Rule
	var mistakes, unmet []problems.Mistake
	if err == nil {
		all, mistakes, err = file.Read()
	}
	if err != nil {
		caveat.Add(ctx, caveat.Unjudged.Of("rules", note.RulesUnread{Path: file.Path, Why: err.Error()}))
	}
	m.Rules, unmet = Rulebook(ctx, company, all)
	if mistakes = append(mistakes, unmet...); mistakes != nil {
		n := note.RuleMistakes{Path: file.Path}
		for _, mistake := range mistakes {
			n.Lines, n.Whys = append(n.Lines, mistake.Line), append(n.Whys, mistake.Why)
		}
		caveat.Add(ctx, caveat.Unjudged.Of("rules", n))
	}
	return m
}

// Rulebook finds the devices that meet the conditions of some rules.
func Rulebook(call context.Context, company *estate.Company, all []problems.Rule) (problems.Rulebook, []problems.Mistake) {
	// The answer's own reading of the devices says what there is to say.
	ctx, _ := caveat.Collect(estate.InZone(call, nil))
	met := map[string]map[string]bool{}
	return problems.NewRulebook(all, func(where []string) (map[string]bool, error) {
		key := fmt.Sprintf("%q", where)
		if met[key] == nil {
			devices, err := company.DevicesIn(ctx, estate.Scope{Where: where})
			if err != nil && !fault.Is(err, fault.NotFound) {
				return nil, errors.New(strings.TrimSuffix(fault.From(err).Message, "."))
			}
			met[key] = map[string]bool{}
			for _, d := range devices {
				met[key][d.ID()] = true
			}
		}
		return met[key], nil
	})
}

// record gives each of a look's incidents what is known of it.
func (m Memory) record(ctx context.Context, look problems.Look) []rules.Known {
	if m.Ledger == nil {
		return make([]rules.Known, len(look.Incidents))
	}
	known, err := m.Ledger.Record(look)
	if err != nil && len(known) > 0 {
		caveat.Add(ctx, caveat.State.Of("problems", note.NotRemembered{Why: err.Error()}))
	}
	return known
}

// SetAside counts the problems that people have put out of the way.
type SetAside struct {
	Acknowledged int `json:"acknowledged,omitzero"`
	Muted        int `json:"muted,omitzero"`
	Planned      int `json:"planned,omitzero"`
	// UnderOwnLimit counts the items that only a rule's higher limit keeps from being a problem.
	UnderOwnLimit int `json:"underOwnLimit,omitzero"`
}

// Add counts one, unless it is not set aside.
func (s *SetAside) Add(why rules.Aside) {
	counts := map[rules.Aside]*int{rules.Acknowledged: &s.Acknowledged, rules.Muted: &s.Muted, rules.PlannedAside: &s.Planned, rules.UnderOwnLimit: &s.UnderOwnLimit}
	if count := counts[why]; count != nil {
		*count++
	}
}

// CountAside counts those among some incidents and findings.
func CountAside(incidents []rules.Incident, findings ...Finding) (s SetAside) {
	for _, in := range incidents {
		s.Add(in.Aside())
	}
	for _, f := range findings {
		s.Add(f.Aside())
	}
	return s
}

// Spared gives what would be problems but for a rule's higher limit. They have no ids.
func (a *Assessment) Spared() (all []rules.Incident) {
	for _, item := range a.Items {
		for _, e := range item.spared {
			all = append(all, rules.Incident{Episode: e, Members: []rules.Episode{e}})
		}
	}
	slices.SortFunc(all, func(x, y rules.Incident) int { return rules.WorstFirst(x.Episode, y.Episode) })
	return all
}

// SparedBy gives the id of a rule whose higher limit keeps it from being a problem, or "".
func (i *Item) SparedBy() string {
	if i.spared == nil {
		return ""
	}
	return i.spared[0].Check.SetBy
}
