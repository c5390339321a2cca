package sqlbox

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // It must be ready before a worker starts.

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
)

// collations are those that the declarations name.
func (w *worker) collations() map[string]func(a, b string) int {
	byKey := func(as Type) func(a, b string) int {
		key := remembering(100_000, func(text string) string { return w.key(as, text) })
		return func(a, b string) int { return strings.Compare(key(a), key(b)) }
	}
	return map[string]func(a, b string) int{"name": compareNames, "address": byKey(Address), "mac": byKey(MAC), "moment": byKey(Time)}
}

func compareNames(a, b string) int {
	if a == b {
		return 0
	}
	a, b = naming.Fold(a), naming.Fold(b)
	if order := naming.CompareFolded(a, b); order != 0 {
		return order
	}
	return strings.Compare(a, b)
}

// key is the same for two texts that are equal as a type.
func (w *worker) key(as Type, text string) string {
	switch as {
	case Address:
		if key := addressKey(text); key != "" {
			return key
		}
	case MAC:
		if digits := address.MACDigits(text); digits != "" {
			return digits
		}
	case Time:
		if at, is := w.readTime(text); is {
			return at.UTC().Format("2006-01-02t15:04:05.000")
		}
	}
	return naming.Fold(text)
}

// readTime takes a time without a zone to be in the statement's if it is written there. SQLite's functions give theirs in UTC.
func (w *worker) readTime(text string) (time.Time, bool) {
	spelled := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if at, err := time.Parse(layout, spelled); err == nil {
			return at, true
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, spelled); err == nil {
			if w.quotes(text) {
				at, _ = time.ParseInLocation(layout, spelled, w.useZone())
			}
			return at, true
		}
	}
	return time.Time{}, false
}

func (w *worker) useZone() *time.Location {
	w.zoned = true
	return w.zone
}

// addressKey sorts IPv4 before IPv6, and a range before the narrower ones in it. It is empty for what is neither address nor range.
func addressKey(text string) string {
	form := address.Read(text)
	if !form.Addr.IsValid() {
		return ""
	}
	bits := form.Addr.BitLen()
	if form.IsNetwork() {
		bits = form.Range.Bits()
	}
	return hex.EncodeToString(slices.Concat([]byte{byte(form.Addr.BitLen() / 32)}, form.Addr.AsSlice(), []byte{byte(bits)}))
}
