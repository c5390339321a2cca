package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Incident is one episode, or several that share a cause. Its own Episode is the one that stands for them.
type Incident struct {
	Episode
	// Members has them all, that one too.
	Members []Episode
	// Lead is the member, a WAN link, that fell just before its site did, or nil.
	Lead *Episode
	// Before counts the other incidents of its item and rule that it stands for in a list of problems.
	Before int
}

// Devices gives those of the members that keep accepts, each once, the most important first.
func (in Incident) Devices(keep func(Episode) bool) (devices []*model.Device) {
	for _, e := range in.Members {
		if keep == nil || keep(e) {
			devices = append(devices, e.Device)
		}
	}
	slices.SortFunc(devices, func(a, b *model.Device) int { return a.Rank - b.Rank })
	return slices.Compact(devices)
}

// Place gives the site and the collector that all its devices have. Either may be empty.
func (in Incident) Place() (site, collector string) {
	site, collector = in.Device.Site, in.Device.Collector
	for _, e := range in.Members {
		if !naming.Same(e.Device.Site, site) {
			site = ""
		}
		if e.Device.Collector != collector {
			collector = ""
		}
	}
	return site, collector
}

// together is how far apart two starts of one cause may be, since devices are polled at different moments.
func together(a, b Episode) time.Duration {
	return max(a.Cadence, b.Cadence, briefDip) + jitter + min(a.Precision, stale) + min(b.Precision, stale)
}

// Group puts each episode into one incident, the worst first. What is muted joins nothing that is not. devices are all that were judged.
func Group(episodes []Episode, devices []*model.Device) []Incident {
	byMuted := map[bool][]Episode{}
	for _, e := range episodes {
		byMuted[e.Check.Muted] = append(byMuted[e.Check.Muted], e)
	}
	all := slices.Concat(group(byMuted[false], devices), group(byMuted[true], devices))
	byHarm(all)
	return all
}

func group(episodes []Episode, devices []*model.Device) []Incident {
	slices.SortFunc(episodes, func(a, b Episode) int {
		return cmp.Or(a.From.Compare(b.From), a.Device.Rank-b.Device.Rank, WorstFirst(a, b))
	})
	var outages, others []Incident
	onDevice := map[*model.Device][]int{}
	for _, e := range episodes {
		if e.Check.Reach != Outage {
			others = append(others, Incident{Episode: e, Members: []Episode{e}})
		} else if at := slices.IndexFunc(onDevice[e.Device], func(i int) bool { return sameOutage(outages[i].Episode, e) }); at >= 0 {
			in := &outages[onDevice[e.Device][at]]
			in.Episode, in.Members = slices.MinFunc([]Episode{in.Episode, e}, WorstFirst), append(in.Members, e)
		} else {
			onDevice[e.Device], outages = append(onDevice[e.Device], len(outages)), append(outages, Incident{Episode: e, Members: []Episode{e}})
		}
	}
	outages = spread(outages)
	atPlace := map[string][]int{}
	for i, in := range outages {
		for _, d := range in.Devices(nil) {
			atPlace[d.ID] = append(atPlace[d.ID], i)
		}
		if site, _ := in.Place(); site != "" && len(in.Devices(nil)) > 1 {
			atPlace[naming.Fold(site)] = append(atPlace[naming.Fold(site)], i)
		}
	}
	others = slices.DeleteFunc(others, func(other Incident) bool {
		for _, i := range slices.Concat(atPlace[other.Device.ID], atPlace[naming.Fold(other.Device.Site)]) {
			leads := outages[i].ledBy(other.Episode, devices)
			if leads {
				outages[i].Lead = cmp.Or(outages[i].Lead, &other.Episode)
			}
			if leads || outages[i].explains(other.Episode) {
				outages[i].Members = append(outages[i].Members, other.Episode)
				return true
			}
		}
		return false
	})
	return slices.Concat(outages, spread(others))
}

// sameOutage reports whether two episodes of one device, such as its silence and its lost pings, are one outage.
func sameOutage(a, b Episode) bool {
	slack := max(together(a, b), a.Precision, b.Precision)
	return a.Check.Rule != b.Check.Rule && a.Open == b.Open && a.Planned == b.Planned && a.Overlaps(b.Window) &&
		(a.From.Sub(b.From).Abs() <= slack || a.To.Sub(b.To).Abs() <= slack)
}

// explains reports whether an episode at an outage's place is a symptom of it: it began with it, or is a restart or
// a few lost pings as it ended. What outlasts it is a problem of its own.
func (in Incident) explains(e Episode) bool {
	slack := together(in.Episode, e)
	if e.Check.Reach == OfItem || e.Planned != in.Planned && e.Length() > 0 || e.Open && !in.Open {
		return false
	}
	if !in.Open && e.Length() < stale && in.Widened(slack).Overlaps(e.Window) {
		return true
	}
	return e.From.Sub(in.From).Abs() <= slack && (in.Open || e.To.Sub(in.To) <= slack)
}

// spread joins the incidents that began together on devices of one site or collector, the widest first.
func spread(singles []Incident) (all []Incident) {
	slices.SortStableFunc(singles, func(a, b Incident) int { return a.From.Compare(b.From) })
	type place struct {
		rule                 *Rule
		open, planned, rough bool
		site, collector      string
	}
	var chains [][]int
	latest := map[place]int{}
	for i, in := range singles {
		like := place{rule: in.Check.Rule, open: in.Open, planned: in.Planned, rough: in.Rough()}
		if in.Check.Reach == Outage {
			like.rule = nil
		}
		bySite, byCollector := like, like
		bySite.site, byCollector.collector = naming.Fold(in.Device.Site), in.Device.Collector
		for _, p := range []place{bySite, byCollector} {
			if p == like || in.Check.Reach == OfItem {
				continue
			}
			if at, seen := latest[p]; seen {
				first, last := singles[chains[at][0]], singles[chains[at][len(chains[at])-1]]
				if slack := together(in.Episode, last.Episode); in.From.Sub(last.From) <= slack && in.From.Sub(first.From) <= 4*slack {
					chains[at] = append(chains[at], i)
					continue
				}
			}
			latest[p], chains = len(chains), append(chains, []int{i})
		}
	}
	slices.SortStableFunc(chains, func(a, b []int) int { return len(b) - len(a) })
	taken := make([]bool, len(singles))
	for _, chain := range chains {
		var joined Incident
		var leads []Episode
		chain = slices.DeleteFunc(chain, func(i int) bool { return taken[i] })
		for _, i := range chain {
			joined.Members, leads = append(joined.Members, singles[i].Members...), append(leads, singles[i].Episode)
		}
		if len(joined.Devices(nil)) > 1 {
			joined.Episode = typical(leads)
			all = append(all, joined)
			for _, i := range chain {
				taken[i] = true
			}
		}
	}
	for i, in := range singles {
		if !taken[i] {
			all = append(all, in)
		}
	}
	return all
}

// typical picks the episode that stands for some: of those that ended with most, the one of the most important device
// that was read. That is the same one in any window.
func typical(all []Episode) Episode {
	var ends []int64
	for _, e := range all {
		ends = append(ends, e.To.Unix())
	}
	usual := time.Unix(percentile.Median(ends), 0)
	demerits := func(e Episode) (count int) {
		for _, demerit := range []bool{e.To.Sub(usual).Abs() > together(e, e), e.Inferred, e.Precision > 0} {
			if count *= 2; demerit {
				count++
			}
		}
		return count
	}
	return slices.MinFunc(all, func(a, b Episode) int {
		return cmp.Or(demerits(a)-demerits(b), Severity(a.Check.Rule)-Severity(b.Check.Rule), a.Device.Rank-b.Device.Rank)
	})
}

// Problems keeps the incidents that nobody meant. Of those of one item and rule that are alike set aside, it keeps the worst or the latest.
func Problems(all []Incident) (problems []Incident) {
	type like struct {
		Key
		Aside
	}
	latest := map[like]int{}
	for _, in := range all {
		key := like{in.Key(), in.Aside()}
		at, seen := latest[key]
		switch {
		case !in.Problem():
		case len(in.Devices(nil)) > 1:
			problems = append(problems, in)
		case seen:
			before := problems[at].Before + 1
			if WorstFirst(in.Episode, problems[at].Episode) < 0 {
				problems[at] = in
			}
			problems[at].Before = before
		default:
			latest[key], problems = len(problems), append(problems, in)
		}
	}
	return problems
}

// InOrderOfFailure gives a WAN link that led it, and then each device's first episode of the incident's own sort, or else of any.
// Where the trouble is of components, each has its own.
func (in Incident) InOrderOfFailure() (order []Episode) {
	lesser := func(e Episode) int {
		return map[bool]int{false: 1}[e.Check.Rule == in.Check.Rule || isOutage(e) && isOutage(in.Episode)]
	}
	members, seen := slices.Clone(in.Members), map[string]bool{}
	slices.SortFunc(members, func(a, b Episode) int { return cmp.Or(lesser(a)-lesser(b), a.From.Compare(b.From), WorstFirst(a, b)) })
	for _, e := range members {
		if !seen[e.ID] && (lesser(e) == 0 || !seen[e.Device.ID]) || in.Lead != nil && e.Key() == in.Lead.Key() {
			order, seen[e.ID], seen[e.Device.ID] = append(order, e), true, true
		}
	}
	slices.SortFunc(order, func(a, b Episode) int {
		return cmp.Or(a.From.Compare(b.From), a.Device.Rank-b.Device.Rank, naming.Compare(a.Name, b.Name))
	})
	return order
}

// ChangedSince reports whether any of an incident began at a time or later, or all of it has cleared since.
func (in Incident) ChangedSince(since, now time.Time) bool {
	return slices.ContainsFunc(in.Members, func(e Episode) bool { return !e.Earlier && !e.From.Before(since) }) ||
		!Lasts(in.Open, in.Repeats, in.To, now) && !in.To.Before(since)
}
