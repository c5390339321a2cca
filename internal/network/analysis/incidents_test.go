package analysis

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

// labelled is a series of the Numenta Anomaly Benchmark, with the windows of its incidents. Times are epoch seconds.
type labelled struct{ Points, Windows [][2]float64 }

func epoch(seconds float64) time.Time { return time.Unix(int64(seconds), 0) }

func labelledSeries(t *testing.T) (all map[string]labelled) {
	t.Helper()
	folder := cmp.Or(os.Getenv("MEASURED_DATA"), "../../../../shared/data")
	file, err := os.Open(filepath.Join(folder, "nab-series.json.gz"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("set MEASURED_DATA to the folder with nab-series.json.gz")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.NewDecoder(unzipped).Decode(&all); err != nil {
		t.Fatal(err)
	}
	for _, series := range all {
		slices.SortStableFunc(series.Points, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	}
	return all
}

func (l labelled) window() stats.Span {
	return stats.Span{Start: epoch(l.Points[0][0]), End: epoch(l.Points[len(l.Points)-1][0] + 1)}
}

// rolledUp gives buckets of a width, counted from a start, as Lumics would.
func (l labelled) rolledUp(start time.Time, width time.Duration) (samples []stats.Sample) {
	for _, point := range l.Points {
		bucket, value := start.Add(epoch(point[0]).Sub(start).Truncate(width)), point[1]
		if len(samples) == 0 || !samples[len(samples)-1].At.Equal(bucket) {
			samples = append(samples, stats.Sample{At: bucket, Min: value, Max: value})
		}
		last := &samples[len(samples)-1]
		last.Count++
		last.Mean += (value - last.Mean) / float64(last.Count)
		last.Min, last.Max = min(last.Min, value), max(last.Max, value)
	}
	return samples
}

// alarmsOf joins the rows that lie within an hour of each other.
func alarmsOf(rows []Unusual) (alarms []stats.Span) {
	slices.SortFunc(rows, func(a, b Unusual) int { return a.Start.Compare(b.Start) })
	for _, row := range rows {
		switch last := len(alarms) - 1; {
		case last < 0 || row.Start.Sub(alarms[last].End) > time.Hour:
			alarms = append(alarms, stats.Span{Start: row.Start, End: row.End})
		case row.End.After(alarms[last].End):
			alarms[last].End = row.End
		}
	}
	return alarms
}

type score struct {
	found, missed, wrong int
	flagged, watched     time.Duration
}

func (s *score) add(series labelled, alarms []stats.Span) {
	overlap := func(alarm stats.Span, incident [2]float64) bool {
		return !alarm.Start.After(epoch(incident[1])) && !alarm.End.Before(epoch(incident[0]))
	}
	for _, incident := range series.Windows {
		if slices.ContainsFunc(alarms, func(alarm stats.Span) bool { return overlap(alarm, incident) }) {
			s.found++
		} else {
			s.missed++
		}
	}
	probationEnd := epoch(series.Points[min(750, len(series.Points)*15/100)][0])
	for _, alarm := range alarms {
		s.flagged += alarm.Length()
		if !alarm.Start.Before(probationEnd) && !slices.ContainsFunc(series.Windows, func(incident [2]float64) bool { return overlap(alarm, incident) }) {
			s.wrong++
		}
	}
	s.watched += series.window().Length()
}

func TestListedStretchesMatchLabelledIncidents(t *testing.T) {
	all := labelledSeries(t)
	for name, least := range map[string]time.Duration{"1,440 points": time.Second, "hourly": time.Hour} {
		var s score
		for _, series := range all {
			window := series.window()
			samples := series.rolledUp(window.Start.Truncate(least), max(least, window.Length()/points))
			s.add(series, alarmsOf(Device{Result: stats.Analyze(samples, window)}.LargestUnusual(t.Context())))
		}
		f1, share := float64(2*s.found)/float64(2*s.found+s.missed+s.wrong), float64(s.flagged)/float64(s.watched)
		t.Logf("%s: F1 %.3f, %d found, %d missed, %d false, %.1f%% of the time flagged", name, f1, s.found, s.missed, s.wrong, 100*share)
		if f1 < 0.7 || share >= 0.1 {
			t.Errorf("%s: want an F1 of 0.7, with under a tenth of the time flagged", name)
		}
	}
}
