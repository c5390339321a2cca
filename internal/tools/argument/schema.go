// Package argument derives a tool's schema from its argument structs, and
// reads into them the loose forms that clients send.
//
// A field's json tag names it and its doc tag describes it. Its arg tag may
// hold "required", "whole" (list items are never split at commas), "text" (a
// list that is declared as one comma-separated string), "long" (a pasted
// document, kept as it is), min=N, max=N (a value,
// or a list's length) and enum=a|b. A pointer tells a zero from an absent value.
package argument

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// Nullable is text for which null may mean more than absent.
type Nullable struct {
	Text *string
	Null bool
}

// Open is any JSON value. It is declared as a string, since some clients refuse an untyped property.
type Open struct{ record.Value }

func (o Open) MarshalJSON() ([]byte, error) { return []byte(o.Raw), nil }

type Parameter struct {
	Name, Doc string
	Required  bool
	Enum      []string
	Min, Max  *int

	neverSplit, declaredAsText, long bool
	goType                           reflect.Type
	index                            []int
}

// Of lists the parameters of a struct type, those of embedded structs included.
func Of(arguments reflect.Type) (parameters []Parameter) {
	for _, field := range reflect.VisibleFields(arguments) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || name == "" {
			continue
		}
		p := Parameter{Name: name, Doc: field.Tag.Get("doc"), goType: field.Type, index: field.Index}
		for option := range strings.SplitSeq(field.Tag.Get("arg"), ",") {
			key, value, _ := strings.Cut(option, "=")
			number, _ := strconv.Atoi(value)
			switch key {
			case "required":
				p.Required = true
			case "whole":
				p.neverSplit = true
			case "text":
				p.declaredAsText = true
			case "long":
				p.long = true
			case "min":
				p.Min = &number
			case "max":
				p.Max = &number
			case "enum":
				p.Enum = strings.Split(value, "|")
			}
		}
		parameters = append(parameters, p)
	}
	return parameters
}

// Type is the parameter's JSON Schema type.
func (p Parameter) Type() string {
	if p.declaredAsText {
		return "string"
	}
	return typeName(p.goType)
}

func typeName(t reflect.Type) string {
	if t == reflect.TypeFor[Nullable]() || t == reflect.TypeFor[Open]() {
		return "string"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Bool:
		return "boolean"
	case reflect.Int:
		return "integer"
	case reflect.Float64:
		return "number"
	case reflect.Slice:
		return "array"
	case reflect.Struct:
		return "object"
	default:
		return "string"
	}
}

// Schema is the JSON Schema of an object with these parameters, in the subset that every client accepts.
func Schema(parameters []Parameter) record.Record {
	var properties []record.Field
	var required []string
	for _, p := range parameters {
		properties = append(properties, record.Set(p.Name, p.schema()))
		if p.Required {
			required = append(required, p.Name)
		}
	}
	schema := record.Of(record.Set("type", "object"), record.Set("properties", record.Of(properties...)))
	if required != nil {
		schema = schema.With(record.Set("required", required))
	}
	return schema
}

func (p Parameter) schema() record.Record {
	t := p.goType
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields := []record.Field{record.Set("type", p.Type())}
	switch p.Type() {
	case "object":
		fields = Schema(Of(t)).Fields()
	case "array":
		fields = append(fields, record.Set("items", Parameter{goType: t.Elem()}.schema()))
	case "integer":
		// The minimum, 0 or 1, is left out: it is obvious, and every word of the tool list costs the user tokens.
		if p.Max != nil {
			fields = append(fields, record.Set("maximum", *p.Max))
		}
	}
	if p.Enum != nil {
		fields = append(fields, record.Set("enum", p.Enum))
	}
	if p.Doc != "" {
		fields = append(fields, record.Set("description", p.Doc))
	}
	return record.Of(fields...)
}

func names(parameters []Parameter) []string {
	list := make([]string, len(parameters))
	for i, p := range parameters {
		list[i] = p.Name
	}
	return slices.Compact(list)
}

// Help describes the parameter for a person, with its limits.
func (p Parameter) Help() string {
	var parts []string
	if p.Required {
		parts = append(parts, "Required")
	}
	if p.Doc != "" {
		parts = append(parts, p.Doc)
	}
	if p.Enum != nil {
		parts = append(parts, "One of "+strings.Join(p.Enum, ", "))
	}
	if p.Max != nil && p.Type() == "integer" {
		least, most := p.bounds(0)
		parts = append(parts, "From "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
	}
	return strings.Join(parts, ". ")
}
