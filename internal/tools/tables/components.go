package tables

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/sqlbox"
)

var components = definition[named]{
	name: "components", about: "A component of any type. Each of Lumics's 250 or so types takes a request, so give `componentType` with `=`, `IN` or `LIKE`", size: 60_000,
	partedBy: "componentType", key: func(r named) [2]string { return [2]string{r.within.ID(), r.ID()} }, rows: readComponents,
	group: func(r named) string { return r.within.ID() }, then: named.ID,
	columns: slices.Concat(
		columns(id, col("componentType", sqlbox.Text, "Such as `snmp_common_volumes`", func(r named) sqlbox.Value { return text(r.within.ID()) }), own("name", sqlbox.Text, "")),
		reference("device", "device", "devices"), columns(own("isMonitored", sqlbox.Boolean, ""), whole),
	),
}.table()

func readComponents(ctx context.Context, r *reading, need sqlbox.Need, add func(named)) error {
	awaitNames := r.namesFor(ctx, "components", estate.Set{Kind: estate.Component})
	all, err := r.company.ComponentTypes(ctx)
	if err != nil {
		return err
	}
	var types []record.Record
	var ids []string
	for _, componentType := range all {
		if ids = append(ids, componentType.ID()); inPart(need, componentType.ID()) {
			types = append(types, componentType)
		}
	}
	if types == nil && need.Part != "" && !need.Like {
		return fault.Invalid("No componentType is '%s'. The nearest are: %s.", words.Clip(need.Part, 60), strings.Join(words.Nearest(need.Part, ids, 5), ", "))
	}
	nameOf, err := awaitNames()
	if err != nil {
		return err
	}
	var mu sync.Mutex
	missed := gather.Each(ctx, types, gather.Options{Progress: "Read %d of %d types of component"}, func(ctx context.Context, componentType record.Record) (struct{}, error) {
		set := estate.Set{Kind: estate.Component, ComponentType: componentType.ID()}
		// A read that begins again would add its first records twice.
		seen := map[string]bool{}
		doubt, err := r.company.EachComponent(ctx, set, func() {}, func(found record.Record) {
			if id := found.ID(); !seen[id] {
				seen[strings.Clone(id)] = true
				mu.Lock()
				defer mu.Unlock()
				add(named{Record: found, nameOf: nameOf, within: componentType})
			}
		})
		if doubt != "" {
			caveat.Add(ctx, caveat.Cut.About(set.String(), "%s", doubt))
		}
		return struct{}{}, err
	}).Missed()
	if len(missed) > 0 {
		var names []string
		for _, read := range missed {
			names = append(names, read.Item.ID())
		}
		caveat.Add(ctx, caveat.Unread.About("components", "The components of %d of %d types were not read (%s): %s. Give componentType with = or LIKE.",
			len(missed), len(types), fault.From(missed[0].Why()).Code, words.Some(names, 3)))
	}
	return nil
}
