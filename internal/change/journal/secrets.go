package journal

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// Lumics is known to keep only ids of credentials in records, but records are open.
var secretName = regexp.MustCompile(`(?i)passw|passphrase|(auth|priv)_?pass|pwd|psk|secret|community|token|key$`)

// WithoutSecrets returns a record that is fit for the journal, and the paths of the fields left out of it or redacted.
func WithoutSecrets(r record.Record) (_ record.Record, dropped []string) {
	if r.IsZero() {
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
		if text := credential.Redact(value.Str); text != value.Str {
			dropped = append(dropped, strings.TrimSuffix(path, "."))
			return record.ValueOf(text)
		}
		return value
	}
	return record.Of(record.Members(scrub(record.ValueOf(r), ""))...), dropped
}

// withoutSecrets returns a copy, since the step itself must still be sent whole.
func (s *Step) withoutSecrets() *Step {
	step := *s
	step.Before, _ = WithoutSecrets(step.Before)
	step.After, _ = WithoutSecrets(step.After)
	step.Contents = slices.Clone(step.Contents)
	for i, held := range step.Contents {
		step.Contents[i].Record, _ = WithoutSecrets(held.Record)
	}
	return &step
}
