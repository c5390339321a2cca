package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

const (
	// maxSamples bounds the devices of one module whose components are counted.
	maxSamples = 6
	maxModules = 6
)

// withoutSummary are the modules whose summary is known to fail.
var withoutSummary = []string{"ping", "syslog", "deviceConfigs"}

type moduleCatalog struct{ metrics, itemTypes []record.Record }

// ListMetrics gives the modules, metric names and item types that the tenant has, for one module or all.
func ListMetrics(ctx context.Context, company *estate.Company, only string) (render.Report, error) {
	devices, err := company.OwnedDevices(ctx)
	if err != nil {
		return render.Report{}, err
	}
	byModule := map[string][]estate.Owned{}
	for _, device := range devices {
		for _, module := range metrics.Modules(device.Record) {
			byModule[module] = append(byModule[module], device)
		}
	}
	modules := slices.SortedFunc(maps.Keys(byModule), func(a, b string) int { return cmp.Or(len(byModule[b])-len(byModule[a]), cmp.Compare(a, b)) })
	if only = strings.TrimSpace(only); only != "" {
		at := slices.IndexFunc(modules, func(module string) bool { return strings.EqualFold(module, only) })
		if at < 0 {
			return render.Report{}, fault.Invalid("No device has a module %q. This tenant has: %s.", words.Clip(only, 60), strings.Join(modules, ", "))
		}
		modules = modules[at : at+1]
	}
	now := time.Now().Truncate(time.Second)
	window := metrics.Window{From: now.Add(-time.Hour), To: now}
	var rows []record.Record
	var reads []func() (moduleCatalog, error)
	var hidden []string
	for _, module := range modules {
		rows = append(rows, record.Of(set("moduleType", module), set("devices", len(byModule[module]))))
		switch {
		case slices.Contains(withoutSummary, module):
			hidden = append(hidden, module)
		case len(reads) == maxModules:
			caveat.Add(ctx, caveat.Unread.About(module, "Missing: the metrics of %s. Ask with that moduleType.", module))
		default:
			reads = append(reads, task.Start(func() (moduleCatalog, error) { return readModule(ctx, company, module, byModule[module], window), nil }))
		}
	}
	var all moduleCatalog
	for _, read := range reads {
		one, _ := read()
		all.metrics, all.itemTypes = append(all.metrics, one.metrics...), append(all.itemTypes, one.itemTypes...)
	}
	if hidden != nil {
		caveat.Add(ctx, caveat.Method.About("metric names", "Lumics does not reveal the metric names of %s.", strings.Join(hidden, ", ")))
	}
	caveat.Add(ctx, caveat.Method.About("metric names", "Component metric names cannot be discovered: look them up on a chart in Lumics. itemTypes comes from a sample of devices of each type;").Advising(remedy.SeeAllComponentTypes))
	return render.Report{Summary: "Metrics with samples in the last hour", Sections: []render.Section{{Name: "modules", Rows: rows}, {Name: "metrics", Rows: all.metrics}, {Name: "itemTypes", Rows: all.itemTypes}}}, nil
}

func readModule(ctx context.Context, company *estate.Company, module string, devices []estate.Owned, window metrics.Window) (catalog moduleCatalog) {
	var censuses []func() (map[string]int, error)
	sampled := map[string]bool{}
	for _, device := range devices {
		if kind := device.Text("deviceType"); !sampled[kind] && len(sampled) < maxSamples && !isOff(device.Get("enabled")) {
			sampled[kind] = true
			censuses = append(censuses, part(ctx, "some item types of "+module, func() (map[string]int, error) { return metrics.Census(ctx, device, module, window) }))
		}
	}
	summary, _ := part(ctx, "the metric names of "+module, func() (metrics.Summary, error) { return metrics.Summarize(ctx, company, module, "", window) })()
	itemTypes := map[string]int{}
	for _, property := range summary.Properties() {
		classes := map[string]int{}
		for _, item := range summary.Items {
			if item.Get(property+".avg").Exists() || item.Get(property).Exists() {
				classes[item.Text("class")]++
			}
		}
		for _, class := range slices.Sorted(maps.Keys(classes)) {
			itemType := estate.DeviceItem
			if class != "devices" {
				itemType = cmp.Or(company.ItemTypeOf(ctx, class), class)
			}
			itemTypes[itemType]++
			catalog.metrics = append(catalog.metrics, record.Of(set("moduleType", module), set("property", property), set("itemType", itemType), set("items", classes[class])))
		}
	}
	for _, census := range censuses {
		counts, _ := census()
		maps.Copy(itemTypes, counts)
	}
	for _, itemType := range slices.Sorted(maps.Keys(itemTypes)) {
		catalog.itemTypes = append(catalog.itemTypes, record.Of(set("moduleType", module), set("itemType", itemType)))
	}
	return catalog
}
