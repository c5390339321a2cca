package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

type Area string

const (
	Interfaces   Area = "interfaces"
	Reachability Area = "reachability"
	Storage      Area = "storage"
	Hardware     Area = "hardware"
)

var Areas = []Area{Interfaces, Reachability, Storage, Hardware}

func (a Area) module() string {
	if a == Reachability {
		return metrics.Ping
	}
	return metrics.SNMP
}

const (
	Unreachable    Issue = "unreachable"
	NotOK          Issue = "componentNotOk"
	LinkDown       Issue = "linkDown"
	Saturated      Issue = "saturated"
	VolumeFull     Issue = "volumeFull"
	WasUnreachable Issue = "wasUnreachable"
	PacketLoss     Issue = "packetLoss"
	LinkWasDown    Issue = "linkWasDown"
	LinkErrors     Issue = "linkErrors"
	LinkDiscards   Issue = "linkDiscards"
	Slow           Issue = "slow"
	WasNotOK       Issue = "componentWasNotOk"
	Bursts         Issue = "bursts"
	OK             Issue = "ok"
)

// severity has the worst first.
var severity = []Issue{Unreachable, NotOK, LinkDown, Saturated, VolumeFull, WasUnreachable, PacketLoss, LinkWasDown, LinkErrors, LinkDiscards, Slow, WasNotOK, Bursts, OK}

// Issues are what an area can find, the worst first.
func (a Area) Issues() []Issue {
	return map[Area][]Issue{
		Interfaces:   {LinkDown, Saturated, LinkWasDown, LinkErrors, LinkDiscards, Bursts},
		Reachability: {Unreachable, WasUnreachable, PacketLoss, Slow},
		Storage:      {VolumeFull},
		Hardware:     {NotOK, WasNotOK},
	}[a]
}

// Condition is how one component, or one device's ping, was over a window. Its Issue is the worst of those that Detail words.
type Condition struct {
	Area   Area   `json:"area"`
	Issue  Issue  `json:"issue"`
	Device string `json:"device"`
	Item   string `json:"item,omitzero"`
	Alias  string `json:"alias,omitzero"`
	Site   string `json:"site,omitzero"`
	Detail string `json:"detail,omitzero"`

	Utilisation     *float64 `json:"utilisation,omitzero"`
	PeakUtilisation *float64 `json:"peakUtilisation,omitzero"`
	Direction       string   `json:"direction,omitzero"`
	BitsPerSecond   *float64 `json:"bitsPerSecond,omitzero"`
	Speed           string   `json:"speed,omitzero"`
	Errors          *float64 `json:"errors,omitzero"`
	Discards        *float64 `json:"discards,omitzero"`

	Loss         *float64 `json:"loss,omitzero"`
	RoundTripMs  *float64 `json:"roundTripMs,omitzero"`
	Availability *float64 `json:"availability,omitzero"`

	UsedPercent *float64 `json:"usedPercent,omitzero"`
	FreeGB      *float64 `json:"freeGB,omitzero"`
	Status      string   `json:"status,omitzero"`

	deviceID, itemID string
	// weight orders the conditions of one issue, the highest first.
	weight float64
}

func conditionOf(part parts.Part) Condition {
	return Condition{Issue: OK, Device: part.DeviceName, Item: part.Name, Alias: part.Alias, Site: part.Site, deviceID: part.Device, itemID: part.ID}
}

// raise adds a finding. The worst so far sets the issue and its weight.
func (c *Condition) raise(issue Issue, weight float64, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	switch {
	case slices.Index(severity, issue) >= slices.Index(severity, c.Issue):
		c.Detail += "; " + text
	case c.Detail != "":
		c.Issue, c.weight, c.Detail = issue, weight, text+"; "+c.Detail
	default:
		c.Issue, c.weight, c.Detail = issue, weight, text
	}
}

func worstFirst(a, b Condition) int {
	if a.Issue != b.Issue {
		return slices.Index(severity, a.Issue) - slices.Index(severity, b.Issue)
	}
	if a.weight != b.weight {
		return cmp.Compare(b.weight, a.weight)
	}
	return cmp.Or(naming.Compare(a.Device, b.Device), naming.Compare(a.Item, b.Item))
}

// Ordering is a figure by which conditions can be sorted.
type Ordering struct {
	Area   Area
	figure func(Condition) *float64
	// lowest means that less is worse.
	lowest bool
}

var Orderings = map[string]Ordering{
	"utilisation":     {Interfaces, func(c Condition) *float64 { return c.Utilisation }, false},
	"peakUtilisation": {Interfaces, func(c Condition) *float64 { return c.PeakUtilisation }, false},
	"bitsPerSecond":   {Interfaces, func(c Condition) *float64 { return c.BitsPerSecond }, false},
	"errors":          {Interfaces, func(c Condition) *float64 { return c.Errors }, false},
	"discards":        {Interfaces, func(c Condition) *float64 { return c.Discards }, false},
	"loss":            {Reachability, func(c Condition) *float64 { return c.Loss }, false},
	"roundTripMs":     {Reachability, func(c Condition) *float64 { return c.RoundTripMs }, false},
	"availability":    {Reachability, func(c Condition) *float64 { return c.Availability }, true},
	"usedPercent":     {Storage, func(c Condition) *float64 { return c.UsedPercent }, false},
}

// Sort puts the worst figure first, and conditions without one last.
func (o Ordering) Sort(conditions []Condition) {
	badness := func(c Condition) float64 {
		switch figure := o.figure(c); {
		case figure == nil:
			return math.Inf(-1)
		case o.lowest:
			return -*figure
		default:
			return *figure
		}
	}
	slices.SortStableFunc(conditions, func(a, b Condition) int { return cmp.Compare(badness(b), badness(a)) })
}

// known gives a figure for a result, or nil for NaN.
func known(value float64) *float64 { return optional(value, !math.IsNaN(value)) }
