package estate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

// rigor is how much evidence a read wants that a list is whole. Under each, a known record that is left out is sought by its id.
type rigor int

const (
	// forAnswer asks more only of an empty list or a round count.
	forAnswer rigor = iota
	// forCopy also asks other sources about any count that could be a ceiling.
	forCopy
	// forChange also wants replies that agree, or a list that did so earlier.
	forChange
	// forLastCheck always wants replies that agree, since a short one could lack just the record that is new.
	forLastCheck
)

const (
	// probes is how many of the records that a reply lacks are sought by id.
	probes = 5
	// fewRecords is the length under which a short reply too easily holds every record that is known.
	fewRecords = 10
	// changingReplies is how many more replies stand in for agreement, when a list changes between any two.
	changingReplies = 2
	// waryFor is how long twice as many replies must agree, once Lumics has given a short one.
	waryFor = 10 * time.Minute
	// watchedFor is how long a read keeps a roll current.
	watchedFor = time.Minute
)

// vetting is one read of a set, of as many replies as it takes to trust or doubt the last.
type vetting struct {
	*Company
	set   Set
	rigor rigor
	roll  *roll
	// before is the roll's standing at the start.
	before standing
	// strangers means that a reply had a record that was not on the roll.
	strangers bool

	reply, previous extent
	turn            uint32
	// unsought are the known records that the reply lacks, and that were not sought by id.
	unsought idSet
	// unlisted is a record that exists although a reply lacked it, or zero.
	unlisted recordID
}

// stream passes every record of a set to visit, and neither holds nor caches them. If the read begins again,
// restart is called first. Neither may ask Lumics anything. The doubt is as in List.
func (c *Company) stream(ctx context.Context, set Set, rigor rigor, restart func(), visit func(record.Record) error) (doubt string, _ error) {
	v := &vetting{Company: c, set: set, rigor: rigor, roll: c.rollOf(set)}
	awaitCopy := task.Start(func() (standing, error) { return v.recollect(ctx), nil })
	for short, sound, agreeing := 0, 0, 0; ; restart() {
		v.previous, v.turn = v.reply, v.roll.nextTurn()
		var err error
		v.reply, err = c.estate.readWhole(ctx, set.Kind, c.Route(set), restart, visit)
		if v.before, _ = awaitCopy(); err != nil {
			return "", err
		}
		v.strangers = v.roll.learn(v.reply.ids) || v.strangers
		if doubt = v.shortfall(ctx); doubt != "" {
			if short++; short < v.patience() {
				continue
			}
			if v.unlisted != (recordID{}) {
				c.noteUnlisted(ctx, set, v.unlisted)
			}
			return v.conclude(doubt), nil
		}
		if short > 0 {
			now := time.Now()
			c.estate.lastShortReply.Store(&now)
		}
		if !maps.Equal(v.reply.ids, v.previous.ids) {
			agreeing = 0
		}
		sound, agreeing = sound+1, agreeing+1
		if wanted := v.repliesWanted(); agreeing >= wanted || sound >= wanted+changingReplies {
			v.roll.strike(v.unsought)
			return v.conclude(v.unsettled(ctx)), nil
		}
	}
}

// recollect adds to a roll that is not current what the local copy has, which other processes fill too.
func (v *vetting) recollect(ctx context.Context) standing {
	if time.Since(v.roll.current().read) < watchedFor {
		return v.roll.current()
	}
	ids, looked := v.copiedIDs(ctx, v.set)
	v.roll.expect(ids)
	return v.roll.update(func(s *standing) { s.compared = s.compared || looked })
}

func (v *vetting) conclude(doubt string) string {
	v.roll.update(func(s *standing) {
		s.read, s.compared = time.Now(), s.compared || doubt == ""
		if doubt != "" {
			s.proven = time.Time{}
		} else if v.rigor >= forChange {
			s.proven = s.read
		}
	})
	return doubt
}

// patience is how many short replies end the read.
func (v *vetting) patience() int {
	if v.rigor == forAnswer {
		return 2
	}
	return 4
}

// repliesWanted is how many replies must agree, of those that nothing shows to be short.
func (v *vetting) repliesWanted() int {
	wanted := 1
	if len(v.unsought) > 0 || v.unfounded() || v.rigor == forLastCheck {
		wanted++
	}
	if v.rigor < forChange {
		return wanted
	}
	if v.reply.length < fewRecords {
		wanted++
	}
	if v.estate.wary() {
		wanted *= 2
	}
	return wanted
}

// wary reports whether Lumics gave a short reply lately.
func (e *Estate) wary() bool {
	last := e.lastShortReply.Load()
	return last != nil && time.Since(*last) < waryFor
}

// unfounded reports whether the reply needs a second, for want of an earlier list that is good enough to hold it against.
func (v *vetting) unfounded() bool {
	_, counted := usedCount(v.set.Subnet)
	switch {
	case v.rigor >= forChange:
		return v.before.proven.IsZero()
	case v.before.compared || counted || v.set.Kind == Component:
		return false
	}
	return v.reply.length == 0 || v.rigor == forCopy && v.set.Kind != Address
}

// shortfall says what shows the reply to be short, or is empty.
func (v *vetting) shortfall(ctx context.Context) string {
	if doubt := v.callRoll(ctx); doubt != "" {
		return doubt
	}
	if v.worthConsulting() {
		v.consult(ctx)
		if doubt := v.callRoll(ctx); doubt != "" {
			return doubt
		}
	}
	return v.belowUsedCount(ctx)
}

// callRoll seeks some of the known records that the reply lacks. One that exists shows that the reply is short.
func (v *vetting) callRoll(ctx context.Context) (doubt string) {
	if v.unsought = v.roll.absent(v.reply.ids, v.turn); len(v.unsought) == 0 {
		return ""
	}
	// Those in the previous reply are the likeliest to exist.
	var likely, rest []recordID
	for id := range v.unsought {
		if v.previous.ids.has(id) {
			likely = append(likely, id)
		} else {
			rest = append(rest, id)
		}
	}
	sought := slices.Concat(likely, rest)
	gone := idSet{}
	var failure error
	for _, result := range gather.Each(ctx, sought[:min(len(sought), probes)], gather.Options{}, v.seek) {
		switch {
		case result.Covered:
			v.unlisted = result.Item
			return fmt.Sprintf("Lumics gave %d %s but left out %s, which exists, so the list is cut and more may be missing.", v.reply.length, v.set, candidate(v.set.Kind, result.Value))
		case fault.Is(result.Err, fault.NotFound, fault.NotPermitted, fault.Forbidden):
			gone[result.Item] = struct{}{}
		default:
			failure = result.Why()
		}
	}
	// Some routes answer an unknown id with a 500, which says as much as a 404 if a known id is served.
	if failure != nil && (!fault.Is(failure, fault.ServerError) || !v.servesListed(ctx)) {
		return fmt.Sprintf("Lumics gave %d %s, without %d that it had, and could not say whether those are gone (%s), so the list may be cut.", v.reply.length, v.set, len(v.unsought), fault.From(failure).Code)
	}
	v.roll.strike(gone)
	maps.DeleteFunc(v.unsought, func(id recordID, _ struct{}) bool { return gone.has(id) })
	return ""
}

func (v *vetting) seek(ctx context.Context, id recordID) (record.Record, error) {
	return v.Fresh().Get(ctx, v.set, id.String())
}

// servesListed reports whether one of the reply's records can be read by its id.
func (v *vetting) servesListed(ctx context.Context) bool {
	for id := range v.reply.ids {
		_, err := v.seek(ctx, id)
		return err == nil
	}
	return false
}
