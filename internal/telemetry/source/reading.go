package source

import (
	"bytes"
	"encoding/gob"
	"maps"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// reading is what one or more replies say.
type reading struct {
	// rows are by feed.
	rows []rows
	// spans are those that it is about, where the request does not tell.
	spans []when.Window
}

// add takes over the rows of another reading of the same feeds.
func (r *reading) add(other reading) {
	for i, found := range other.rows {
		if i == len(r.rows) {
			r.rows = append(r.rows, found)
		} else {
			r.rows[i].merge(found)
		}
	}
}

// within cuts its samples to a span.
func (r reading) within(span when.Window) reading {
	for _, found := range r.rows {
		for id, row := range found {
			inside := row.samples[:0]
			for _, sample := range row.samples {
				if sample, some := cutTo(span, sample); some {
					inside = append(inside, sample)
				}
			}
			if row.samples = inside; len(inside) == 0 {
				delete(found, id)
			}
		}
	}
	return r
}

// columns is a reading as it is stored. A change to it needs a new version of the store.
type columns struct {
	// Rows has each feed's number of rows, and Inputs its figures in a sample.
	Rows, Inputs []int
	// By row:
	IDs, Names, Owners []string
	Samples            []int
	// By sample, with At as the step from the one before:
	At, Width []int64
	Polls     []int
	Words     map[int]model.Word
	// Figures has each one's mean, least and most.
	Figures []float64
	Spans   []int64
}

func (r reading) GobEncode() ([]byte, error) {
	c, last := columns{Words: map[int]model.Word{}}, int64(0)
	for _, found := range r.rows {
		inputs := 0
		for _, id := range slices.Sorted(maps.Keys(found)) {
			row := found[id]
			c.IDs, c.Names, c.Owners, c.Samples = append(c.IDs, id), append(c.Names, row.name), append(c.Owners, row.owner), append(c.Samples, len(row.samples))
			for _, sample := range row.samples {
				if sample.Word != (model.Word{}) {
					c.Words[len(c.At)] = sample.Word
				}
				c.At, c.Width, c.Polls = append(c.At, sample.At.UnixNano()-last), append(c.Width, int64(sample.Width)), append(c.Polls, sample.Polls)
				last, inputs = sample.At.UnixNano(), len(sample.Figures)
				for _, figure := range sample.Figures {
					c.Figures = append(c.Figures, figure.Mean, figure.Min, figure.Max)
				}
			}
		}
		c.Rows, c.Inputs = append(c.Rows, len(found)), append(c.Inputs, inputs)
	}
	for _, span := range r.spans {
		c.Spans = append(c.Spans, span.From.UnixNano(), span.To.UnixNano())
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(c)
	return encoded.Bytes(), err
}

func (r *reading) GobDecode(encoded []byte) error {
	var c columns
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&c); err != nil {
		return err
	}
	*r = reading{}
	item, n, at := 0, 0, int64(0)
	for feed, count := range c.Rows {
		found := make(rows, count)
		for end := item + count; item < end; item++ {
			samples := make([]model.Sample, c.Samples[item])
			for i := range samples {
				at += c.At[n]
				figures := make([]model.Figure, c.Inputs[feed])
				for j := range figures {
					figures[j], c.Figures = model.Figure{Mean: c.Figures[0], Min: c.Figures[1], Max: c.Figures[2]}, c.Figures[3:]
				}
				samples[i] = model.Sample{At: time.Unix(0, at).UTC(), Width: time.Duration(c.Width[n]), Polls: c.Polls[n], Figures: figures, Word: c.Words[n]}
				n++
			}
			found[c.IDs[item]] = &row{name: c.Names[item], owner: c.Owners[item], samples: samples}
		}
		r.rows = append(r.rows, found)
	}
	for ends := range slices.Chunk(c.Spans, 2) {
		r.spans = append(r.spans, when.Window{From: time.Unix(0, ends[0]).UTC(), To: time.Unix(0, ends[1]).UTC()})
	}
	return nil
}
