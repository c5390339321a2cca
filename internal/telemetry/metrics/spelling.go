package metrics

import (
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// everydayNames are what people call some metrics.
var everydayNames = map[string]string{"memory": "mem", "ram": "mem", "latency": "rtt", "loss": "packetLoss", "uptime": "sysUpTime"}

// isSpelled reports whether given is a name, with or without its group, in any case.
func isSpelled(name, given string) bool {
	_, short, _ := strings.Cut(name, ".")
	return strings.EqualFold(name, given) || strings.EqualFold(short, given)
}

// respelled gives the one real name that a name stands for, without its group or in another case, or else the name itself.
// A number wins over the status of the same name.
func respelled(given string, real []string) string {
	fits := slices.DeleteFunc(slices.Clone(real), func(name string) bool { return !isSpelled(name, given) })
	if meant := everydayNames[strings.ToLower(given)]; len(fits) == 0 && meant != "" {
		if name := respelled(meant, real); name != meant {
			return name
		}
	}
	if len(fits) == 2 {
		fits = slices.DeleteFunc(fits, IsStatus)
	}
	if len(fits) != 1 || slices.Contains(real, given) {
		return given
	}
	return fits[0]
}

// FindMetric gives the metric that a name stands for, once for each item type that has it, in the first module that does.
func FindMetric(ctx context.Context, company *estate.Company, modules []string, itemType, given string) (*Vocabulary, []Metric, error) {
	var real []string
	for _, module := range modules {
		v, err := Discover(ctx, company, module, nil)
		if err != nil {
			return nil, nil, err
		}
		names := realNames(ctx, company, module, itemType)
		name := respelled(given, names)
		if real = append(real, names...); !slices.Contains(names, name) {
			continue
		}
		found := slices.DeleteFunc(v.Metrics(itemType), func(m Metric) bool { return m.Property != name })
		if len(found) == 0 {
			// Only the devices' summary showed it.
			found = []Metric{{Name: Name{ItemType: estate.DeviceItem, Property: name}}}
		}
		return v, found, nil
	}
	return nil, nil, fault.Invalid("No metric %q was found. The nearest are %s;", words.Clip(given, 100), strings.Join(words.Nearest(given, real, 5), ", ")).Advising(remedy.FindMetric, "")
}

// realNames are a module's metric names, as far as they can be found in a part of the call's time.
func realNames(call context.Context, company *estate.Company, module, itemType string) (names []string) {
	ctx, stop := task.Share(call, 0.6)
	defer stop()
	ctx, _ = caveat.Collect(ctx)
	if v, err := Discover(ctx, company, module, nil); err == nil {
		for _, metric := range v.Metrics(itemType) {
			names = append(names, metric.Property)
		}
	}
	if module == SNMP && (itemType == "" || itemType == estate.DeviceItem) {
		summary, _ := Summarize(ctx, company, module, "", lastHours(company.Now(), 1))
		names = append(names, summary.Properties()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LacksMetrics reports whether the items were polled, but have none of the metrics asked for.
func (s Series) LacksMetrics() bool { return s.rows > 0 && len(s.Columns) == 0 }

// withRealNames reads a series, respelling the names that would give nothing or did, and offers the nearest for those that still do.
func withRealNames(call context.Context, company *estate.Company, request Request, read func(context.Context, Request) (Series, error)) (Series, error) {
	var real []string
	looked := false
	respell := func(doubtful func(string) bool) (changed bool) {
		if !slices.ContainsFunc(request.Properties, doubtful) {
			return false
		}
		if !looked {
			real, looked = realNames(call, company, request.Module, request.ItemType), true
		}
		request.Properties = slices.Clone(request.Properties)
		for i, given := range request.Properties {
			if name := respelled(given, real); doubtful(given) && name != given {
				request.Properties[i], changed = name, true
				caveat.Add(call, caveat.Method.About(given, "%s was read as %s.", words.Clip(given, 100), name))
			}
		}
		request.Properties = PropertyNames(request.Properties)
		return changed
	}
	respell(func(name string) bool { return !strings.Contains(name, ".") && !slices.Contains(role.Groups, name) })
	ctx, said := caveat.Collect(call)
	result, err := read(ctx, request)
	empty := func(name string) bool { return err == nil && result.rows > 0 && len(under(result.Columns, name)) == 0 }
	if respell(empty) {
		ctx, said = caveat.Collect(call)
		result, err = read(ctx, request)
	}
	for _, c := range said() {
		caveat.Add(call, c)
	}
	result.Properties = request.Properties
	if wrong := slices.DeleteFunc(slices.Clone(request.Properties), func(name string) bool { return !empty(name) }); len(wrong) > 0 {
		hint := "No names of this module were found: look them up on a chart in Lumics."
		if slices.Contains(real, wrong[0]) {
			hint = "Other items of this tenant have it."
		} else if real != nil {
			hint = "This tenant's nearest are " + strings.Join(words.Nearest(wrong[0], real, 5), ", ") + "."
		}
		caveat.Add(call, caveat.Unread.About(wrong[0], "No row has a value for %s, which is how Lumics answers a wrong metric name, or one that these items lack. %s", words.Some(wrong, 5), hint))
	}
	return result, err
}

// Means reports whether what someone wrote stands for a metric's name.
func Means(given, name string) bool { return respelled(given, []string{name}) == name }
