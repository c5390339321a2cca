package series_test

import (
	"flag"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

func peak(track series.Track, column string) (highest float64) {
	for _, point := range track.Points {
		value, _ := point.Number(column)
		highest = max(highest, value)
	}
	return highest
}

func TestThinKeepsEndsAndPeaks(t *testing.T) {
	now := time.Unix(0, 0)
	rapid.Check(t, func(t *rapid.T) {
		given := series.Series{Columns: rapid.SampledFrom([][]string{{"cpu"}, {"cpu.avg", "cpu.min", "cpu.max"}}).Draw(t, "columns")}
		column := given.Columns[len(given.Columns)-1]
		for item := range rapid.IntRange(1, 5).Draw(t, "items") {
			track := series.Track{Item: strconv.Itoa(item)}
			for i := range rapid.IntRange(1, 80).Draw(t, "points") {
				point := series.Point{At: now.Add(time.Duration(i) * time.Minute)}
				for _, name := range given.Columns {
					point.Values = append(point.Values, series.Value{Column: name, Number: float64(rapid.IntRange(0, 1000).Draw(t, name))})
				}
				track.Points = append(track.Points, point)
			}
			given.Tracks = append(given.Tracks, track)
		}
		total := given.Size()
		size := rapid.IntRange(0, total+1).Draw(t, "size")
		thinned := given.Thin(size)
		if thinned.Size() > size || given.Size() != total || size >= total && thinned.Size() != total {
			t.Fatalf("%d points thinned to %d gave %d", total, size, thinned.Size())
		}
		for _, whole := range given.Tracks {
			at := slices.IndexFunc(thinned.Tracks, func(track series.Track) bool { return track.Item == whole.Item })
			if at < 0 {
				if size >= 3*len(given.Tracks) || slices.ContainsFunc(thinned.Tracks, func(kept series.Track) bool { return peak(kept, column) < peak(whole, column) }) {
					t.Fatalf("item %s should have stayed", whole.Item)
				}
				continue
			}
			points := thinned.Tracks[at].Points
			if !points[0].At.Equal(now) || !points[len(points)-1].At.Equal(whole.Points[len(whole.Points)-1].At) || peak(thinned.Tracks[at], column) != peak(whole, column) {
				t.Fatalf("item %s lost an end or its peak", whole.Item)
			}
			for i := 1; i < len(points); i++ {
				if !points[i].At.After(points[i-1].At) {
					t.Fatalf("item %s is out of order", whole.Item)
				}
			}
		}
	})
}

func TestMain(m *testing.M) {
	// A fixed seed makes runs repeatable; -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
