package stats

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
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

func (l labelled) window() when.Window {
	return when.Window{From: epoch(l.Points[0][0]), To: epoch(l.Points[len(l.Points)-1][0] + 1)}
}

// rolledUp gives buckets of a width, counted from a start, as Lumics would.
func (l labelled) rolledUp(start time.Time, width time.Duration) (samples []Sample) {
	for _, point := range l.Points {
		bucket, value := start.Add(epoch(point[0]).Sub(start).Truncate(width)), point[1]
		samples = withReading(samples, bucket, value)
	}
	return samples
}

// alarmsOf takes the five largest stretches, as analyze_metric does, and joins those within an hour of each other.
func alarmsOf(rows []Stretch) (alarms []when.Window) {
	slices.SortStableFunc(rows, func(a, b Stretch) int { return cmp.Compare(b.Size(), a.Size()) })
	rows = rows[:min(len(rows), 5)]
	slices.SortFunc(rows, func(a, b Stretch) int { return a.From.Compare(b.From) })
	for _, row := range rows {
		switch last := len(alarms) - 1; {
		case last < 0 || row.From.Sub(alarms[last].To) > time.Hour:
			alarms = append(alarms, when.Window{From: row.From, To: row.To})
		case row.To.After(alarms[last].To):
			alarms[last].To = row.To
		}
	}
	return alarms
}

type score struct {
	found, missed, wrong int
	flagged, watched     time.Duration
}

func (s *score) add(series labelled, alarms []when.Window) {
	overlap := func(alarm when.Window, incident [2]float64) bool {
		return !alarm.From.After(epoch(incident[1])) && !alarm.To.Before(epoch(incident[0]))
	}
	for _, incident := range series.Windows {
		if slices.ContainsFunc(alarms, func(alarm when.Window) bool { return overlap(alarm, incident) }) {
			s.found++
		} else {
			s.missed++
		}
	}
	probationEnd := epoch(series.Points[min(750, len(series.Points)*15/100)][0])
	for _, alarm := range alarms {
		s.flagged += alarm.Length()
		if !alarm.From.Before(probationEnd) && !slices.ContainsFunc(series.Windows, func(incident [2]float64) bool { return overlap(alarm, incident) }) {
			s.wrong++
		}
	}
	s.watched += series.window().Length()
}

func (s score) f1() float64 { return float64(2*s.found) / float64(2*s.found+s.missed+s.wrong) }

func (s score) plus(o score) score {
	return score{s.found + o.found, s.missed + o.missed, s.wrong + o.wrong, s.flagged + o.flagged, s.watched + o.watched}
}

func (s score) String() string {
	return fmt.Sprintf("F1 %.3f, %d found, %d missed, %d false, %.1f%% of the time flagged", s.f1(), s.found, s.missed, s.wrong, 100*float64(s.flagged)/float64(s.watched))
}

// scores has each candidate's score on each series.
type scores map[detector][]score

// best is the first candidate with the highest F1 on all series but one.
func (all scores) best(candidates []detector, without int) (best detector, highest score) {
	for i, candidate := range candidates {
		var total score
		for series, s := range all[candidate] {
			if series != without {
				total = total.plus(s)
			}
		}
		if i == 0 || total.f1() > highest.f1() {
			best, highest = candidate, total
		}
	}
	return best, highest
}

// Each series is scored with the constants that do best on the others.
func TestLabelledIncidentsAreFoundInHeldOutSeries(t *testing.T) {
	series := labelledSeries(t)
	var candidates []detector
	for _, deviations := range []float64{4, 5, 6, 8, 10, 12} {
		for _, precedents := range []int{1, 2, 3} {
			candidates = append(candidates, detector{deviations, precedents})
		}
	}
	for least, want := range map[time.Duration]float64{time.Second: 0.66, time.Hour: 0.62} {
		all := scores{}
		for _, one := range series {
			window := one.window()
			samples := one.rolledUp(window.From.Truncate(least), max(least, window.Length()/1440))
			for _, candidate := range candidates {
				var s score
				s.add(one, alarmsOf(candidate.unusualIn(samples, nil)))
				all[candidate] = append(all[candidate], s)
			}
		}
		var heldOut score
		for i := range len(series) {
			chosen, _ := all.best(candidates, i)
			heldOut = heldOut.plus(all[chosen][i])
		}
		chosen, fitted := all.best(candidates, -1)
		t.Logf("buckets of %v or more\nheld out: %v\nfitted to all, as %+v: %v", least, heldOut, chosen, fitted)
		if heldOut.f1() < want || heldOut.flagged > heldOut.watched/10 || chosen != tuned {
			t.Errorf("want a held-out F1 of %v, under a tenth of the time flagged, and %+v chosen", want, tuned)
		}
	}
}
