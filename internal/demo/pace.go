package demo

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// pace is what a request costs in time, as in Options.
type pace struct {
	latency        time.Duration
	bytesPerSecond int
}

// SetPace replaces Options.Latency and Options.BytesPerSecond, for the requests that arrive from now on.
func (t *Tenant) SetPace(latency time.Duration, bytesPerSecond int) {
	t.pace.Store(&pace{latency, bytesPerSecond})
}

// throttle gives a writer that charges for size.
func (p *pace) throttle(ctx context.Context, w http.ResponseWriter) http.ResponseWriter {
	if p.bytesPerSecond <= 0 {
		return w
	}
	return &throttled{ResponseWriter: w, ctx: ctx, bytesPerSecond: p.bytesPerSecond}
}

// throttled sends a body in pieces, as a slow line would, so that a client can work on the first meanwhile.
type throttled struct {
	http.ResponseWriter
	ctx            context.Context
	bytesPerSecond int
	// owed is negative after a wait that overran, so that overruns do not add up.
	owed time.Duration
}

func (w *throttled) Write(body []byte) (written int, _ error) {
	for piece := range slices.Chunk(body, 64<<10) {
		w.owed += time.Duration(len(piece)) * time.Second / time.Duration(w.bytesPerSecond)
		began := time.Now()
		wait(w.ctx, w.owed)
		w.owed -= time.Since(began)
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
