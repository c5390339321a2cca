package health

import (
	"cmp"
	"math"
	"slices"
)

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
	"responseMs":      {HTTP, func(c Condition) *float64 { return c.ResponseMs }, false},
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
