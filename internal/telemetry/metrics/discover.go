package metrics

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

const (
	// modelsPerCall bounds one discovery. The next call goes on with the other models.
	modelsPerCall = 16
	// triesPerModel is how many devices are asked while they turn out to be silent.
	triesPerModel = 3
	// askedSingly are each asked for their own names.
	askedSingly = 4
	// namesSince is how far back a silent device's last sample is sought.
	namesSince = 30 * day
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

// Discover gives a module's metric names: those kept from earlier, and those of enough devices to show each type of component.
// A scope of nil is the company. Each device of a small scope is asked itself. It fails only if nothing is known and nothing can be read.
func Discover(call context.Context, company *estate.Company, module string, scope []estate.Owned) (*Vocabulary, error) {
	all, err := company.OwnedDevices(call)
	if err != nil {
		return nil, err
	}
	ctx, stop := task.Share(call, 0.4)
	defer stop()
	all = slices.DeleteFunc(all, func(device estate.Owned) bool { return !estate.Watched(device.Record, module) })
	few := scope != nil && len(scope) <= askedSingly
	if scope == nil {
		scope = all
	}
	byModel, wanted := map[string][]estate.Owned{}, map[string]int{}
	for _, device := range all {
		byModel[modelOf(device.Record, module)] = append(byModel[modelOf(device.Record, module)], device)
	}
	for _, device := range scope {
		if model := modelOf(device.Record, module); byModel[model] != nil {
			wanted[model]++
		}
	}
	v := loadVocabulary(company, module)
	before, knownTypes := v.encoded(), v.ItemTypes()
	censusDue := module == SNMP && !few && company.Now().Sub(v.Counted).Abs() > censusLife
	var failure error
	if few && module == SNMP {
		failure = v.sample(ctx, slices.Collect(slices.Chunk(scope, 1)))
	} else if censusDue {
		if held := census(ctx, company, module, len(all)); held != nil {
			if failure, censusDue = v.sample(ctx, held.cover(all, knownTypes)), false; failure == nil {
				v.count(held, all, company.Now())
			}
		}
	}
	unread := slices.DeleteFunc(slices.Collect(maps.Keys(wanted)), func(model string) bool { return v.Models[model] != nil })
	slices.SortFunc(unread, func(a, b string) int { return cmp.Or(wanted[b]-wanted[a], cmp.Compare(a, b)) })
	var models [][]estate.Owned
	for _, model := range unread[:min(len(unread), modelsPerCall)] {
		models = append(models, byModel[model])
	}
	if failure = cmp.Or(v.sample(ctx, models), failure); failure != nil && len(v.Models) == 0 {
		return nil, failure
	}
	if censusDue {
		held, whole := v.listedHoldings(ctx, company, all)
		if v.sample(ctx, held.cover(all, v.ItemTypes())) == nil && whole {
			v.Counted = company.Now()
		}
	}
	newTypes := slices.DeleteFunc(v.ItemTypes(), func(itemType string) bool { return slices.Contains(knownTypes, itemType) })
	if v.Source != InGroup && Summarizes(module) && len(all) <= mostDevicesForNames {
		v.learnFromSummaries(ctx, company, newTypes)
	}
	// What a deadline cut short must not pass for all that there is.
	if ctx.Err() == nil && !slices.Equal(before, v.encoded()) {
		v.save(company)
	}
	v.estimate(byModel, wanted)
	return v, nil
}

// count takes each model's components from a census.
func (v *Vocabulary) count(held holdings, all []estate.Owned, now time.Time) {
	for _, device := range all {
		if model := modelOf(device.Record, v.Module); len(v.Models[model]) == 0 && held[device.ID()] != nil {
			v.Models[model] = held[device.ID()]
		}
	}
	v.Counted = now
}

// estimate sets how many items the company has, and how many devices in scope are of models that were not read.
func (v *Vocabulary) estimate(byModel map[string][]estate.Owned, wanted map[string]int) {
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
}

// sample learns from one device of each group.
func (v *Vocabulary) sample(ctx context.Context, groups [][]estate.Owned) (failure error) {
	// Until it is known how this tenant gives names, the first goes alone.
	alone := 0
	if v.Source == "" {
		alone = min(1, len(groups))
	}
	for _, batch := range [][][]estate.Owned{groups[:alone], groups[alone:]} {
		for _, result := range gather.Each(ctx, batch, gather.Options{Progress: "Learning metric names from %d of %d devices"}, v.probeAny) {
			if failure = cmp.Or(result.Why(), failure); result.Value.items != nil {
				v.learnFrom(result.Value)
			} else if model := modelOf(result.Item[0].Record, v.Module); result.Covered && len(v.Names) > 0 && v.Models[model] == nil && len(result.Item) <= triesPerModel {
				// All of its devices have long been silent, so it has nothing to judge.
				v.Models[model] = map[string]int{}
			}
		}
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
		end := device.Now().Truncate(time.Second)
		// A device that is silent now may still show its names.
		for _, back := range []time.Duration{time.Hour, namesSince} {
			var reply record.Record
			reply, err = DeviceReply(ctx, device, item, Request{Module: v.Module, Properties: properties, Window: when.Window{From: end.Add(-back), To: end}, LastMetric: new(true)})
			if found.items = readingsIn(reply, device.ID()); found.items != nil || err != nil {
				return
			}
		}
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
	if model := modelOf(found.device.Record, v.Module); len(v.Models[model]) == 0 {
		v.Models[model] = counts
	}
	if v.Own == nil {
		v.Own = holdings{}
	}
	v.Own[found.device.ID()] = counts
}

func sampleOf(value series.Value) string {
	if math.IsNaN(value.Number) {
		return words.Clip(value.Text, 40)
	}
	return strconv.FormatFloat(words.Round(value.Number), 'f', -1, 64)
}
