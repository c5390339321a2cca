// Package problems remembers which episode is which problem, and keeps people's notes and limits on them. It reads nothing from Lumics.
package problems

import (
	"cmp"
	"math"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Sighting is one item's time in one trouble, as one look showed it. A trouble of a record, such as a full subnet, has no Device.
type Sighting struct {
	rules.Key
	// Window ends at Seen for one that is Open.
	when.Window
	Open bool
	// Seen is the time up to which the look knew of it.
	Seen time.Time
	State
}

// State is the rest of what is remembered of a sighting. Its JSON is stored, so its names must stay.
type State struct {
	Name  string `json:"name,omitzero"`
	Alias string `json:"alias,omitzero"`
	// Label is the device's name and the item's.
	Label string `json:"label"`
	// Earlier means that it began at some time before From.
	Earlier   bool          `json:"earlier,omitzero"`
	Precision time.Duration `json:"precision,omitzero"`
	// Vague is one that cleared at some time from To to Seen.
	Vague     bool    `json:"vague,omitzero"`
	Brief     bool    `json:"brief,omitzero"`
	Repeats   int     `json:"repeats,omitzero"`
	Mean      float64 `json:"mean,omitzero"`
	Peak      float64 `json:"peak,omitzero"`
	Percent   bool    `json:"percent,omitzero"`
	Direction string  `json:"direction,omitzero"`
	Speed     float64 `json:"speed,omitzero"`
	// Carried is nil if unknown.
	Carried *float64 `json:"carried,omitzero"`
	// Status is a component's own metric, level and text.
	Status [3]string `json:"status,omitzero"`
}

// SightingOf describes an episode of a window that ends at some time.
func SightingOf(e rules.Episode, end time.Time) Sighting {
	s := Sighting{Key: e.Key(), Window: e.Window, Open: e.Open, Seen: end, State: State{
		Name: e.Name, Alias: e.Alias, Label: e.Label(), Earlier: e.Earlier, Precision: e.Precision, Brief: e.Brief, Repeats: e.Repeats,
		Mean: finite(e.Mean), Peak: finite(e.Peak), Percent: e.Check.Unit == "%", Direction: e.Direction, Speed: e.Speed,
	}}
	if s.Open {
		s.Seen = cmp.Or(e.LastSeen, end)
		s.To = when.Earlier(s.To, s.Seen)
	}
	if e.Carried == finite(e.Carried) {
		s.Carried = &e.Carried
	}
	if e.Word != nil {
		s.Status = [3]string{e.Word.Metric, e.Word.Level, e.Word.Text}
	}
	return s
}

func finite(value float64) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// ItemOn gives what a sighting is of.
func (s Sighting) ItemOn(d *model.Device) *model.Item {
	return &model.Item{ID: s.Item, Name: s.Name, Alias: s.Alias, Device: d, Speed: s.Speed}
}

// AsItWas makes an open episode of an open sighting, for an item that could not be read up to a window's end.
func (s Sighting) AsItWas(item *model.Item, check rules.Check, end time.Time) rules.Episode {
	e := rules.Episode{
		Item: item, Check: check, Window: when.Window{From: s.From, To: end}, Open: true, LastSeen: s.Seen, Earlier: s.Earlier, Precision: s.Precision,
		Lasted: s.Length(), Repeats: s.Repeats, Mean: s.Mean, Peak: s.Peak, Direction: s.Direction, Brief: s.Brief, Carried: *cmp.Or(s.Carried, new(math.NaN())),
	}
	if s.Status[0] != "" {
		e.Word = &model.Word{Metric: s.Status[0], Level: s.Status[1], Text: s.Status[2]}
	}
	return e
}

// jitter is how far two looks may differ on when a poll was.
const jitter = time.Minute

// reach is all the time in which it may have been. Rough times of what has a length still overlap the true ones.
func (s Sighting) reach() when.Window {
	if s.Length() == 0 {
		return s.Widened(s.Precision + jitter)
	}
	return s.Widened(jitter)
}

// overlap is how much time a later sighting shares with this one. It is not positive if they are of different episodes.
func (s Sighting) overlap(later Sighting) time.Duration {
	span := later.reach()
	if later.Earlier && s.Open {
		span.From = when.Earlier(span.From, s.From)
	}
	return s.reach().Within(span).Length()
}
