package health

import (
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// Matches counts what rules are about, by the records as they are now.
type Matches struct {
	// Devices are all the company's.
	Devices []*model.Device

	ctx     context.Context
	company *estate.Company
	items   map[role.Kind]func() ([]model.Item, error)
}

// StartMatches starts to read the items that some rules may be about.
func StartMatches(ctx context.Context, company *estate.Company, all ...problems.Rule) (*Matches, error) {
	devices, err := company.OwnedDevices(ctx)
	if err != nil {
		return nil, err
	}
	querier := source.New(ctx, company, devices)
	m := &Matches{querier.Devices(), ctx, company, map[role.Kind]func() ([]model.Item, error){}}
	for _, r := range append(all, problems.Rule{}) {
		for _, kind := range kindsOf(r) {
			if m.items[kind] == nil {
				m.items[kind] = task.Start(func() ([]model.Item, error) { return querier.Listed(ctx, kind), nil })
			}
		}
	}
	return m, nil
}

// Of gives the names of what a rule is about. One with no issue and no item is about devices.
func (m *Matches) Of(rule *problems.Entry) (names []string) {
	if slices.Contains(problems.OfRecords, rule.Issue) {
		set := estate.Collectors
		if rule.Issue == SubnetNearlyFull {
			set = estate.Subnets
		}
		records, _ := m.company.StartList(m.ctx, set)()
		for _, r := range records {
			if name := set.Kind.Label(r); rule.SelectsRecord(name, r.Text("description")) {
				names = append(names, name)
			}
		}
		return names
	}
	for _, kind := range kindsOf(rule.Rule) {
		items, _ := m.items[kind]()
		for i := range items {
			if rule.Selects(&items[i]) {
				names = append(names, items[i].Label())
			}
		}
	}
	return names
}

func kindsOf(r problems.Rule) []role.Kind {
	switch check := rules.Named(r.Issue); {
	case check.Rule != nil:
		return []role.Kind{check.Kind}
	case r.Issue == "" && r.Item != "":
		return role.OfComponents
	}
	return []role.Kind{""}
}
