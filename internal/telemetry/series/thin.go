package series

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
)

// leastPerItem keeps an item's two ends and its peak.
const leastPerItem = 3

// Thin returns the series with at most size points, spread over the whole
// window and keeping the peaks. When there is no room for every item, those
// with the rarest statuses stay, and then those with the highest peaks.
func (s Series) Thin(size int) Series {
	if s.Size() <= size {
		return s
	}
	tracks := slices.Clone(s.Tracks)
	peaks := map[string]float64{}
	ranking := s.peakColumn()
	for _, track := range tracks {
		peaks[track.Item], _ = track.Points[peakOf(track.Points, ranking, 1)].Number(ranking)
	}
	company := s.itemsSharingStatus()
	slices.SortStableFunc(tracks, func(a, b Track) int {
		return cmp.Or(cmp.Compare(company[a.Item], company[b.Item]), cmp.Compare(peaks[b.Item], peaks[a.Item]))
	})
	kept, needed := 0, 0
	for ; kept < len(tracks); kept++ {
		needed += min(leastPerItem, len(tracks[kept].Points))
		if needed > size {
			break
		}
	}
	tracks = tracks[:kept]
	// Short tracks go first, so that what they leave of their share passes to the long ones.
	slices.SortStableFunc(tracks, func(a, b Track) int { return len(a.Points) - len(b.Points) })
	for i := range tracks {
		tracks[i].Points = thinPoints(tracks[i].Points, s.Columns, max(leastPerItem, size/(len(tracks)-i)))
		size -= len(tracks[i].Points)
	}
	SortTracks(tracks)
	s.Tracks = tracks
	return s
}

// itemsSharingStatus gives, for each item, how many items have its rarest status, or all of them if it has none.
func (s Series) itemsSharingStatus() map[string]int {
	holders := map[[2]string][]string{}
	sharing := map[string]int{}
	for _, track := range s.Tracks {
		sharing[track.Item] = len(s.Tracks)
		for status := range firstStatuses(track.Points) {
			holders[status] = append(holders[status], track.Item)
		}
	}
	for _, items := range holders {
		for _, item := range items {
			sharing[item] = min(sharing[item], len(items))
		}
	}
	return sharing
}

// firstStatuses finds where each column and text first appears.
func firstStatuses(points []Point) map[[2]string]int {
	first := map[[2]string]int{}
	for i, point := range slices.Backward(points) {
		for _, value := range point.Values {
			if value.Text != "" {
				first[[2]string{value.Column, value.Text}] = i
			}
		}
	}
	return first
}

// SortTracks orders tracks by device and name.
func SortTracks(tracks []Track) {
	slices.SortFunc(tracks, func(a, b Track) int {
		return cmp.Or(naming.Compare(a.DeviceName, b.DeviceName), naming.Compare(a.Name, b.Name), cmp.Compare(a.Item, b.Item))
	})
}

// peakColumn is where the first metric's highest values are.
func (s Series) peakColumn() string {
	if property, _ := SplitFigure(s.Columns[0]); slices.Contains(s.Columns, property+".max") {
		return property + ".max"
	}
	return s.Columns[0]
}

// peakOf finds the highest value of a column, or the lowest for a sign of -1.
func peakOf(points []Point, column string, sign float64) (at int) {
	best := math.Inf(-1)
	for i, point := range points {
		if value, ok := point.Number(column); ok && sign*value > best {
			at, best = i, sign*value
		}
	}
	return at
}

// thinPoints keeps the ends, each status, each column's extremes, and the most unusual point of each even stretch.
func thinPoints(points []Point, columns []string, size int) []Point {
	if len(points) <= size {
		return points
	}
	wanted := append([]int{0, len(points) - 1}, slices.Sorted(maps.Values(firstStatuses(points)))...)
	for _, figure := range []string{"max", "", "sum", "avg"} {
		for _, column := range columns {
			if _, is := SplitFigure(column); is == figure {
				wanted = append(wanted, peakOf(points, column, 1))
			}
		}
	}
	unusual := make([]float64, len(points))
	for _, column := range columns {
		low := peakOf(points, column, -1)
		wanted = append(wanted, low)
		var sum, count float64
		for _, point := range points {
			if value, ok := point.Number(column); ok {
				sum, count = sum+value, count+1
			}
		}
		least, _ := points[low].Number(column)
		most, _ := points[peakOf(points, column, 1)].Number(column)
		for i, point := range points {
			if value, ok := point.Number(column); ok && most > least {
				unusual[i] = max(unusual[i], math.Abs(value-sum/count)/(most-least))
			}
		}
	}
	keep := map[int]bool{}
	for _, at := range wanted {
		if len(keep) < size {
			keep[at] = true
		}
	}
	stretches := size - len(keep)
	for stretch := range stretches {
		start, end := stretch*len(points)/stretches, (stretch+1)*len(points)/stretches
		keep[start+slices.Index(unusual[start:end], slices.Max(unusual[start:end]))] = true
	}
	var thinned []Point
	for _, at := range slices.Sorted(maps.Keys(keep)) {
		thinned = append(thinned, points[at])
	}
	return thinned
}
