package credential

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// Lumics is known to keep only ids of credentials in records, but records are open.
var secretName = regexp.MustCompile(`(?i)passw|passphrase|(auth|priv)_?pass|pwd|psk|secret|community|token|key$`)

// WithoutSecrets returns a record that is fit to be stored, and the paths of the fields left out of it or redacted.
func WithoutSecrets(r record.Record) (_ record.Record, dropped []string) {
	if !mayHoldSecret(r.Raw()) {
		return r, nil
	}
	var scrub func(value record.Value, path string) record.Value
	scrub = func(value record.Value, path string) record.Value {
		switch {
		case value.IsArray():
			elements := []json.RawMessage{}
			for _, element := range value.Array() {
				elements = append(elements, json.RawMessage(scrub(element, path).Raw))
			}
			return record.ValueOf(elements)
		case value.IsObject():
			var kept []record.Field
			for _, field := range record.Members(value) {
				if secretName.MatchString(field.Name) {
					dropped = append(dropped, path+field.Name)
				} else {
					kept = append(kept, record.Field{Name: field.Name, Value: scrub(field.Value, path+field.Name+".")})
				}
			}
			return record.ValueOf(record.Of(kept...))
		}
		if text := Redact(value.Str); text != value.Str {
			dropped = append(dropped, strings.TrimSuffix(path, "."))
			return record.ValueOf(text)
		}
		return value
	}
	return record.Of(record.Members(scrub(record.ValueOf(r), ""))...), dropped
}

// mayHoldSecret spares most records the search. An escape could spell anything.
func mayHoldSecret(object string) bool {
	object = strings.ToLower(object)
	return slices.ContainsFunc([]string{"pass", "pwd", "psk", "secret", "community", "token", `key"`, "eyj", `\u`}, func(hint string) bool { return strings.Contains(object, hint) })
}
