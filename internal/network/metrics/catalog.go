package metrics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// maxSamples bounds the devices of one module whose components are counted.
	maxSamples = 6
	maxModules = 6
)

// Catalog is the modules, metric names and item types that a tenant has.
type Catalog struct {
	Modules   []ModuleUse
	Metrics   []MetricUse
	ItemTypes []ItemTypeUse
}

// ModuleUse is a module, and how many devices have it.
type ModuleUse struct {
	Module  string `json:"moduleType"`
	Devices int    `json:"devices"`
}

// MetricUse is a metric, and how many items of one type have it.
type MetricUse struct {
	Module   string `json:"moduleType"`
	Property string `json:"property"`
	ItemType string `json:"itemType"`
	Items    int    `json:"items"`
}

// ItemTypeUse is an item type that has samples under a module.
type ItemTypeUse struct {
	Module   string `json:"moduleType"`
	ItemType string `json:"itemType"`
}

// ReadCatalog reads the catalog of the last hour, for one module or all.
func ReadCatalog(ctx context.Context, company *estate.Company, only string) (Catalog, error) {
	devices, err := company.OwnedDevices(ctx)
	if err != nil {
		return Catalog{}, err
	}
	byModule := map[string][]estate.Owned{}
	for _, device := range devices {
		for _, module := range Modules(device.Record) {
			byModule[module] = append(byModule[module], device)
		}
	}
	modules := slices.SortedFunc(maps.Keys(byModule), func(a, b string) int { return cmp.Or(len(byModule[b])-len(byModule[a]), cmp.Compare(a, b)) })
	only = strings.TrimSpace(only)
	if only != "" {
		at := slices.IndexFunc(modules, func(module string) bool { return strings.EqualFold(module, only) })
		if at < 0 {
			return Catalog{}, fault.Invalid("No device has a module %q. This tenant has: %s.", words.Clip(only, 60), strings.Join(modules, ", "))
		}
		modules = modules[at : at+1]
	}
	now := time.Now().Truncate(time.Second)
	window := Window{From: now.Add(-time.Hour), To: now}
	var all Catalog
	var reads []func() (Catalog, error)
	var hidden []string
	for _, module := range modules {
		all.Modules = append(all.Modules, ModuleUse{module, len(byModule[module])})
		switch {
		case slices.Contains(withoutSummary, module):
			hidden = append(hidden, module)
		case len(reads) == maxModules:
			caveat.Add(ctx, caveat.Unread.About(module, "Missing: the metrics of %s. Ask with that moduleType.", module))
		default:
			reads = append(reads, task.Start(func() (Catalog, error) { return readModule(ctx, company, module, byModule[module], window), nil }))
		}
	}
	for _, read := range reads {
		one, _ := read()
		all.Metrics = append(all.Metrics, one.Metrics...)
		all.ItemTypes = append(all.ItemTypes, one.ItemTypes...)
	}
	if hidden != nil {
		caveat.Add(ctx, caveat.Method.About("metric names", "Lumics does not reveal the metric names of %s.", strings.Join(hidden, ", ")))
	}
	caveat.Add(ctx, caveat.Method.About("metric names", "Component metric names cannot be discovered: look them up on a chart in Lumics. itemTypes comes from a sample of devices of each type;").Advising(remedy.SeeAllComponentTypes))
	return all, nil
}

func readModule(ctx context.Context, company *estate.Company, module string, devices []estate.Owned, window Window) (catalog Catalog) {
	var censuses []func() (map[string]int, error)
	sampled := map[string]bool{}
	for _, device := range devices {
		if kind := device.Text("deviceType"); !sampled[kind] && len(sampled) < maxSamples && !estate.Disabled(device.Record) {
			sampled[kind] = true
			censuses = append(censuses, gather.Part(ctx, "some item types of "+module, func() (map[string]int, error) { return Census(ctx, device, module, window) }))
		}
	}
	summary, _ := gather.Part(ctx, "the metric names of "+module, func() (Summary, error) { return Summarize(ctx, company, module, "", window) })()
	itemTypes := map[string]int{}
	for _, property := range summary.Properties() {
		classes := map[string]int{}
		for _, item := range summary.Items {
			if slices.ContainsFunc(item.Values, func(v series.Value) bool { return v.Column == property || v.Column == property+".avg" }) {
				classes[item.Class]++
			}
		}
		for _, class := range slices.Sorted(maps.Keys(classes)) {
			itemType := estate.DeviceItem
			if class != "devices" {
				itemType = cmp.Or(company.ItemTypeOf(ctx, class), class)
			}
			itemTypes[itemType]++
			catalog.Metrics = append(catalog.Metrics, MetricUse{module, property, itemType, classes[class]})
		}
	}
	for _, census := range censuses {
		counts, _ := census()
		maps.Copy(itemTypes, counts)
	}
	for _, itemType := range slices.Sorted(maps.Keys(itemTypes)) {
		catalog.ItemTypes = append(catalog.ItemTypes, ItemTypeUse{module, itemType})
	}
	return catalog
}
