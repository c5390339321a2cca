package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

// probeShare divides a call's time to give that in which a company must answer at all: six seconds by default.
const probeShare = 8

func (a companyArg) all() bool {
	return strings.EqualFold(strings.TrimSpace(a.CompanyID), config.AllCompanies)
}

// alsoForAll gives a read a handler for companyId all.
func alsoForAll[A any](tool Tool, handle func(context.Context, Env, A) (*document.Document, error)) Tool {
	forOne := tool.run
	tool.run = func(ctx context.Context, env Env, raw []byte) (*document.Document, error) {
		var call readCall[A]
		if err := argument.Decode(raw, call.targets()...); err != nil || !call.all() || !env.Config.AllowCrossCompany {
			return forOne(ctx, env, raw)
		}
		if env.patient != nil {
			// A person at a terminal waits, so each company has a deadline of its own.
			var stop context.CancelFunc
			ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
			defer stop()
			defer context.AfterFunc(env.patient, stop)()
		}
		return call.within(ctx, func(ctx context.Context) (*document.Document, error) { return handle(ctx, env, call.own) })
	}
	return tool
}

// part is one company's in an answer about all. Each is worked out alone, so nothing is matched across companies.
type part[T any] struct {
	company *estate.Company
	name    string
	value   T
	caveats []caveat.Caveat
	// err means that it has no value.
	err error
}

// standing is how well a company was read.
type standing string

const (
	wholly  standing = "whole"
	partly  standing = "incomplete"
	notRead standing = "unread"
	// outOfScope has no device that the question is about.
	outOfScope standing = "no match"
)

func (p *part[T]) standing() standing {
	switch {
	case fault.Is(p.err, fault.NotFound):
		return outOfScope
	case p.err != nil:
		return notRead
	case slices.ContainsFunc(p.caveats, func(c caveat.Caveat) bool { return c.Code.Incomplete() }):
		return partly
	}
	return wholly
}

// reachAll gives every company a part, with an error if Lumics does not answer for it now. No work then waits on one that is down.
func reachAll[T any](ctx context.Context, env Env) ([]*part[T], error) {
	companies, err := env.Estate.Companies(ctx)
	parts := make([]*part[T], len(companies))
	task.Each(len(parts), env.Config.MaxConcurrency, func(i int) {
		parts[i] = &part[T]{company: companies[i], err: Reach(ctx, env.Config, companies[i])}
		if parts[i].name = companies[i].Label(ctx); parts[i].err == nil {
			task.SetStatus(ctx, "Reached %s", parts[i].name)
		}
	})
	return parts, err
}

// Reach is a company's Probe, with little patience.
func Reach(ctx context.Context, cfg config.Config, company *estate.Company) error {
	brief, stop := context.WithTimeout(ctx, cfg.CallTimeout/probeShare)
	defer stop()
	err := company.Probe(brief)
	if err != nil && brief.Err() != nil && ctx.Err() == nil {
		return fault.New(fault.Timeout, "Lumics did not answer for it within %v.", cfg.CallTimeout/probeShare)
	}
	return err
}

// workOn does a company's work for each part that has no error, a few at a time and each with its own caveats.
// While others wait, none has more than half of the time that is left.
func workOn[T any](call context.Context, env Env, parts []*part[T], work func(context.Context, *part[T]) (T, error)) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *part[T]) bool { return p.err != nil })
	lanes := min(len(parts), min(max(env.Config.MaxConcurrency/2, 2), 4))
	all, stop := task.Share(call, 0.95)
	defer stop()
	var mu sync.Mutex
	done := 0
	task.Each(len(parts), lanes, func(i int) {
		ctx, stop := task.Share(all, map[bool]float64{true: 0.5, false: 1}[i < len(parts)-lanes])
		defer stop()
		// They share the requests that a call has to itself.
		ctx, cancel := context.WithTimeout(ctx, env.Config.CallTimeout*time.Duration(lanes))
		defer cancel()
		p := parts[i]
		if deadline, _ := ctx.Deadline(); time.Until(deadline) < env.Config.CallTimeout/25 || ctx.Err() != nil {
			p.err = errNoTime
			return
		}
		ctx, collected := caveat.Collect(task.WithWidth(ctx, env.Config.MaxConcurrency/lanes))
		p.value, p.err = work(ctx, p)
		p.caveats = append(p.caveats, collected()...)
		mu.Lock()
		defer mu.Unlock()
		done++
		if task.SetStatus(call, "Read %d of %d companies", done, len(parts)); env.progress != nil {
			env.progress(done, len(parts))
		}
	})
}

var errNoTime = fault.New(fault.Timeout, "The call had no time left. Ask about one by name, or run it in a terminal, where each has its own time.")

// eachCompany is reachAll and workOn, and then tell.
func eachCompany[T any](ctx context.Context, env Env, work func(context.Context, *part[T]) (T, error)) ([]*part[T], error) {
	parts, err := reachAll[T](ctx, env)
	if err != nil {
		return nil, err
	}
	workOn(ctx, env, parts, work)
	return parts, tell(ctx, parts)
}

// tell adds the parts' caveats and failures to the call's, with those of one sort as one.
// It fails if the question is at fault, as when it found fault with every company that was asked.
func tell[T any](ctx context.Context, parts []*part[T]) error {
	mistaken := slices.IndexFunc(parts, func(p *part[T]) bool { return fault.Is(p.err, fault.InvalidInput, fault.NotFound, fault.Ambiguous) })
	if mistaken >= 0 && !slices.ContainsFunc(parts, func(p *part[T]) bool { return p.err == nil }) {
		return parts[mistaken].err
	}
	type said struct {
		caveat.Caveat
		by string
	}
	var order []string
	alike, answered := map[string][]said{}, 0
	for _, p := range parts {
		caveats := worded(p.caveats)
		if p.err == nil {
			answered++
		} else if p.standing() == notRead {
			why := fault.From(p.err)
			caveats = []caveat.Caveat{caveat.Unread.About(string(notRead)+" "+string(why.Code), "Not read, so nothing is known of it (%s). %s", why.Code, why.Message)}
		}
		for _, c := range caveats {
			sort := fmt.Sprintf("%s %s %T", c.Code, c.Subject, c.Note)
			if alike[sort] == nil {
				order = append(order, sort)
			}
			alike[sort] = append(alike[sort], said{c, p.name})
		}
	}
	for _, sort := range order {
		all := alike[sort]
		slices.SortStableFunc(all, func(a, b said) int { return cmp.Compare(ageOf(b.Note), ageOf(a.Note)) })
		var same, others []string
		for _, s := range all {
			if s.Text == all[0].Text {
				same = append(same, s.by)
			} else if !slices.Contains(same, s.by) && !slices.Contains(others, s.by) {
				others = append(others, s.by)
			}
		}
		first := all[0].Caveat
		if first.Note = nil; len(same) < answered || strings.HasPrefix(first.Subject, string(notRead)) {
			first.Text = words.Some(same, task.Most(ctx, 5)) + ": " + first.Text
		}
		if others != nil {
			first.Text += " The like holds for " + words.Some(others, task.Most(ctx, 3)) + "."
		}
		caveat.Add(ctx, first)
	}
	return nil
}

// ageOf puts the oldest data first among notes of one sort, since only the first is given in full.
func ageOf(n note.Note) time.Duration {
	switch n := n.(type) {
	case note.FromCopy:
		return n.Age
	case note.KeptOverview:
		return n.Age
	}
	return 0
}

// amongCompanies ends a summary.
func amongCompanies[T any](parts []*part[T]) string {
	unread := 0
	for _, p := range parts {
		if p.standing() == notRead {
			unread++
		}
	}
	if unread > 0 {
		return fmt.Sprintf("in %d of %d companies (%d unread)", len(parts)-unread, len(parts), unread)
	}
	return "in " + words.Count(len(parts), "company")
}
