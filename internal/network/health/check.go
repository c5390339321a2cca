package health

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// closerLooks is how many devices are read again to settle what an estate-wide route leaves open.
const closerLooks = 12

// Check asks which components and devices are in trouble.
type Check struct {
	Areas   []Area
	Devices []estate.Owned
	Window  when.Window
	// MostDevices bounds the devices read one by one where no estate-wide route works. Zero leaves it to the deadline.
	MostDevices int
	// Brief leaves out how each area was read.
	Brief bool
}

// Verdict has a condition for every item that was judged, the worst first.
type Verdict struct {
	Conditions []Condition
	// Judged are the areas of which something could be read.
	Judged []Area
}

// Troubled returns the conditions that need attention.
func (v Verdict) Troubled() []Condition {
	if at := slices.IndexFunc(v.Conditions, func(c Condition) bool { return c.Issue == OK }); at >= 0 {
		return v.Conditions[:at]
	}
	return v.Conditions
}

// checker is one run of a Check.
type checker struct {
	Check
	company *estate.Company
	scope   *parts.Scope

	mu sync.Mutex
	Verdict
	methods map[Area][]string
}

// judge is one area's work on one item type, once its grid is read.
type judge struct {
	area   Area
	wanted metrics.Wanted
	// run is given no grid if wanted has no metrics.
	run func(ctx context.Context, sweep metrics.Sweep, grid *metrics.Grid) (found []Condition, how string)
}

// Run judges what it can, and says what it cannot.
func (c Check) Run(ctx context.Context, company *estate.Company) Verdict {
	k := &checker{Check: c, company: company, scope: parts.NewScope(company, c.Devices), methods: map[Area][]string{}}
	modules := k.scope.Modules()
	if !slices.Contains(c.Areas, Hardware) {
		modules = slices.DeleteFunc(modules, func(module string) bool { return module != metrics.SNMP && module != metrics.Ping })
	}
	task.Each(len(modules), len(modules), func(i int) { k.checkModule(ctx, modules[i]) })
	for _, area := range c.Areas {
		if module := area.module(); !slices.Contains(modules, module) {
			caveat.Add(ctx, caveat.Unjudged.About(string(area), "Not judged: %s, since no device in scope is polled by %s.", area, module))
		}
	}
	if !c.Brief {
		k.noteCoverage(ctx)
	}
	slices.SortFunc(k.Conditions, worstFirst)
	return k.Verdict
}

func (k *checker) checkModule(ctx context.Context, module string) {
	areas := slices.DeleteFunc(slices.Clone(k.Areas), func(area Area) bool { return area.module() != module && (area != Hardware || module == metrics.Ping) })
	if len(areas) == 0 {
		return
	}
	devices := k.scope.Watched(module)
	v, err := metrics.Discover(ctx, k.company, module, devices)
	if err != nil {
		caveat.Add(ctx, caveat.Unjudged.About(module, "Not judged: %s, since the %s metric names could not be read (%s).", listOf(areas), module, fault.From(err).Code))
		return
	}
	if v.Unsampled > 0 && module == metrics.SNMP {
		caveat.Add(ctx, caveat.Unjudged.About(module, "Not judged: any type of component that only %s have, whose models were silent or not yet read. Asking again reads more.", words.Count(v.Unsampled, "device")))
	}
	var judges []judge
	for _, area := range areas {
		found := map[Area]func(context.Context, *metrics.Vocabulary) []judge{Interfaces: k.interfaces, Reachability: k.reachability, Storage: k.storage, Hardware: k.hardware}[area](ctx, v)
		if judges = append(judges, found...); found == nil && area.module() == module {
			k.explainAbsence(ctx, area, v)
		}
	}
	sweep := metrics.Sweep{Module: module, Windows: []when.Window{k.Window}, Devices: devices, MostDevices: k.MostDevices}
	grids := k.read(ctx, sweep, judges)
	task.Each(len(judges), len(judges), func(i int) {
		j := judges[i]
		grid := grids[j.wanted.ItemType]
		if j.wanted.Metrics == nil {
			grid = nil
		} else if grid.Err != nil {
			caveat.Add(ctx, caveat.Unjudged.About(string(j.area), "Not judged: %s, since no route gave their metrics (%s).", j.area, fault.From(grid.Err).Code))
			return
		}
		found, how := j.run(ctx, sweep, grid)
		k.report(ctx, j, len(devices), grid, found, how)
	})
}

// read sweeps once for all the judges, so that a device which must be read by itself is read once.
func (k *checker) read(call context.Context, sweep metrics.Sweep, judges []judge) map[string]*metrics.Grid {
	for _, j := range judges {
		if at := slices.IndexFunc(sweep.Wanted, func(w metrics.Wanted) bool { return w.ItemType == j.wanted.ItemType }); at >= 0 {
			sweep.Wanted[at].Metrics = slices.Concat(sweep.Wanted[at].Metrics, j.wanted.Metrics)
		} else if j.wanted.Metrics != nil {
			sweep.Wanted = append(sweep.Wanted, j.wanted)
		}
	}
	// The rest of the time is for closer looks.
	ctx, stop := task.Share(call, 0.85)
	defer stop()
	grids := map[string]*metrics.Grid{}
	for i, grid := range sweep.Read(ctx, k.company) {
		grids[sweep.Wanted[i].ItemType] = grid
	}
	return grids
}

// explainAbsence reports an area that has no metric. In a brief check, devices that seem to have no such components are no shortfall.
func (k *checker) explainAbsence(ctx context.Context, area Area, v *metrics.Vocabulary) {
	code := caveat.Unjudged
	if k.Brief && (area == Hardware || area == Storage && !slices.ContainsFunc(v.ItemTypes(), role.IsVolume)) {
		code = caveat.Method
	}
	if code == caveat.Unjudged || len(k.Devices) > 1 {
		caveat.Add(ctx, code.About(string(area), "Not judged: %s, since no metric for it was found.", area).Advising(remedy.NameMetrics))
	}
}

func (k *checker) report(ctx context.Context, j judge, devices int, grid *metrics.Grid, found []Condition, how string) {
	for i := range found {
		found[i].Area = j.area
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.Conditions = append(k.Conditions, found...)
	if !slices.Contains(k.Judged, j.area) && (found != nil || grid != nil) {
		k.Judged = append(k.Judged, j.area)
	}
	if grid == nil {
		return
	}
	if grid.Covered != nil && len(grid.Covered) < devices {
		caveat.Add(ctx, caveat.Unread.About(string(j.area), "%s covers only %d of %s, routers, firewalls and switches first, since each had to be read by itself.", j.area, len(grid.Covered), words.Count(devices, "device")).Advising(remedy.NarrowScope))
	} else if found == nil && j.area == Interfaces && len(k.Devices) > 1 {
		caveat.Add(ctx, caveat.Unjudged.About(string(j.area), "Not judged: %s, since none in scope has samples in this window.", j.area))
	}
	metrics.NoteServed(ctx, k.Window, grid.Slices[0].Served, k.company.Now())
	if found != nil {
		k.methods[j.area] = append(k.methods[j.area], strings.TrimSpace(fmt.Sprintf("By %s. %s", grid.Route, how)))
	}
}

// noteCoverage says how much each area's answer rests on, and how it was read.
func (k *checker) noteCoverage(ctx context.Context) {
	for _, area := range k.Areas {
		items, devices := 0, map[string]bool{}
		for _, c := range k.Conditions {
			if c.Area == area {
				items, devices[c.deviceID] = items+1, true
			}
		}
		if slices.Contains(k.Judged, area) {
			slices.Sort(k.methods[area])
			caveat.Add(ctx, caveat.Method.About(string(area), "%s: %d judged, on %d of %s. %s", area, items, len(devices), words.Count(len(k.Devices), "device"), strings.Join(slices.Compact(k.methods[area]), " ")))
		}
	}
	if resting := k.scope.Resting(); resting > 0 {
		caveat.Add(ctx, caveat.Method.About("scope", "Left out: %s disabled or in maintenance.", words.Count(resting, "device")))
	}
}

// suspects gives the devices of the first conditions that are in doubt, each once.
func (k *checker) suspects(found []Condition, most int, inDoubt func(Condition) bool) (devices []estate.Owned) {
	var doubted []*Condition
	for i := range found {
		if inDoubt(found[i]) {
			doubted = append(doubted, &found[i])
		}
	}
	slices.SortFunc(doubted, func(a, b *Condition) int { return worstFirst(*a, *b) })
	seen := map[string]bool{}
	for _, condition := range doubted {
		if device, known := k.scope.Device(condition.deviceID); known && !seen[device.ID()] && len(devices) < most {
			seen[device.ID()], devices = true, append(devices, device)
		}
	}
	return devices
}

func listOf[Word ~string](all []Word) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(all), "[]"), " ", ", ")
}

// assumed words the units that some metrics were read in.
func assumed(all ...metrics.Metric) string {
	byUnit := map[string][]string{}
	for _, metric := range all {
		if unit := metric.MeasuredIn().Phrase(); metric.Known() && unit != "" {
			_, short, _ := strings.Cut(metric.Property, ".")
			byUnit[unit] = append(byUnit[unit], cmp.Or(short, metric.Property))
		}
	}
	var phrases []string
	for _, unit := range slices.Sorted(maps.Keys(byUnit)) {
		phrases = append(phrases, strings.Join(byUnit[unit], ", ")+" in "+unit)
	}
	return "Assumes " + strings.Join(phrases, "; ") + "."
}
