package verify

import (
	"cmp"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Result is what a difference means for the verdict.
type Result string

const (
	// Harm fails the work, and Unsure keeps it from passing.
	Harm   Result = "harm"
	Unsure Result = "unknown"
	// Cleared outlasted the work or came after it, and is over.
	Cleared Result = "cleared"
	// Noted is different, and not worse.
	Noted    Result = "noted"
	Expected Result = "expected"
	// Usual also happens at this time on other days.
	Usual Result = "usual"
	// Before was so when the work began.
	Before Result = "before"
)

var worstFirst = []Result{Harm, Unsure, Cleared, Noted, Expected, Usual, Before}

// The issues that only a comparison finds. The others are those of rules.
const (
	Paused         rules.Issue = "paused"
	Vanished       rules.Issue = "vanished"
	TrafficStopped rules.Issue = "trafficStopped"
	TrafficFell    rules.Issue = "trafficFell"
	TrafficMoved   rules.Issue = "trafficMoved"
	TrafficRose    rules.Issue = "trafficRose"
	TrafficUnread  rules.Issue = "trafficUnread"
	MoreErrors     rules.Issue = "moreErrors"
	MoreDiscards   rules.Issue = "moreDiscards"
	MoreLoss       rules.Issue = "moreLoss"
	Slower         rules.Issue = "slower"
	RecordChanged  rules.Issue = "recordChanged"
)

// Difference is one way in which an item is not as it was. At most one of Trouble, Shift and Record is set.
type Difference struct {
	Result Result
	Issue  rules.Issue
	*model.Item
	Trouble *rules.Incident
	Shift   *Shift
	Record  *drift.Difference
	// Alike are the other items for which it stands.
	Alike []*model.Item
}

func ofEpisode(result Result, e rules.Episode) Difference {
	return ofIncident(result, rules.Incident{Episode: e, Members: []rules.Episode{e}})
}

func ofIncident(result Result, in rules.Incident) Difference {
	return Difference{Result: result, Issue: in.Issue(), Item: in.Item, Trouble: &in}
}

// weighs reports whether it keeps the work from passing.
func (d Difference) weighs() bool { return d.Result == Harm || d.Result == Unsure }

// sortDifferences goes by result. Within one, troubles come first, and then the most important devices.
func sortDifferences(all []Difference) {
	lesser := func(d Difference) int {
		if d.Trouble != nil {
			return rules.Severity(d.Trouble.Check.Rule)
		}
		return len(rules.All)
	}
	slices.SortStableFunc(all, func(a, b Difference) int {
		return cmp.Or(slices.Index(worstFirst, a.Result)-slices.Index(worstFirst, b.Result), lesser(a)-lesser(b),
			a.Device.Rank-b.Device.Rank, naming.Compare(a.Name, b.Name), cmp.Compare(a.Issue, b.Issue))
	})
}

// leastAlike is how many like differences are given as one.
const leastAlike = 4

// Folded makes incidents of the troubles, and one difference of like ones on a device's components or a site's devices.
// Of what was so before the work it keeps only what began just before, which a late start time would excuse.
func (o *Outcome) Folded() (folded []Difference) {
	type like struct {
		result       Result
		issue        rules.Issue
		device, site string
	}
	episodes, groups := map[Result][]rules.Episode{}, map[like][]Difference{}
	for _, d := range o.Differences {
		switch {
		case d.Result == Before && (d.Issue == Paused || d.Trouble != nil && (d.Trouble.Earlier || d.Trouble.From.Before(o.lead.From))):
		case d.Trouble != nil:
			episodes[d.Result] = append(episodes[d.Result], d.Trouble.Episode)
		case d.Record != nil:
			folded = append(folded, d)
		default:
			key := like{result: d.Result, issue: d.Issue, site: d.Device.Site}
			if d.Name != "" {
				key.device = d.Device.ID
			}
			groups[key] = append(groups[key], d)
		}
	}
	for result, some := range episodes {
		for _, in := range rules.Group(some, o.Devices) {
			folded = append(folded, ofIncident(result, in))
		}
	}
	for _, group := range groups {
		if len(group) >= leastAlike {
			for _, other := range group[1:] {
				group[0].Alike = append(group[0].Alike, other.Item)
			}
			group = group[:1]
		}
		folded = append(folded, group...)
	}
	sortDifferences(folded)
	return folded
}
