package query

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// class is what a value is compared as. Classes sort in this order.
type class int

const (
	numberClass class = iota
	addressClass
	timeClass
	textClass
	blankClass
)

// key is a value ready for comparing.
type key struct {
	class  class
	number float64
	// minor holds the further parts of a dotted version, so that 4.12 follows 4.9.
	minor []float64
	addr  netip.Addr
	text  string
}

var dottedNumber = regexp.MustCompile(`^-?\d{1,15}(\.\d{1,15})*$`)

func keyOf(value record.Value) key {
	switch {
	case isBlank(value):
		return key{class: blankClass}
	case value.Type == gjson.Number:
		return key{class: numberClass, number: value.Num}
	}
	return keyOfText(value.String())
}

func keyOfText(text string) key {
	text = strings.TrimSpace(text)
	if form := address.Read(text); form.Addr.IsValid() {
		return key{class: addressClass, addr: form.Addr, number: float64(max(0, form.Range.Bits()))}
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return key{class: timeClass, number: float64(t.UnixMilli())}
		}
	}
	if dottedNumber.MatchString(text) {
		var parts []float64
		for part := range strings.SplitSeq(text, ".") {
			number, _ := strconv.ParseFloat(part, 64) // The pattern admits only numbers.
			parts = append(parts, number)
		}
		return key{class: numberClass, number: parts[0], minor: parts[1:]}
	}
	return key{class: textClass, text: strings.ToLower(text)}
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.class, other.class), k.addr.Compare(other.addr), cmp.Compare(k.number, other.number),
		slices.Compare(k.minor, other.minor), strings.Compare(k.text, other.text))
}

// Sorted orders records by a field, those without it last, and ties by name and id, so that pages never overlap.
func Sorted(records []record.Record, field string, descending bool) []record.Record {
	type keyed struct {
		key
		tie    string
		record *record.Record
	}
	list := make([]keyed, len(records))
	for i, r := range records {
		list[i] = keyed{keyOf(r.Get(field)), strings.ToLower(r.Text("name")) + "\x00" + r.ID(), &records[i]}
	}
	slices.SortStableFunc(list, func(a, b keyed) int {
		order := a.compare(b.key)
		if descending && a.class != blankClass && b.class != blankClass {
			order = -order
		}
		return cmp.Or(order, strings.Compare(a.tie, b.tie))
	})
	sorted := make([]record.Record, len(list))
	for i, entry := range list {
		sorted[i] = *entry.record
	}
	return sorted
}
