package capacity

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

const (
	// pointToPoint is the most addresses of a subnet that is full by design.
	pointToPoint = 4
	// staleScan is the age of a scan from which a count that stands still may only be old.
	staleScan = 4 * week
)

// subnet is one that has a count from the last week of the window.
type subnet struct {
	Label
	// days has each day's used count in percent of the present size, so that a resize is no change of use. The latest is last.
	days []stats.Sample
	size float64
}

func (s subnet) latest() stats.Sample { return s.days[len(s.days)-1] }

// subnetsIn takes counts from the local history, and today's from Lumics. It notes the subnets that have none to go by.
func subnetsIn(ctx context.Context, company *estate.Company, window when.Window) (subnets []subnet, _ error) {
	list, err := company.List(ctx, estate.Subnets)
	if err != nil {
		return nil, err
	}
	counts, err := pastCounts(ctx, company, window)
	if err != nil {
		return nil, err
	}
	today := company.Now().UTC().Truncate(day)
	var uncounted, stale []string
	for _, r := range list.Records {
		size, used, runs := r.Get("addressCount").Float(), r.Get("usedCount").Int(), counts[r.ID()]
		if !window.To.Before(today) {
			runs = append(runs, history.Count{First: today, Last: today, Used: used})
		}
		switch {
		case !canFill(r):
		case size == 0 || r.Text("usedCount") == "" || runs == nil || window.To.Sub(runs[len(runs)-1].Last) > week:
			uncounted = append(uncounted, estate.Subnet.Label(r))
		case frozen(r, runs, window.To):
			stale = append(stale, estate.Subnet.Label(r))
			fallthrough
		default:
			subnets = append(subnets, subnet{subnetLabel(r), dailyUse(runs, size), size})
		}
	}
	if uncounted != nil {
		caveat.Add(ctx, caveat.Unjudged.Of("subnets", note.SubnetsUncounted{Names: sortedOnce(uncounted)}))
	}
	if stale != nil {
		caveat.Add(ctx, caveat.Unjudged.Of("subnets", note.SubnetsStale{Names: sortedOnce(stale), For: staleScan}))
	}
	return subnets, nil
}

// pastCounts fails only if the history may not be shown.
func pastCounts(ctx context.Context, company *estate.Company, window when.Window) (map[string][]history.Count, error) {
	recall, err := company.Recall(ctx)
	if err != nil {
		return nil, err
	}
	counts, err := recall.UsedCounts(window.From, window.To)
	if err != nil {
		caveat.Add(ctx, caveat.Unread.Of("subnets", note.CountsUnread{Off: errors.Is(err, estate.ErrNoCopy), Damaged: errors.Is(err, history.ErrCountsDamaged)}))
		return nil, nil
	}
	return counts, nil
}

// canFill leaves out what is full by design, and IPv6 ranges that are too large to count.
func canFill(r record.Record) bool {
	prefix, valid := estate.Prefix(r)
	hostBits := prefix.Addr().BitLen() - prefix.Bits()
	return !valid || hostBits <= 32 && 1<<hostBits > int64(pointToPoint)
}

// frozen reports whether a subnet has gone unscanned, with a count that has not moved since.
func frozen(r record.Record, runs []history.Count, now time.Time) bool {
	scanned, known := r.Time("lastScan")
	for _, run := range runs {
		if run.Last.After(scanned) && run.Used != runs[len(runs)-1].Used {
			return false
		}
	}
	return known && now.Sub(scanned) > staleScan
}

func subnetLabel(r record.Record) Label {
	alias := r.Text("description")
	if vrf := r.Text("vrf"); vrf != "" {
		alias = strings.TrimSpace(alias + " (VRF " + vrf + ")")
	}
	return Label{Item: estate.Subnet.Label(r), Alias: alias, Metric: "addresses", Unit: percent}
}

// dailyUse lets a later run replace the last day of an earlier one.
func dailyUse(runs []history.Count, size float64) (days []stats.Sample) {
	for _, run := range runs {
		for len(days) > 0 && !days[len(days)-1].At.Before(run.First) {
			days = days[:len(days)-1]
		}
		use := 100 * float64(run.Used) / size
		for at := run.First; !at.After(run.Last); at = at.Add(day) {
			days = append(days, stats.Sample{At: at, Mean: use, Min: use, Max: use})
		}
	}
	return days
}

func (o *Outlook) addSubnets(ctx context.Context, subnets []subnet, now time.Time, threshold float64) {
	short := note.CountsTooFew{Needs: stats.LeastCounted}
	for _, s := range subnets {
		trend := stats.TrendOfCounts(s.days, 100/s.size)
		// A count stands at its day's start, and may be of any time in it.
		trend.Over.To = when.Earlier(now, s.latest().At.Add(day))
		if !o.add(s.Label, trend, s.latest().Mean, now, threshold) {
			short.Names, short.Days = append(short.Names, s.Item), max(short.Days, len(s.days))
		}
	}
	noteShortCounts(ctx, short)
}

func noteShortCounts(ctx context.Context, short note.CountsTooFew) {
	if slices.SortFunc(short.Names, naming.Compare); short.Names != nil {
		caveat.Add(ctx, caveat.Unjudged.Of("subnets", short).Advising(remedy.Sync))
	}
}
