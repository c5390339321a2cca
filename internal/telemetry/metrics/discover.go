package metrics

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// modelsPerCall bounds one discovery. The next call goes on with the other models.
	modelsPerCall = 16
	// triesPerModel is how many devices are asked while they turn out to be silent.
	triesPerModel = 3
	// usualLinks is assumed of a model that was not read.
	usualLinks = 25
)

// modelOf stands for the devices that can be expected to have the same types of component.
func modelOf(device record.Record, module string) string {
	if module != SNMP {
		return "any"
	}
	return cmp.Or(device.Text("modules.snmp.sysObjectID"), device.Text("model")) + " " + strings.ToLower(device.Text("deviceType"))
}

// probed is one device's latest sample of each item.
type probed struct {
	device estate.Owned
	source Source
	items  []Reading
}

// Discover gives a module's metric names: those kept from earlier, and those of one device of each model that is new.
// The models of the devices given come first. It fails only if nothing is known and nothing can be read.
func Discover(ctx context.Context, company *estate.Company, module string, first []estate.Owned) (*Vocabulary, error) {
	all, err := company.OwnedDevices(ctx)
	if err != nil {
		return nil, err
	}
	byModel, wanted := map[string][]estate.Owned{}, map[string]int{}
	for _, device := range all {
		if estate.Watched(device.Record, module) {
			byModel[modelOf(device.Record, module)] = append(byModel[modelOf(device.Record, module)], device)
		}
	}
	if first == nil {
		first = all
	}
	for _, device := range first {
		if estate.Watched(device.Record, module) {
			wanted[modelOf(device.Record, module)]++
		}
	}
	v := loadVocabulary(company, module)
	unread := slices.DeleteFunc(slices.Collect(maps.Keys(wanted)), func(model string) bool { return v.Models[model] != nil })
	slices.SortFunc(unread, func(a, b string) int { return cmp.Or(wanted[b]-wanted[a], cmp.Compare(a, b)) })
	if len(unread) > 0 {
		if err := v.sample(ctx, company, unread[:min(len(unread), modelsPerCall)], byModel, len(all)); err != nil && len(v.Models) == 0 {
			return nil, err
		}
	}
	v.Items = map[string]int{}
	linkTypes := v.TypesWith(role.TrafficIn)
	for model, devices := range byModel {
		if v.Models[model] == nil {
			v.Unsampled += wanted[model]
			for _, itemType := range linkTypes {
				v.Items[itemType] += usualLinks * len(devices)
			}
		}
		for itemType, count := range v.Models[model] {
			v.Items[itemType] += count * len(devices)
		}
	}
	return v, nil
}

func (v *Vocabulary) sample(call context.Context, company *estate.Company, models []string, byModel map[string][]estate.Owned, devices int) (failure error) {
	ctx, stop := task.Share(call, 0.4)
	defer stop()
	knownTypes, before := v.ItemTypes(), len(v.Models)
	var read []probed
	// The first model goes alone, since it shows how the rest should be asked.
	for _, batch := range [][]string{models[:1], models[1:]} {
		report := gather.Each(ctx, batch, gather.Options{Progress: "Learning metric names from %d of %d devices"}, func(ctx context.Context, model string) (probed, error) {
			return v.probeAny(ctx, byModel[model])
		})
		for _, result := range report {
			if failure = cmp.Or(result.Why(), failure); result.Value.items != nil {
				v.learnFrom(result.Value)
				read = append(read, result.Value)
			}
		}
	}
	newTypes := slices.DeleteFunc(v.ItemTypes(), func(itemType string) bool { return slices.Contains(knownTypes, itemType) })
	if v.Source != InGroup && !slices.Contains(withoutSummary, v.Module) && devices <= mostDevicesForNames {
		v.learnFromSummaries(ctx, company, newTypes)
	}
	v.findCounters(ctx, newTypes, read)
	// What a deadline cut short must not pass for all that there is.
	if len(v.Models) > before && ctx.Err() == nil {
		v.save(company)
	}
	return failure
}

func (v *Vocabulary) probeAny(ctx context.Context, devices []estate.Owned) (found probed, err error) {
	tries := min(len(devices), triesPerModel)
	for i := range tries {
		if found, err = v.probe(ctx, devices[i*len(devices)/tries]); found.items != nil || ctx.Err() != nil {
			break
		}
	}
	return found, err
}

// probe asks for the bare groups, which may give every name, and failing that for the dictionary.
func (v *Vocabulary) probe(ctx context.Context, device estate.Owned) (found probed, err error) {
	found.device = device
	item := ""
	if v.Module == Ping {
		item = device.ID()
	}
	ask := func(source Source, properties []string) {
		found.source = source
		found.items, err = lastReadings(ctx, device, v.Module, item, properties, device.Now())
	}
	if v.Source != InDictionary {
		groups := slices.Clone(role.Groups)
		for _, name := range v.Asked {
			if group, _, grouped := strings.Cut(name, "."); grouped && !slices.Contains(groups, group) {
				groups = append(groups, group)
			}
		}
		ask(InGroup, groups)
		if hasNumbers(found.items) || err == nil && found.items == nil || err != nil && !isRefusal(err) {
			return found, err
		}
	}
	ask(InDictionary, role.Dictionary(v.Module, v.overrides))
	return found, err
}

func hasNumbers(items []Reading) bool {
	return slices.ContainsFunc(items, func(item Reading) bool {
		return slices.ContainsFunc(item.Values, func(value series.Value) bool { return !IsStatus(value.Column) })
	})
}

// LearnDevice adds the names that one device has, and returns its items.
func (v *Vocabulary) LearnDevice(ctx context.Context, company *estate.Company, device estate.Owned) ([]Reading, error) {
	found, err := v.probe(ctx, device)
	if found.items != nil {
		v.learnFrom(found)
		v.save(company)
	}
	return found.items, err
}

func (v *Vocabulary) learnFrom(found probed) {
	if hasNumbers(found.items) {
		v.Source = cmp.Or(v.Source, found.source)
	}
	counts := map[string]int{}
	for _, item := range found.items {
		counts[item.Type]++
		for _, value := range item.Values {
			name := Name{ItemType: item.Type, Property: value.Column, Sample: sampleOf(value), Source: found.source}
			if IsStatus(value.Column) {
				var isWord bool
				if name.Property, isWord = strings.CutSuffix(value.Column, ".status"); !isWord {
					continue
				}
				name.Source = InGroup
			} else if _, short, _ := strings.Cut(value.Column, "."); item.Status("status."+short).OK() && !math.IsNaN(value.Number) {
				name.Normal = &value.Number
			}
			v.add(name)
		}
	}
	v.Models[modelOf(found.device.Record, v.Module)] = counts
}

func sampleOf(value series.Value) string {
	if math.IsNaN(value.Number) {
		return words.Clip(value.Text, 40)
	}
	return strconv.FormatFloat(words.Round(value.Number), 'f', -1, 64)
}
