package tables

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// summary is the little that is kept of an item's series, since there may be half a million.
type summary struct {
	model.Item
	// figures are by the roles that were asked for.
	figures []meanAndMax
	state   rules.LinkState
	linkFigures
}

type meanAndMax struct{ mean, max float64 }

func (r *reading) summarize(s *model.Series, roles []role.Role, figures health.Figures) *summary {
	kept := &summary{Item: s.Item, figures: make([]meanAndMax, len(roles)), state: figures.State, linkFigures: linkFiguresOf(figures)}
	for i, as := range roles {
		over := s.Over(as, s.AsOf(r.company.Window))
		kept.figures[i] = meanAndMax{over.Mean, over.Max}
	}
	return kept
}

// likelyRoles are those of a kind that the statement seems to want: the ones that it quotes, if it quotes any.
func (r *reading) likelyRoles(kind role.Kind) []role.Role {
	if r.names("metrics") && r.quoted == nil {
		return rolesOf(kind)
	}
	return slices.DeleteFunc(rolesOf(kind), func(as role.Role) bool { return !slices.Contains(r.quoted, as) })
}

// samplesOfKind reads some roles of a kind, once for all tables.
func (r *reading) samplesOfKind(ctx context.Context, kind role.Kind, roles []role.Role) ([]*summary, error) {
	return shared(r, fmt.Sprint(kind, roles), func() (found []*summary, _ error) {
		querier, err := r.querier(ctx)
		if err != nil {
			return nil, err
		}
		if kind != role.Links || !r.names("problems") && !r.uses("interfaces", "state") {
			return r.samplesOf(ctx, querier, querier.Feeds(ctx, kind), roles), nil
		}
		assessed, err := r.assessLinks(ctx, querier)
		if err != nil {
			return nil, err
		}
		for c := range assessed.EachCondition(health.Interfaces) {
			found = append(found, r.summarize(c.Series, roles, c.Figures))
		}
		return inFixedOrder(found), nil
	})
}

// assessLinks applies the rules, whose closer looks tell a link's present state. It takes the assessment of everything if the statement needs that anyway.
func (r *reading) assessLinks(ctx context.Context, querier *source.Querier) (*health.Assessment, error) {
	if !r.names("problems") {
		return health.Assess(ctx, querier, health.Question{Window: r.company.Window, Checks: health.ChecksOf(health.Interfaces), OnlyOwners: true}), nil
	}
	o, err := r.overview(ctx)
	if err != nil {
		return nil, err
	}
	return o.Assessment, nil
}

func (r *reading) overview(ctx context.Context) (*health.Overview, error) {
	return shared(r, "overview", func() (*health.Overview, error) {
		return health.ReadOverview(ctx, r.company.Company, estate.Scope{}, r.company.Question(ctx))
	})
}

func (r *reading) samplesOf(ctx context.Context, querier *source.Querier, feeds []*source.Feed, roles []role.Role) (found []*summary) {
	// With Gaps it is the query that sync reads ahead. Devices always have a summary, which is smaller.
	gaps := !slices.ContainsFunc(feeds, func(f *source.Feed) bool { return f.Kind == role.Devices || f.Kind == role.Other })
	query, measuresLinks := source.Query{Feeds: feeds, Spans: []when.Window{r.company.Window}, Gaps: gaps, OrEarlier: true, InBatches: true}, r.measuresLinks()
	var mu sync.Mutex
	querier.Select(ctx, query, func(_ context.Context, _ *source.Feed, some []*model.Series) {
		kept := make([]*summary, len(some))
		for i, s := range some {
			var figures health.Figures
			if s.Kind == role.Links && measuresLinks {
				figures = health.LinkFigures(s, r.company.Window)
			}
			kept[i] = r.summarize(s, roles, figures)
		}
		mu.Lock()
		defer mu.Unlock()
		found = append(found, kept...)
	})
	return inFixedOrder(found)
}

func inFixedOrder(all []*summary) []*summary {
	slices.SortFunc(all, func(a, b *summary) int { return strings.Compare(a.ID, b.ID) })
	return all
}
