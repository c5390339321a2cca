package source

import (
	"cmp"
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
	// eachBlock, if it is set, takes the rows of a stored one as they are decoded, and none are held.
	eachBlock func(found rows, lastID string)
}

func (r reading) empty() bool {
	return !slices.ContainsFunc(r.rows, func(found rows) bool { return len(found) > 0 })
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

// heading and block are a reading as it is stored. A change to either needs a new version of the store.
type heading struct {
	// Rows has each feed's number of them.
	Rows  []int
	Spans []when.Window
}

// block is some rows of one feed, by column, which packs better.
type block struct {
	// By row:
	IDs, Names, Owners []string
	Samples            []int
	// By sample, with At as the step from the one before:
	At, Width []int64
	Polls     []int
	Words     map[int]*model.Word
	// Figures has each one's mean, least and most.
	Figures []float64
}

const rowsInABlock = 2000

func (r *reading) EncodeParts(encoder *gob.Encoder) error {
	h := heading{Spans: r.spans}
	for _, found := range r.rows {
		h.Rows = append(h.Rows, len(found))
	}
	err := encoder.Encode(h)
	for _, found := range r.rows {
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(found)), rowsInABlock) {
			err = cmp.Or(err, encoder.Encode(blockOf(found, ids)))
		}
	}
	return err
}

func blockOf(found rows, ids []string) block {
	b, last := block{IDs: ids, Words: map[int]*model.Word{}}, int64(0)
	for _, id := range ids {
		row := found[id]
		b.Names, b.Owners, b.Samples = append(b.Names, row.name), append(b.Owners, row.owner), append(b.Samples, len(row.samples))
		for _, sample := range row.samples {
			if sample.Word != nil {
				b.Words[len(b.At)] = sample.Word
			}
			b.At, b.Width, b.Polls = append(b.At, sample.At.UnixNano()-last), append(b.Width, int64(sample.Width)), append(b.Polls, sample.Polls)
			last = sample.At.UnixNano()
			for _, figure := range sample.Figures {
				b.Figures = append(b.Figures, figure.Mean, figure.Min, figure.Max)
			}
		}
	}
	return b
}

func (r *reading) DecodeParts(decoder *gob.Decoder) error {
	var h heading
	if err := decoder.Decode(&h); err != nil {
		return err
	}
	r.rows, r.spans = nil, h.Spans
	for _, left := range h.Rows {
		var found rows
		if r.eachBlock == nil {
			found = make(rows, left)
		}
		for left > 0 {
			var b block
			if err := decoder.Decode(&b); err != nil {
				return err
			}
			if left -= len(b.IDs); r.eachBlock == nil {
				b.addTo(found)
			} else {
				r.eachBlock(b.addTo(make(rows, len(b.IDs))), b.IDs[len(b.IDs)-1])
			}
		}
		r.rows = append(r.rows, found)
	}
	return nil
}

func (b block) addTo(found rows) rows {
	n, at, inputs := 0, int64(0), len(b.Figures)/3/max(len(b.At), 1)
	for item, id := range b.IDs {
		samples := make([]model.Sample, b.Samples[item])
		for i := range samples {
			figures := make([]model.Figure, inputs)
			for j := range figures {
				three := b.Figures[(n*inputs+j)*3:]
				figures[j] = model.Figure{Mean: three[0], Min: three[1], Max: three[2]}
			}
			at += b.At[n]
			samples[i] = model.Sample{At: time.Unix(0, at).UTC(), Width: time.Duration(b.Width[n]), Polls: b.Polls[n], Figures: figures, Word: b.Words[n]}
			n++
		}
		found[id] = &row{name: b.Names[item], owner: b.Owners[item], samples: samples}
	}
	return found
}
