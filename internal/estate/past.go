package estate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

// subnetsPerLook is how many subnets' addresses are looked at for an answer, those that waited longest first.
const subnetsPerLook = 64

// LookAgain brings the copy of some kinds up to a time, as far as the call allows, and says what stayed older.
func (r *Recall) LookAgain(call context.Context, kinds []*Kind, until time.Time) {
	if r.lists == nil {
		return
	}
	r.Settle()
	ctx, stop := task.Share(call, 0.8)
	defer stop()
	c, began := r.company, r.Now()
	// A window that ends now ends on a whole second.
	current := func(set Set) bool { return r.lists[set.key()].Looked.After(until.Add(time.Second)) }
	sets := slices.DeleteFunc(slices.Clone(TopSets[1:]), func(set Set) bool { return !slices.Contains(kinds, set.Kind) || current(set) })
	look := func(sets []Set, most int) gather.Report[Set, string] {
		return gather.Each(ctx, sets, gather.Options{Most: most, GiveUpAfter: giveUpAfter, Progress: "Looked at %d of %d lists"}, func(ctx context.Context, set Set) (string, error) {
			_, doubt, err := c.look(ctx, r.store, set, false)
			return doubt, err
		})
	}
	awaitTop := task.Start(func() (gather.Report[Set, string], error) { return look(sets, 0), nil })
	var report gather.Report[Set, string]
	if slices.Contains(kinds, Subnet) || slices.Contains(kinds, Address) {
		subnets, doubt, err := c.look(ctx, r.store, Subnets, true)
		report = append(report, gather.Result[Set, string]{Item: Subnets, Value: doubt, Err: err, Covered: err == nil})
		if slices.Contains(kinds, Address) {
			report = append(report, look(slices.DeleteFunc(oldestFirst(subnets, r.lists), current), subnetsPerLook)...)
		}
	}
	top, _ := awaitTop()
	r.noteLooks(call, append(top, report...), began)
	lists, err := r.store.Lists()
	if c.estate.keeper.tell(call, r.store, err); err == nil {
		r.lists = lists
	}
}

func (r *Recall) noteLooks(ctx context.Context, report gather.Report[Set, string], began time.Time) {
	unread, oldest := 0, began
	for _, result := range report {
		looked := r.lists[result.Item.key()].Looked
		switch failure, ofCopy := errors.AsType[copyError](result.Err); {
		case result.Value != "":
			caveat.Add(ctx, caveat.Cut.About(result.Item.Kind.Noun, "%s So none of them counts as removed.", result.Value))
		case result.Covered:
		case ofCopy:
			r.company.estate.keeper.tell(ctx, r.store, failure)
			caveat.Add(ctx, caveat.Unread.About("local copy", "Missing: changes that the local copy could not record."))
		case result.Item.Kind != Address:
			caveat.Add(ctx, caveat.Unread.Of(result.Item.String(), note.ChangesUnread{Set: result.Item.String(), Why: fault.From(result.Why()).Code}))
		default:
			if unread++; looked.Before(oldest) {
				oldest = looked
			}
		}
	}
	if unread == 0 {
		return
	}
	caveat.Add(ctx, caveat.Unread.Of("addresses", note.AddressChangesUnread{Subnets: unread, Since: oldest}).Advising(remedy.Sync))
	r.company.fill(r.store, began)
}

// KnownSince gives the time from which a kind's changes are known, or the zero time.
func (r *Recall) KnownSince(kind *Kind) time.Time {
	if r.lists == nil {
		return time.Time{}
	}
	first := r.lists[kind.Route].First
	if kind == Address {
		first = r.lists[Subnet.Route].First
	}
	for key, list := range r.lists {
		if kind == Address && strings.HasPrefix(key, history.AddressKey("")) && list.First.After(first) {
			first = list.First
		}
	}
	coverage, _ := r.store.Coverage() // Changes tells of a failure.
	if kept := r.Now().Add(-coverage.Keep); !first.IsZero() && first.Before(kept) {
		return kept
	}
	return first
}

// Changes gives those recorded that may lie in a span of time, the latest first. An id of "" means any record.
func (r *Recall) Changes(ctx context.Context, from, to time.Time, id string) []history.Change {
	if r.lists == nil {
		return nil
	}
	changes, err := r.store.Changes(from, to, id)
	if r.company.estate.keeper.tell(ctx, r.store, err); err != nil && !errors.Is(err, history.ErrDamaged) {
		caveat.Add(ctx, caveat.Unread.About("local copy", "Missing: the changes in the local copy."))
		return nil
	}
	if coverage, _ := r.store.Coverage(); coverage.Damaged.After(from) {
		caveat.Add(ctx, caveat.Unread.Of("history", note.HistoryDamaged{At: coverage.Damaged}))
	}
	return changes
}

// UsedCounts gives what looks have seen of each subnet's usedCount in a span of time, by its id. It fails with ErrNoCopy if none are kept.
func (r *Recall) UsedCounts(from, to time.Time) (map[string][]history.Count, error) {
	if r.lists == nil {
		return nil, ErrNoCopy
	}
	r.Settle()
	return r.store.Counts(from, to)
}

// Settle waits until the lists that calls have read so far are recorded.
func (r *Recall) Settle() {
	if k := r.company.estate.keeper; k != nil {
		k.awaitRecordings()
	}
}
