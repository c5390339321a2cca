package search

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// macField matches the names that an interface's MAC may have. Lumics documents none.
var macField = regexp.MustCompile(`(?i)^(if)?(mac|phys(ical)?)(addr(ess)?)?$`)

func macOf(link record.Record) record.Value {
	for _, field := range link.Fields() {
		if macField.MatchString(field.Name) && field.Value.Str != "" {
			return field.Value
		}
	}
	return record.Value{}
}

func aliasOf(link record.Record) string {
	return cmp.Or(link.Text("ifAlias"), link.Text("alias"), link.Text("description"))
}

// rankInterface passes over an interface's name, which thousands share.
func (t term) rankInterface(link record.Record) rank {
	best := noMatch
	if t.mac != "" {
		best = t.rankMAC(macOf(link).Str)
	}
	if strings.Contains(naming.Fold(aliasOf(link)), t.text) {
		best = min(best, inDetails)
	}
	return best
}

// seekInterfaces follows the other reads, since the interfaces are the longest lists and the local copy lacks them.
func (s *seeker) seekInterfaces(call context.Context, company *estate.Company) {
	wholeMAC := len(s.mac) == address.WholeMAC
	switch {
	case s.isAddress(), !wholeMAC && slices.ContainsFunc(s.hits, func(hit match) bool { return hit.rank == exact }):
		return
	case s.recall.OnlyCopy():
		caveat.Add(call, caveat.Unread.About("interfaces", "Interfaces were not searched: they are only in one company at a time."))
		return
	case len(s.hits) > 0 && s.recall.Copied(estate.Devices):
		caveat.Add(call, caveat.Unread.About("interfaces", "Interfaces were not searched: among so many devices, they are only when nothing else matches.").Advising(remedy.FindInterfaces))
		return
	}
	defer s.keepBest()
	ctx, cancel := task.Share(call, 0.7)
	defer cancel()
	sets, err := company.InterfaceSets(ctx)
	anyMAC := false
	for _, set := range sets {
		err = cmp.Or(err, s.recall.EachComponent(ctx, set, func(link record.Record) {
			anyMAC = anyMAC || wholeMAC && macOf(link).Exists()
			s.consider(estate.Component, link, record.Record{})
		}))
	}
	if err != nil {
		caveat.Add(call, caveat.Unread.About("interfaces", "Missing: the interfaces, with their aliases and MACs (%s).", fault.From(err).Code).Because(err))
	} else if wholeMAC && !anyMAC && len(s.hits) == 0 {
		caveat.Add(call, caveat.Method.About("interfaces", "No interface's record has a MAC, so it may still be an interface's."))
	}
}
