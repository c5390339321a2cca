package metrics

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

type Series struct {
	series.Series
	Window when.Window
	// Properties are the names that were read, as the tenant spells them.
	Properties []string
	// rows counts what Lumics sent, with or without values.
	rows int
	// aliases are the descriptions of interfaces, by id.
	aliases map[string]string
	// unmonitored holds the items whose records say so.
	unmonitored map[string]bool
}

// NumberIn reads a figure, which may be sent as text. It is NaN for anything else, infinities too.
func NumberIn(value record.Value) float64 {
	number := value.Num
	if value.Type != gjson.Number {
		var err error
		if number, err = strconv.ParseFloat(strings.TrimSpace(value.Str), 64); err != nil {
			return math.NaN()
		}
	}
	if math.IsInf(number, 0) {
		return math.NaN()
	}
	return number
}

// noReading matches what JavaScript writes for a figure that it could not work out.
var noReading = regexp.MustCompile(`^(NaN|[+-]?Infinity|undefined|null|)$`)

// flatten gives a value's leaves by dotted name, figures in their usual order. Text that is a number becomes one, except in the groups that hold text.
func flatten(name string, value record.Value, into series.Values) series.Values {
	switch textual := strings.HasPrefix(name, "OctetString.") || strings.HasPrefix(name, "status."); {
	case value.IsObject():
	case value.Type == gjson.Null:
		return into
	case !math.IsNaN(NumberIn(value)) && (!textual || value.Type == gjson.Number):
		return append(into, series.Value{Column: name, Number: NumberIn(value)})
	case value.Type == gjson.Number || !textual && noReading.MatchString(value.String()):
		return into
	default:
		return append(into, series.Value{Column: name, Number: math.NaN(), Text: value.String()})
	}
	start := len(into)
	value.ForEach(func(key, member record.Value) bool {
		into = flatten(strings.TrimPrefix(name+"."+key.Str, "."), member, into)
		return true
	})
	slices.SortFunc(into[start:], func(a, b series.Value) int { return series.CompareColumns(a.Column, b.Column) })
	return into
}

// add takes in a reply's rows, leaving out those without values.
func (s *Series) add(reply record.Record, properties []string) error {
	tracks := map[string]int{}
	for _, row := range reply.Get("data").Array() {
		s.rows++
		var values series.Values
		for _, property := range properties {
			values = flatten(property, record.At(row.Get("stats"), property), values)
		}
		if values == nil {
			continue
		}
		timeMs := row.Get("timeMs").Int()
		if timeMs <= 0 {
			return fault.New(fault.InvalidResponse, "Lumics sent a metric row without a time. Try again.")
		}
		item := record.IDOf(row.Get("item"))
		if _, seen := tracks[item]; !seen {
			tracks[item] = len(s.Tracks)
			s.Tracks = append(s.Tracks, series.Track{Item: item, Type: row.Get("type").Str, Device: row.Get("parentId").Str, DeviceName: row.Get("parentName").Str})
		}
		track := &s.Tracks[tracks[item]]
		track.Points = append(track.Points, series.Point{At: time.UnixMilli(timeMs).UTC(), Values: values, Count: int(row.Get("count").Int())})
		for _, value := range values {
			if !slices.Contains(s.Columns, value.Column) {
				s.Columns = append(s.Columns, value.Column)
			}
		}
	}
	for _, at := range tracks {
		slices.SortStableFunc(s.Tracks[at].Points, func(a, b series.Point) int { return a.At.Compare(b.At) })
	}
	return nil
}

// under returns the columns that are, or lie below, a name.
func under(columns []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return column != name && !strings.HasPrefix(column, name+".") })
}

// Choose gives the columns that fields asks for: nil for the usual ones, and empty for all.
func (s Series) Choose(fields []string) (columns []string, _ error) {
	all := append(strings.Fields("time item name type device deviceName count"), s.Columns...)
	switch {
	case fields == nil:
		columns = []string{"time"}
		if slices.ContainsFunc(s.Tracks, func(t series.Track) bool { return t.Item != "" }) {
			columns = append(columns, "item", "name")
		}
		if slices.ContainsFunc(s.Tracks, func(t series.Track) bool { return t.DeviceName != "" }) {
			columns = append(columns, "deviceName")
		}
		return append(columns, s.Columns...), nil
	case len(fields) == 0:
		return all, nil
	}
	columns = []string{"time"}
	if len(s.Tracks) > 1 {
		columns = append(columns, "item")
	}
	lumicsNames := map[string]string{"timeMs": "time", "parentId": "device", "parentName": "deviceName", "id": "item", "_id": "item"}
	for _, field := range fields {
		chosen := under(all, cmp.Or(lumicsNames[field], strings.TrimPrefix(field, "stats.")))
		if field == "stats" {
			chosen = s.Columns
		}
		if len(chosen) == 0 && len(s.Tracks) > 0 {
			return nil, fault.Invalid("fields: this series has no %q. It has %s.", words.Clip(field, 100), words.Some(all, 30))
		}
		for _, column := range chosen {
			if !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	return columns, nil
}
