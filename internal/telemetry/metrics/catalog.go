package metrics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

const maxModules = 6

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

// MetricUse is a metric of one item type.
type MetricUse struct {
	Module   string `json:"moduleType"`
	Property string `json:"property"`
	ItemType string `json:"itemType"`
	// Items is how many have it, where a summary counted them.
	Items  int          `json:"items,omitzero"`
	Sample record.Value `json:"sample"`
	Found  Source       `json:"found"`
	Role   role.Role    `json:"role,omitzero"`
	Unit   role.Unit    `json:"assumedUnit,omitzero"`
}

// ItemTypeUse is an item type that has samples under a module.
type ItemTypeUse struct {
	Module   string `json:"moduleType"`
	ItemType string `json:"itemType"`
}

// CatalogFilter narrows a catalog. Each field may be empty.
type CatalogFilter struct{ Module, ItemType, Device string }

func ReadCatalog(ctx context.Context, company *estate.Company, only CatalogFilter) (all Catalog, _ error) {
	scope := estate.Scope{Devices: []string{only.Device}}
	devices, err := company.DevicesIn(ctx, scope)
	if err != nil {
		return all, err
	}
	users := map[string]int{}
	for _, device := range devices {
		for _, module := range estate.Modules(device.Record) {
			users[module]++
		}
	}
	modules := slices.SortedFunc(maps.Keys(users), func(a, b string) int { return cmp.Or(users[b]-users[a], cmp.Compare(a, b)) })
	if wanted := strings.TrimSpace(only.Module); wanted != "" {
		at := slices.IndexFunc(modules, func(module string) bool { return strings.EqualFold(module, wanted) })
		if at < 0 {
			return all, fault.Invalid("No device has a module %q. This tenant has: %s.", words.Clip(wanted, 60), strings.Join(modules, ", "))
		}
		modules = modules[at : at+1]
	}
	var reads []func() (Catalog, error)
	for _, module := range modules {
		all.Modules = append(all.Modules, ModuleUse{module, users[module]})
		if len(reads) == maxModules {
			caveat.Add(ctx, caveat.Unread.About(module, "Missing: the metrics of %s. Ask with that moduleType.", module))
			continue
		}
		reads = append(reads, task.Start(func() (Catalog, error) { return readModule(ctx, company, module, devices, !scope.Whole()), nil }))
	}
	for _, read := range reads {
		one, _ := read()
		all.Metrics, all.ItemTypes = append(all.Metrics, one.Metrics...), append(all.ItemTypes, one.ItemTypes...)
	}
	caveat.Add(ctx, caveat.Method.About("metric names", "Names and item types come from one device of each model, and from summaries; give deviceId to read another.").Advising(remedy.SeeAllComponentTypes))
	if only == (CatalogFilter{}) {
		all.noteUnusedRoles(ctx, company.MetricRoles())
	}
	return all.of(company.ItemType(ctx, only.ItemType))
}

// noteUnusedRoles names the user's overrides that fit no metric, as a mistyped one does.
func (c Catalog) noteUnusedRoles(ctx context.Context, overrides role.Overrides) {
	var unused []string
	for _, override := range overrides {
		if !slices.ContainsFunc(c.Metrics, func(use MetricUse) bool { return isSpelled(use.Property, override.Name) }) {
			unused = append(unused, override.Name)
		}
	}
	if slices.Sort(unused); unused != nil {
		caveat.Add(ctx, caveat.Method.About("roles", "LUMICS_METRIC_ROLES names what was not found here: %s. Check the spelling.", words.Some(unused, 5)))
	}
}

// of keeps one item type, or with "" all.
func (c Catalog) of(itemType string) (Catalog, error) {
	var known []string
	for _, use := range c.ItemTypes {
		known = append(known, use.ItemType)
	}
	ending := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		return !strings.HasSuffix(name, "_"+strings.TrimSuffix(strings.ToLower(itemType), "s"))
	})
	if len(ending) == 1 && !slices.Contains(known, itemType) {
		itemType = ending[0]
	}
	if itemType != "" && !slices.Contains(known, itemType) {
		return c, fault.New(fault.NotFound, "No item of type %q was found with samples. Those found are: %s.", words.Clip(itemType, 100), strings.Join(words.Nearest(itemType, known, 20), ", "))
	}
	c.Metrics = slices.DeleteFunc(c.Metrics, func(use MetricUse) bool { return itemType != "" && use.ItemType != itemType })
	c.ItemTypes = slices.DeleteFunc(c.ItemTypes, func(use ItemTypeUse) bool { return itemType != "" && use.ItemType != itemType })
	return c, nil
}

func readModule(ctx context.Context, company *estate.Company, module string, devices []estate.Owned, single bool) (catalog Catalog) {
	what := "the metric names of " + module
	awaitSummary := gather.Part(ctx, what, func() (Summary, error) {
		if slices.Contains(withoutSummary, module) {
			return Summary{}, nil
		}
		return Summarize(ctx, company, module, "", lastHours(company.Now(), 1))
	})
	v, err := gather.Part(ctx, what, func() (*Vocabulary, error) { return Discover(ctx, company, module, devices) })()
	if err != nil {
		v = loadVocabulary(company, module)
	}
	if single {
		v = v.narrowedTo(ctx, company, devices[0])
	}
	summary, _ := awaitSummary()
	if single {
		summary.Items = slices.DeleteFunc(summary.Items, func(item Item) bool { return cmp.Or(item.Device, item.ID) != devices[0].ID() })
	}
	counts := v.addSummary(ctx, company, summary)
	v.addCaveats(ctx, company.Now())
	for _, metric := range v.Metrics("") {
		use := MetricUse{module, metric.Property, metric.ItemType, counts[metric.ItemType+metric.Property], record.ValueOf(metric.Sample), metric.Source, metric.Role, metric.MeasuredIn()}
		if number, err := strconv.ParseFloat(metric.Sample, 64); err == nil {
			use.Sample = record.ValueOf(number)
		}
		catalog.Metrics = append(catalog.Metrics, use)
	}
	slices.SortStableFunc(catalog.Metrics, func(a, b MetricUse) int {
		return cmp.Or(min(b.Items, 1)-min(a.Items, 1), cmp.Compare(a.ItemType, b.ItemType), cmp.Compare(a.Property, b.Property))
	})
	for _, itemType := range v.ItemTypes() {
		catalog.ItemTypes = append(catalog.ItemTypes, ItemTypeUse{module, itemType})
	}
	return catalog
}

// narrowedTo gives what one device has, with its own samples.
func (v *Vocabulary) narrowedTo(ctx context.Context, company *estate.Company, device estate.Owned) *Vocabulary {
	items, err := gather.Part(ctx, "the metric names of "+v.Module, func() ([]Reading, error) { return v.LearnDevice(ctx, company, device) })()
	own := &Vocabulary{Module: v.Module, Learned: company.Now(), Source: v.Source, Models: map[string]map[string]int{}, overrides: v.overrides}
	if err == nil && items == nil {
		caveat.Add(ctx, caveat.Unread.About(v.Module, "It has no %s samples in the last 30 days, so those names are unknown.", v.Module))
	}
	own.learnFrom(probed{device, v.Source, items})
	for _, name := range v.Names {
		if found := own.find(name.ItemType, name.Property); found != nil {
			found.Unit = name.Unit
		} else if name.Source == InSummary && slices.Contains(own.ItemTypes(), name.ItemType) {
			own.add(name)
		}
	}
	return own
}

// addSummary learns a summary's names, and counts their items by item type and property together.
func (v *Vocabulary) addSummary(ctx context.Context, company *estate.Company, summary Summary) map[string]int {
	counts, types := map[string]int{}, map[string]string{deviceClass: estate.DeviceItem}
	for _, item := range summary.Items {
		if types[item.Class] == "" {
			types[item.Class] = cmp.Or(company.ItemTypeOf(ctx, item.Class), item.Class)
		}
		for _, value := range item.Values {
			if property, figure := series.SplitFigure(value.Column); figure == "avg" || figure == "" {
				if counts[types[item.Class]+property]++; counts[types[item.Class]+property] == 1 {
					v.add(Name{ItemType: types[item.Class], Property: property, Sample: sampleOf(value), Source: InSummary})
				}
			}
		}
	}
	return counts
}

func (v *Vocabulary) addCaveats(ctx context.Context, now time.Time) {
	if v.Source == InDictionary {
		caveat.Add(ctx, caveat.Method.About("metric names", "This tenant does not list a group's names, so there may be more than the dictionary and summaries found."))
	}
	if now.Sub(v.Learned) > time.Hour {
		caveat.Add(ctx, caveat.Method.About("metric names", "Some names and samples were learned on %s.", v.Learned.UTC().Format(time.DateOnly)))
	}
	if v.Unsampled > 0 {
		caveat.Add(ctx, caveat.Unread.About(v.Module, "Missing: the %s names of %s, whose models were silent or not yet read. Asking again reads more.", v.Module, words.Count(v.Unsampled, "device")))
	}
}
