package change

import (
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

// plan reads an intent's targets and works out each one's fields before and after.
func plan(ctx context.Context, company *estate.Company, intent Intent) (Plan, error) {
	if intent.Op == Revoke {
		return Plan{Steps: []Step{{Op: Revoke}}}, nil
	}
	if intent.Op == Update && len(intent.Fields.Fields()) == 0 {
		return Plan{}, fault.Invalid("No field to change was given. Add at least one.")
	}
	targets, err := readTargets(ctx, company, intent)
	if err != nil {
		return Plan{}, err
	}
	var p Plan
	var fields record.Record
	if intent.Op == Create || intent.Op == Update {
		if fields, err = checkFields(ctx, company, intent.Set, intent.Fields, targets[0]); err != nil {
			return Plan{}, err
		}
	}
	for _, current := range targets {
		step := Step{Op: intent.Op, Set: intent.Set, ID: current.ID(), Name: intent.Set.Kind.Label(current), current: current}
		switch intent.Op {
		case Create:
			step.Name, step.After = intent.Set.Kind.Label(fields), fields
		case Update:
			step.Before, step.After = difference(current, fields)
		case Discovery:
			field, err := discoveryField(current, intent.Fields.Text("module"))
			if err != nil {
				return Plan{}, err
			}
			step.Before, step.After = difference(current, record.Of(record.Field{Name: field, Value: intent.Fields.Get("date")}))
		default:
			step.Before = current
		}
		p.Steps = append(p.Steps, step)
	}
	if intent.Batch {
		p.batch = fields
	}
	return p, nil
}

// readTargets gives a create one target, which is the zero record.
func readTargets(ctx context.Context, company *estate.Company, intent Intent) ([]record.Record, error) {
	switch {
	case intent.Op == Create:
		return make([]record.Record, 1), nil
	case intent.Batch:
		return company.FindAll(ctx, intent.Set, intent.Targets)
	}
	target, err := company.Get(ctx, intent.Set, intent.Targets[0])
	return []record.Record{target}, err
}

func discoveryField(device record.Record, module string) (string, error) {
	keys := metrics.Modules(device)
	at := slices.IndexFunc(keys, func(key string) bool {
		return strings.EqualFold(key, module) || strings.EqualFold(device.Text("modules."+key+".module"), module)
	})
	if at < 0 {
		return "", fault.Invalid("%s has no module %q. Its modules are: %s.", estate.Device.Label(device), fault.Clip(module, 60), strings.Join(keys, ", "))
	}
	return "modules." + keys[at] + ".lastDiscovery", nil
}

// idle reports whether the step would change nothing.
func (s Step) idle() bool {
	return (s.Op == Update || s.Op == Discovery) && len(s.After.Fields()) == 0
}
