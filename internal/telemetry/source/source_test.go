package source

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

func TestTheMostUsefulRequestGoesNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(1)
		ctx, stop := context.WithTimeout(t.Context(), 4500*time.Millisecond)
		defer stop()
		var sent []turn
		var all sync.WaitGroup
		for _, next := range []turn{{ofStart, 9}, {ofStart, 0}, {ofDevice, 2}, {ofStart, 1}, {ofDevice, 1}, {ofSuspect, 5}, {ofEstate, 0}} {
			all.Go(func() {
				_, _ = q.send(ctx, next, func() (record.Record, error) {
					sent = append(sent, next)
					time.Sleep(time.Second)
					return record.Record{}, nil
				})
			})
			synctest.Wait()
		}
		all.Wait()
		// The first found the queue free, and the deadline left the last two unsent.
		if want := []turn{{ofStart, 9}, {ofEstate, 0}, {ofSuspect, 5}, {ofDevice, 1}, {ofDevice, 2}}; !slices.Equal(sent, want) || q.free != 1 {
			t.Errorf("sent %v with %d free, want %v", sent, q.free, want)
		}
	})
}

func TestAQuarterHoursGapShowsInUptimeWhereverItLies(t *testing.T) {
	random := rand.New(rand.NewPCG(23, 1))
	for range 3000 {
		cadence := []time.Duration{time.Minute, 5 * time.Minute}[random.IntN(2)]
		now := time.Date(2026, 3, 2, 0, 0, random.IntN(86400), 0, time.UTC)
		span := when.Window{From: now.Add(-[]time.Duration{time.Hour, 6 * time.Hour, day, 7 * day}[random.IntN(4)]), To: now}
		phase, from := time.Duration(random.Int64N(int64(cadence))), span.From.Add(time.Duration(random.Int64N(int64(span.Length()-20*time.Minute))))
		tiles := tilesOf(span, now)
		for gap, want := range map[when.Window]bool{{}: false, {From: from, To: from.Add(15 * time.Minute)}: true} {
			var uptimes []model.Figure
			for _, window := range withWider(tiles) {
				figure, polls := model.Figure{}, 0.0
				for at := window.From.Add(phase); at.Before(window.To); at = at.Add(cadence) {
					if up := float64(at.Unix() - 1e9); at.Before(gap.From) || !at.Before(gap.To) {
						polls, figure = polls+1, model.Figure{Mean: figure.Mean + up, Max: up}
					}
				}
				uptimes = append(uptimes, model.Figure{Mean: figure.Mean / polls, Max: figure.Max})
			}
			absent := slices.ContainsFunc(uptimes, func(f model.Figure) bool { return !f.Known() })
			if drifts := driftsOf(uptimes, tiles, cadence); (absent || slices.Max(drifts) > leastDrift) != want {
				t.Fatalf("in %s at %s, the gap %s gives drifts of %v", span, cadence, gap, drifts)
			}
		}
	}
}

func TestOnlyDisksAreVolumes(t *testing.T) {
	const fixed, disc = "1.3.6.1.2.1.25.2.1.4", ".1.3.6.1.2.1.25.2.1.7"
	for volume, want := range map[[2]string]bool{
		{"/var/cache", fixed}: true, {"/devices/data", fixed}: true, {"/dev/da0s1a: root file system, mounted on: /", fixed}: true, {"C:\\ Label:", ""}: true,
		{"/dev", fixed}: false, {"devfs: dev file system, mounted on: /dev", fixed}: false, {"/dev/md0, mounted on: /packages/mnt/jbase", fixed}: false,
		{"D:\\", disc}: false, {"Physical memory", ""}: false, {"/snap/core/1", ""}: false, {"Kernel", "hrStorageRam"}: false,
	} {
		if isDisk(volume[0], volume[1]) != want {
			t.Errorf("%q: want %v", volume, want)
		}
	}
}
