// Package capacity looks at the whole estate over time: what is heading for a threshold, and what moved between two periods.
package capacity

import (
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	memory  = "memory"
	cpu     = "cpu"
	volumes = "volumes"
	links   = "links"
)

// subjectWords are what people call the four usual subjects.
var subjectWords = map[string]string{
	memory: memory, "mem": memory, "ram": memory, cpu: cpu, "cpus": cpu, "processor": cpu,
	volumes: volumes, "volume": volumes, "disk": volumes, "disks": volumes, "storage": volumes,
	links: links, "link": links, "interface": links, "interfaces": links, "traffic": links, "bandwidth": links, "utilisation": links, "utilization": links,
}

// Subject is what a question is about.
type Subject struct {
	Devices []estate.Owned
	// Property is metric names or the words memory, cpu, volumes and links, with commas between. Empty means those four.
	Property string
	ItemType string
	Window   when.Window
}

// source is the metrics that one sweep reads: some of one item type.
type source struct {
	// family is volumes or links where the metrics are read as such, and otherwise empty.
	family     string
	vocabulary *metrics.Vocabulary
	module     string
	itemType   string
	metrics    []metrics.Metric
}

func (s source) ofDevices() bool { return s.itemType == estate.DeviceItem }

func (s source) String() string {
	if s.family != "" {
		return s.family
	}
	var names []string
	for _, metric := range s.metrics {
		names = append(names, labelOf(metric))
	}
	return strings.Join(names, " and ")
}

func labelOf(metric metrics.Metric) string {
	switch metric.Property {
	case metrics.CPU:
		return cpu
	case metrics.Memory:
		return memory
	}
	return metric.Property
}

// inPercent reports whether a metric that is neither a volume's nor a link's is a percentage.
func inPercent(metric metrics.Metric) bool {
	return labelOf(metric) != metric.Property || metric.MeasuredIn() == role.Percent || metric.MeasuredIn() == role.Fraction
}

// chooser turns a Subject's words into sources.
type chooser struct {
	company  *estate.Company
	scope    *parts.Scope
	itemType string
	sources  []source
}

func (s Subject) sources(ctx context.Context, company *estate.Company, scope *parts.Scope) ([]source, error) {
	c := chooser{company: company, scope: scope, itemType: company.ItemType(ctx, s.ItemType)}
	asked := metrics.PropertyNames(strings.Split(s.Property, ","))
	usual := asked == nil
	if usual {
		asked = []string{memory, cpu, volumes, links}
	}
	for _, given := range asked {
		var err error
		switch word := subjectWords[strings.ToLower(given)]; word {
		case volumes, links:
			c.addFamily(ctx, word, usual)
		case "":
			err = c.addNamed(ctx, given)
		default:
			err = c.addLoad(ctx, map[string]string{memory: metrics.Memory, cpu: metrics.CPU}[word], usual)
		}
		if err != nil {
			return nil, err
		}
	}
	if c.sources == nil && c.itemType != "" {
		return nil, fault.Invalid("The itemType %q has no metric for %s. Leave it out, or give one of its metrics as property;", words.Clip(c.itemType, 100), strings.Join(asked, ", ")).Advising(remedy.FindMetric, "")
	}
	return c.sources, nil
}

func (c *chooser) add(v *metrics.Vocabulary, module, family string, metric metrics.Metric) {
	at := slices.IndexFunc(c.sources, func(s source) bool { return s.module == module && s.itemType == metric.ItemType && s.family == family })
	if at < 0 {
		at, c.sources = len(c.sources), append(c.sources, source{family: family, vocabulary: v, module: module, itemType: metric.ItemType})
	}
	if s := &c.sources[at]; !slices.ContainsFunc(s.metrics, func(m metrics.Metric) bool { return m.Property == metric.Property }) {
		s.metrics = append(s.metrics, metric)
	}
}

// addLoad adds CPU or memory, whose names on a device need no discovery.
func (c *chooser) addLoad(ctx context.Context, property string, usual bool) error {
	if c.itemType == "" || c.itemType == estate.DeviceItem {
		c.add(nil, metrics.SNMP, "", metrics.Metric{Name: metrics.Name{ItemType: estate.DeviceItem, Property: property}})
		return nil
	}
	if err := c.addNamed(ctx, property); !usual || !fault.Is(err, fault.InvalidInput) {
		return err
	}
	return nil
}

var familyRoles = map[string][]role.Role{volumes: {role.Used}, links: {role.TrafficIn, role.TrafficOut}}

// manyDevices may have more components of a type than can be listed.
const manyDevices = 3000

// discover reads a large company's other models too, since only they show that its components are too many to list.
func (c *chooser) discover(ctx context.Context) (*metrics.Vocabulary, error) {
	if all, err := c.company.OwnedDevices(ctx); err == nil && len(all) > max(manyDevices, len(c.scope.Devices)) {
		if _, err := metrics.Discover(ctx, c.company, metrics.SNMP, nil); err != nil {
			return nil, err
		}
	}
	return metrics.Discover(ctx, c.company, metrics.SNMP, c.scope.Watched(metrics.SNMP))
}

func (c *chooser) addFamily(ctx context.Context, family string, usual bool) {
	if c.itemType == estate.DeviceItem {
		return
	}
	v, err := c.discover(ctx)
	if err != nil {
		caveat.Add(ctx, caveat.Unjudged.About(family, "Not judged: %s, since the metric names could not be read (%s).", family, fault.From(err).Code))
		return
	}
	if v.Unsampled > 0 {
		caveat.Add(ctx, caveat.Unjudged.About(metrics.SNMP, "Not judged: any type of component that only %s have, whose models were silent or not yet read. Asking again reads more.", words.Count(v.Unsampled, "device")))
	}
	types := v.TypesWith(familyRoles[family]...)
	for _, itemType := range types {
		if c.itemType == "" || c.itemType == itemType {
			for _, metric := range parts.KindOf(v, itemType).Wanted(familyRoles[family]...).Metrics {
				c.add(v, metrics.SNMP, family, metric)
			}
		}
	}
	if len(types) > 0 || c.itemType != "" {
		return
	}
	code := caveat.Unjudged
	if usual && family == volumes && !slices.ContainsFunc(v.ItemTypes(), role.IsVolume) {
		// Devices that have no volumes are no shortfall.
		code = caveat.Method
	}
	caveat.Add(ctx, code.About(family, "Not judged: %s, since no metric for them was found.", family).Advising(remedy.NameMetrics))
}

// addNamed takes a name that devices and components share as the devices'.
func (c *chooser) addNamed(ctx context.Context, given string) error {
	others := slices.DeleteFunc(c.scope.Modules(), func(module string) bool { return module == metrics.SNMP })
	v, found, err := metrics.FindMetric(ctx, c.company, append([]string{metrics.SNMP}, others...), c.itemType, given)
	if err != nil {
		return err
	}
	if name := found[0].Property; metrics.IsStatus(name) || strings.HasPrefix(name, "OctetString.") {
		return fault.Invalid("%s is not a number. Give a metric that is, or memory, cpu, volumes or links.", name)
	}
	if at := slices.IndexFunc(found, func(m metrics.Metric) bool { return m.ItemType == estate.DeviceItem }); at >= 0 {
		found = found[at : at+1]
	}
	if c.itemType == "" && labelOf(found[0]) != found[0].Property {
		return c.addLoad(ctx, found[0].Property, false)
	}
	for _, metric := range found {
		family := ""
		for name, roles := range familyRoles {
			if slices.Contains(roles, metric.Role) && metric.ItemType != estate.DeviceItem && v.Roles(metric.ItemType)[metric.Role].Property == metric.Property {
				family = name
			}
		}
		c.add(v, v.Module, family, metric)
	}
	return nil
}
