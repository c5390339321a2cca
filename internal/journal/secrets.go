package journal

import (
	"regexp"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

// Lumics is known to keep only ids of credentials in records, but records are open.
var secretName = regexp.MustCompile(`(?i)passw|passphrase|secret|community|token|key$`)

// WithoutSecrets returns a record that is fit for the journal, and the paths of the fields left out of it.
func WithoutSecrets(r record.Record) (_ record.Record, dropped []string) {
	if r.IsZero() {
		return r, nil
	}
	var scrub func(value record.Value, path string) record.Value
	scrub = func(value record.Value, path string) record.Value {
		switch {
		case value.IsArray():
			elements := []record.Record{}
			for _, element := range value.Array() {
				if !element.IsObject() {
					return value
				}
				elements = append(elements, record.Of(record.Members(scrub(element, path))...))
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
		return value
	}
	return record.Of(record.Members(scrub(record.ValueOf(r), ""))...), dropped
}

// withoutSecrets returns a copy, since the entry's own steps must still be sent whole.
func (e *Entry) withoutSecrets() Entry {
	entry := *e
	entry.Steps = nil
	for _, original := range e.Steps {
		step := *original
		step.Before, _ = WithoutSecrets(step.Before)
		step.After, _ = WithoutSecrets(step.After)
		step.Contents = slices.Clone(step.Contents)
		for i, held := range step.Contents {
			step.Contents[i].Record, _ = WithoutSecrets(held.Record)
		}
		entry.Steps = append(entry.Steps, &step)
	}
	return entry
}
