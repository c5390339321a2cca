package health

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Area is a part of the network that can be asked about by itself.
type Area string

const (
	Interfaces   Area = "interfaces"
	Reachability Area = "reachability"
	Storage      Area = "storage"
	Hardware     Area = "hardware"
	HTTP         Area = "http"
	Device       Area = "device"
)

// AreaOf gives that of a kind of series. Silence, which has no kind, is a matter of reachability.
func AreaOf(kind role.Kind) Area { return cmp.Or(areas[kind], Reachability) }

var areas = map[role.Kind]Area{role.Links: Interfaces, role.Volumes: Storage, role.Hardware: Hardware, role.Web: HTTP, role.Devices: Device}

// OfComponents are the areas whose items are components.
var OfComponents = []Area{Interfaces, Storage, Hardware, HTTP}

// ChecksOf gives those of some areas, and that for silence, without which an item's last word would pass for its present state.
func ChecksOf(areas ...Area) []rules.Check {
	return slices.DeleteFunc(slices.Clone(rules.All), func(c rules.Check) bool {
		return c.Standing == rules.Curiosity || c.Kind != "" && !slices.Contains(areas, AreaOf(c.Kind))
	})
}

// Condition is how one component, or one device's ping, was over a window.
type Condition struct {
	*Item
	// Troubles are its latest episode of each rule, the worst first. Those of a device's ping include its silence.
	Troubles []rules.Episode
	// Silence is that of a component's device, if it is silent or paused at the window's end.
	Silence *rules.Episode
	// Unused is a link that has been down for too long to be a problem.
	Unused bool
	Figures
	// weight orders the conditions that are in no trouble, the highest first.
	weight float64
	// unwatched means that it has no sample, and none was due.
	unwatched bool
}

// Figures are over the window. Each is nil where it does not apply or is not known.
type Figures struct {
	State           rules.LinkState `json:"state,omitzero"`
	Utilisation     *float64        `json:"utilisation,omitzero"`
	PeakUtilisation *float64        `json:"peakUtilisation,omitzero"`
	Direction       string          `json:"direction,omitzero"`
	BitsPerSecond   *float64        `json:"bitsPerSecond,omitzero"`
	Speed           string          `json:"speed,omitzero"`
	Errors          *float64        `json:"errors,omitzero"`
	Discards        *float64        `json:"discards,omitzero"`

	Loss           *float64 `json:"loss,omitzero"`
	RoundTripMs    *float64 `json:"roundTripMs,omitzero"`
	Availability   *float64 `json:"availability,omitzero"`
	UnknownMinutes int      `json:"unknownMinutes,omitzero"`

	UsedPercent *float64 `json:"usedPercent,omitzero"`
	FreeGB      *float64 `json:"freeGB,omitzero"`
	ResponseMs  *float64 `json:"responseMs,omitzero"`
	Status      string   `json:"status,omitzero"`
}

// Troubled reports whether it has a problem of its own that nobody has set aside.
func (c Condition) Troubled() bool { return c.Troubles != nil && c.Troubles[0].Active() }

// Conditions gives those of the items of some areas: the troubled first, then those of silent devices, then the busiest.
// It leaves out what was paused all through the window.
func (a *Assessment) Conditions(areas ...Area) (all []Condition) {
	for c := range a.EachCondition(areas...) {
		if !c.unwatched {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, worstFirst)
	return all
}

// EachCondition gives that of every item of some areas, in no order.
func (a *Assessment) EachCondition(areas ...Area) iter.Seq[Condition] {
	silences := map[*model.Device][]rules.Episode{}
	for _, item := range a.Items {
		for _, e := range item.Episodes {
			if e.Check.Rule == rules.Silent {
				silences[item.Device] = append(silences[item.Device], e)
			}
		}
	}
	return func(yield func(Condition) bool) {
		for _, item := range a.Items {
			if slices.Contains(areas, AreaOf(item.Kind)) && !yield(a.conditionOf(item, silences[item.Device])) {
				return
			}
		}
	}
}

func (a *Assessment) conditionOf(item *Item, silent []rules.Episode) Condition {
	sampled := len(item.In(item.AsOf(a.Window))) > 0
	c, episodes := Condition{Item: item, unwatched: !sampled && (silent == nil || silent[len(silent)-1].Planned)}, item.Episodes
	if item.Kind == role.Pings && item.Device.Main != role.Pings {
		episodes = slices.Concat(episodes, silent)
	} else if n := len(silent); n > 0 && silent[n-1].Open && item.Kind != item.Device.Main {
		c.Silence = &silent[n-1]
	}
	for _, e := range slices.SortedFunc(slices.Values(episodes), rules.WorstFirst) {
		if !slices.ContainsFunc(c.Troubles, func(kept rules.Episode) bool { return kept.Check.Rule == e.Check.Rule }) && (e.Problem() || e.Open) {
			c.Troubles = append(c.Troubles, e)
		}
	}
	a.measure(&c)
	return c
}

func worstFirst(a, b Condition) int {
	class := func(c Condition) int {
		return slices.Index([]bool{c.Troubles != nil, c.Silence != nil, true}, true)
	}
	switch {
	case class(a) != class(b):
		return class(a) - class(b)
	case a.Troubles != nil:
		return rules.WorstFirst(a.Troubles[0], b.Troubles[0])
	}
	return busiestFirst(a, b)
}

func busiestFirst(a, b Condition) int {
	if order := cmp.Compare(b.weight, a.weight); order != 0 {
		return order
	}
	return cmp.Or(naming.Compare(a.Device.Name, b.Device.Name), naming.Compare(a.Name, b.Name))
}

// BySilentDevice gives each silent device one condition after the troubled ones, so that its ports do not fill a page.
// Those of its components that have figures take their places among the rest.
func BySilentDevice(all []Condition) []Condition {
	var troubled, silent, rest []Condition
	seen := map[*model.Device]bool{}
	for _, c := range all {
		if c.Silence != nil && c.Silence.Problem() && !seen[c.Device] {
			whole := &model.Series{Item: model.Item{ID: c.Device.ID, Device: c.Device}, Kind: c.Kind}
			seen[c.Device], silent = true, append(silent, Condition{Item: &Item{Series: whole}, Troubles: []rules.Episode{*c.Silence}})
		}
		if c.Troubles != nil {
			troubled = append(troubled, c)
		} else if c.Silence == nil || c.Samples != nil {
			rest = append(rest, c)
		}
	}
	slices.SortFunc(silent, worstFirst)
	slices.SortFunc(rest, busiestFirst)
	return slices.Concat(troubled, silent, rest)
}

// LinkFigures are a link's over a window, without a rule being applied. Its State may so be rough, or that of a device that has since gone silent.
func LinkFigures(s *model.Series, window when.Window) Figures {
	c := Condition{Item: &Item{Series: s}}
	(&Assessment{Window: window}).measure(&c)
	return c.Figures
}

func (a *Assessment) measure(c *Condition) {
	window := c.AsOf(a.Window)
	over := func(r role.Role) model.Figure { return c.Over(r, window) }
	var last model.Sample
	if samples := c.In(window); len(samples) > 0 && c.Silence == nil {
		last = samples[len(samples)-1]
	}
	switch c.Kind {
	case role.Links:
		c.measureTraffic(over(role.TrafficIn), over(role.TrafficOut))
		c.Errors, c.Discards = sum(over(role.ErrorsIn), over(role.ErrorsOut)), sum(over(role.DiscardsIn), over(role.DiscardsOut))
		if last.Figures != nil {
			c.State, c.Unused = rules.StateOf(c.Series, last), rules.Unused(c.Series, window.To)
		}
	case role.Pings:
		uptime := a.Uptime(c.Item, window)
		c.Loss, c.RoundTripMs, c.weight = known(over(role.Loss).Mean), known(over(role.RoundTrip).Mean), over(role.RoundTrip).Mean
		if c.UnknownMinutes = int(uptime.Unknown.Round(time.Minute).Minutes()); c.Loss != nil {
			c.Availability = known(uptime.Availability())
		}
	case role.Volumes:
		c.weight = over(role.Used).Max
		c.UsedPercent, c.FreeGB = known(c.weight), known(over(role.Size).Max*(100-c.weight)/100/1e9)
	case role.Web:
		c.weight = over(role.ResponseTime).Mean
		c.ResponseMs = known(c.weight)
	}
	if last.Figures != nil && c.Of(last, role.Status).Known() {
		if c.Status = "ok"; c.Of(last, role.Status).Mean != model.Sound {
			c.Status = cmp.Or(cmp.Or(last.Word, &model.Word{}).Level, "not ok")
		}
	}
}

// measureTraffic gives the mean of the busier direction, and the peak of either.
func (c *Condition) measureTraffic(in, out model.Figure) {
	busier := in
	if c.Direction = "in"; !in.Known() || out.Mean > in.Mean {
		busier, c.Direction = out, "out"
	}
	if !busier.Known() {
		c.Direction = ""
	}
	// Below every link that has a percentage, and in the order of their rates.
	c.BitsPerSecond, c.Speed, c.weight = known(busier.Mean), "unknown", -1/(1+busier.Mean)
	if c.Series.Speed > 0 {
		c.Speed = words.Rate(c.Series.Speed)
	} else if c.Nominal {
		c.Speed = "none"
	}
	if share := 100 / c.Series.Speed; c.InPercent() {
		c.weight = busier.Mean * share
		c.Utilisation, c.PeakUtilisation = known(c.weight), known(share*slices.MaxFunc([]float64{in.Max, out.Max}, cmp.Compare))
	}
}

func sum(in, out model.Figure) *float64 {
	if in.Known() && out.Known() {
		return new(in.Mean + out.Mean)
	}
	return cmp.Or(known(in.Mean), known(out.Mean))
}

// known gives a figure for a result, or nil for NaN.
func known(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return &value
}
