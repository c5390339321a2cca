// Package percentile is the one way to take a percentile or a median.
package percentile

import (
	"cmp"
	"math"
	"slices"
)

// Of gives the least of the values that has percent of them at or below it, as billing does. It is zero if there are none.
func Of[T cmp.Ordered](values []T, percent float64) (value T) {
	if len(values) == 0 {
		return value
	}
	rank := int(math.Ceil(percent * float64(len(values)) / 100))
	return slices.Sorted(slices.Values(values))[min(max(rank, 1), len(values))-1]
}

// Median is the lower of two middle values.
func Median[T cmp.Ordered](values []T) T { return Of(values, 50) }
