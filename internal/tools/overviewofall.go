package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	// usualMaxAge allows for syncs, which judge a company at most once an hour.
	usualMaxAge = 2 * time.Hour
	// anyAge takes whatever is kept, with its doubts.
	anyAge time.Duration = math.MaxInt64
	// usuallyNew is how lately a problem began if it counts as new.
	usuallyNew = "24h"
	worstOfAll = 10
	// overdueHarm puts polling that was left off beside a small site's outage.
	overdueHarm = 100
)

// maxAge is how old a kept overview may be. It is negative for a scope or another window, of which none is kept.
func (a overviewArgs) maxAge(usual time.Duration) (time.Duration, error) {
	given := strings.TrimSpace(a.MaxAge)
	switch {
	case !a.scope().Whole() || a.Lookback+a.From+a.To != "":
		return -1, nil
	case given == "0":
		return 0, nil
	case strings.EqualFold(given, "any"):
		return anyAge, nil
	case given == "":
		return usual, nil
	}
	age, err := when.ParseLength(given)
	if err != nil {
		return 0, fault.Invalid("maxAge %q must be a length such as 15m, 0 to read it all now, or any.", words.Clip(given, 40))
	}
	return age, nil
}

type companyState struct {
	Company string `json:"company"`
	// State is attention or ok, or else a standing.
	State    string `json:"state"`
	Problems *int   `json:"problems,omitzero"`
	New      *int   `json:"new,omitzero"`
	Worst    string `json:"worst,omitzero"`
	Devices  int    `json:"devices,omitzero"`
	Age      string `json:"age,omitzero"`
	ID       string `json:"companyId" table:"unlisted"`
	// most and sum are of the harm of its problems.
	most, sum float64
}

type companyProblem struct {
	Company   string `json:"company"`
	CompanyID string `json:"companyId" table:"unlisted"`
	attentionRow
	harm float64
}

// overviewsOfAll takes each company's kept overview if that will do, and reads the others, the oldest first. One that there is no time for falls back on what is kept.
func overviewsOfAll(ctx context.Context, env Env, args overviewArgs) ([]*part[*lastOverview], error) {
	oldest, err := args.maxAge(usualMaxAge)
	if err != nil {
		return nil, err
	}
	parts, err := reachAll[*lastOverview](ctx, env)
	if err != nil {
		return nil, err
	}
	var due []*part[*lastOverview]
	kept := map[*part[*lastOverview]]*lastOverview{}
	for _, p := range parts {
		if p.err == nil && oldest >= 0 {
			kept[p] = keptOverview(ctx, p.company)
		}
		if p.err == nil && !kept[p].serves(ctx, p.company, oldest) {
			due = append(due, p)
		}
	}
	slices.SortStableFunc(due, func(a, b *part[*lastOverview]) int {
		return cmp.Or(kept[a], &lastOverview{}).At.Compare(cmp.Or(kept[b], &lastOverview{}).At)
	})
	workOn(ctx, env, due, func(ctx context.Context, p *part[*lastOverview]) (*lastOverview, error) {
		window, err := args.window(ctx, p.company)
		if err != nil {
			return nil, err
		}
		_, last, err := readOverview(ctx, env, p.company, args.scope(), window)
		return last, err
	})
	var behind []*estate.Company
	for _, p := range parts {
		if kept[p] != nil && (!slices.Contains(due, p) || errors.Is(p.err, errNoTime)) {
			own, collected := caveat.Collect(ctx)
			kept[p].note(own, p.company)
			p.value, p.caveats, p.err = kept[p], collected(), nil
		}
		if oldest >= 0 && (errors.Is(p.err, errNoTime) || p.err == nil && !p.value.serves(ctx, p.company, currentFor)) {
			behind = append(behind, p.company)
		}
	}
	env.keepOverviewsLater(ctx, behind)
	return parts, tell(ctx, parts)
}

// keepOverviewsLater has a process that lives on read them within the background limits.
func (env Env) keepOverviewsLater(ctx context.Context, companies []*estate.Company) {
	if len(companies) > 0 && env.Backlog != nil && env.Backlog.Add(env.Estate, func(ctx context.Context) (failure error) {
		for _, company := range companies {
			if own, _ := caveat.Collect(ctx); ctx.Err() == nil && !keptOverview(own, company).serves(own, company, currentFor) {
				failure = cmp.Or(failure, env.KeepOverview(own, company))
			}
		}
		return failure
	}) {
		caveat.Add(ctx, caveat.State.About("overviews", "This server now brings %s up to date in the background.", words.Count(len(companies), "company")))
	}
}

func getOverviewOfAll(ctx context.Context, env Env, args overviewArgs) (*document.Document, error) {
	parts, err := overviewsOfAll(ctx, env, args)
	if err != nil {
		return nil, err
	}
	var states []companyState
	var problems []companyProblem
	counts, onlyNew := map[string]int{}, strings.TrimSpace(args.NewSince) != ""
	for _, p := range parts {
		state := companyState{Company: p.name, ID: p.company.ID(), State: string(p.standing())}
		if p.err == nil {
			quiet, _ := caveat.Collect(ctx)
			since, err := p.company.Clock(quiet).Read("newSince", cmp.Or(strings.TrimSpace(args.NewSince), usuallyNew))
			if err != nil {
				return nil, err
			}
			own := p.value.Problems
			for _, row := range overdueRows(ctx, env, p.company) {
				own = append(own, weighed{row, overdueHarm})
			}
			state.Problems, state.New, state.Devices, state.Age = new(0), new(0), p.value.Devices, words.Span(p.company.Now().Sub(p.value.At))
			for _, w := range own {
				isNew, harm := !w.Since.Before(since.Start), max(w.Harm, 0.5)
				if !w.Until.IsZero() {
					harm /= 100
				}
				if w.SetAside != "" {
					counts["aside"]++
				} else {
					state.count(w.attentionRow, harm, isNew)
				}
				if (w.SetAside == "" || args.all()) && (isNew || !onlyNew) {
					problems = append(problems, companyProblem{p.name, state.ID, w.attentionRow, harm})
				}
			}
			if *state.Problems > 0 {
				state.State = "attention"
			} else if p.standing() == wholly {
				state.State = "ok"
			}
			counts["problems"], counts["new"] = counts["problems"]+*state.Problems, counts["new"]+*state.New
		}
		states, counts[state.State] = append(states, state), counts[state.State]+1
	}
	rank := []string{"attention", string(notRead), string(partly), "ok", string(outOfScope)}
	slices.SortStableFunc(states, func(a, b companyState) int {
		return cmp.Or(slices.Index(rank, a.State)-slices.Index(rank, b.State), cmp.Compare(b.most, a.most), cmp.Compare(b.sum, a.sum))
	})
	place := func(p companyProblem) int {
		return slices.IndexFunc(states, func(s companyState) bool { return s.Company == p.Company })
	}
	slices.SortStableFunc(problems, func(a, b companyProblem) int { return cmp.Or(cmp.Compare(b.harm, a.harm), place(a)-place(b)) })
	caveat.Add(ctx, caveat.Method.About("new", "Companies go by the harm of their worst problem, and then of all. new counts those that began since %s, and age is that of the data.", cmp.Or(strings.TrimSpace(args.NewSince), usuallyNew+" ago")))
	return &document.Document{
		Summary:  fmt.Sprintf("%s: %d to look at, %d ok, %d unread", words.Count(len(parts), "company"), counts["attention"], counts["ok"], counts[string(notRead)]),
		Troubled: counts["attention"] > 0,
		Facts:    record.Of(record.Set("problems", counts["problems"]), record.Set("new", counts["new"]), record.Set("setAside", counts["aside"])),
		Tables:   []document.Table{document.TableOf("companies", states), document.TableOf("attention", pageOf(ctx, caveat.Method, args.pageArgs, worstOfAll, "attention", problems))},
	}, nil
}

func (s *companyState) count(row attentionRow, harm float64, isNew bool) {
	if *s.Problems++; isNew {
		*s.New++
	}
	if s.sum += harm; harm > s.most {
		s.most, s.Worst = harm, string(row.Issue)+" "+words.Clip(row.Name, 40)
	}
}
