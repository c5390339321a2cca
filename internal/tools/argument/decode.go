package argument

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Limits on what one argument may hold.
const (
	MaxTextBytes     = 10_000
	MaxLongTextBytes = 1_000_000
	MaxItems         = 200
)

// clientExtras are names that some clients add to every call: n8n, and Gemini CLI.
var clientExtras = []string{"toolCallId", "sessionId", "action", "chatInput", "wait_for_previous"}

// Decode reads a call's arguments into the structs that targets point to.
func Decode(arguments []byte, targets ...any) error {
	if record.TooDeep(arguments) {
		return fault.Invalid("The arguments are nested more than %d deep. Send a flat JSON object of names and values.", record.MaxDepth)
	}
	object := unquoted(gjson.ParseBytes(arguments))
	if object.Type != gjson.Null && !object.IsObject() {
		return fault.Invalid("The arguments must be a JSON object of names and values.")
	}
	structs := make([]reflect.Value, len(targets))
	for i, target := range targets {
		structs[i] = reflect.ValueOf(target).Elem()
	}
	return decodeObject("", object, structs...)
}

// unquoted reads an array, an object or null that was sent as JSON text.
func unquoted(value record.Value) record.Value {
	if text := strings.TrimSpace(value.Str); text != "" && (text[0] == '[' || text[0] == '{' || text == "null") && !record.TooDeep(text) && gjson.Valid(text) {
		return gjson.Parse(text)
	}
	return value
}

func decodeObject(prefix string, object record.Value, structs ...reflect.Value) error {
	given := object.Map()
	var valid []string
	for _, target := range structs {
		valid = append(valid, names(Of(target.Type()))...)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case prefix == "" && slices.Contains(clientExtras, name):
		case len(valid) == 0:
			return fault.Invalid("There is no argument %q: this tool takes none.", words.Clip(name, 60))
		case !slices.Contains(valid, name):
			return fault.Invalid("There is no argument %q. The valid ones are: %s.", prefix+words.Clip(name, 60), strings.Join(valid, ", "))
		}
	}
	for _, target := range structs {
		for _, p := range Of(target.Type()) {
			value := given[p.Name]
			field := target.FieldByIndex(p.index)
			p.Name = prefix + p.Name
			if err := p.decode(value, field); err != nil {
				return err
			}
			if p.Required && isUnset(field) {
				return fault.Invalid("%s is required. %s", p.Name, p.Doc)
			}
		}
	}
	return nil
}

func isUnset(field reflect.Value) bool {
	if field.Kind() == reflect.Pointer && !field.IsNil() && field.Elem().Kind() == reflect.String {
		field = field.Elem()
	}
	return field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0
}

func (p Parameter) decode(value record.Value, into reflect.Value) error {
	switch target := into.Addr().Interface().(type) {
	case *Nullable:
		target.Null = value.Raw == "null"
		return p.decode(value, reflect.ValueOf(&target.Text).Elem())
	case *Open:
		target.Value = value
		return p.checkSize(value.Raw)
	}
	if typeName(into.Type()) != "string" || p.Enum != nil {
		value = unquoted(value)
		if value.Type == gjson.String && strings.TrimSpace(value.Str) == "" {
			return nil
		}
	}
	if elements := value.Array(); value.IsArray() && len(elements) == 1 && typeName(into.Type()) != "array" && elements[0].Type != gjson.JSON {
		return p.decode(elements[0], into)
	}
	if value.Type == gjson.Null || p.isFiller(value) {
		return nil
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return p.decode(value, into.Elem())
	case reflect.Slice:
		return p.decodeList(value, into)
	case reflect.Struct:
		if !value.IsObject() {
			return p.mustBe(value, "an object with "+strings.Join(names(Of(into.Type())), " and "))
		}
		return decodeObject(p.Name+".", value, into)
	}
	if value.Type == gjson.JSON {
		return p.mustBe(value, "a single "+typeName(into.Type()))
	}
	return p.decodeScalar(value, into)
}

// isFiller reports a zero where none can be meant, as a model sends for an option that it does not use.
func (p Parameter) isFiller(value record.Value) bool {
	if p.Min == nil || *p.Min < 1 || p.Type() != "integer" {
		return false
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	return err == nil && number == 0
}

func (p Parameter) decodeScalar(value record.Value, into reflect.Value) error {
	text := strings.TrimSpace(value.Str)
	if value.Type != gjson.String {
		text = value.Raw
	} else if p.long {
		text = value.Str
	}
	switch into.Kind() {
	case reflect.Bool:
		truth, known := words.Truth(text)
		if !known {
			return p.mustBe(value, "true or false")
		}
		into.SetBool(truth)
	case reflect.Float64, reflect.Int:
		if into.Kind() == reflect.Float64 {
			// Lumics gives percentages from 0 to 100, so 90% is 90.
			text = strings.TrimSpace(strings.TrimSuffix(text, "%"))
		}
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return p.mustBe(value, "a number")
		}
		if into.Kind() == reflect.Float64 {
			into.SetFloat(number)
			return nil
		}
		if least, most := p.bounds(math.MaxInt32); number != math.Trunc(number) || number < float64(least) || number > float64(most) {
			return p.mustBe(value, "a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
		}
		into.SetInt(int64(number))
	default:
		if p.Enum != nil {
			at := slices.IndexFunc(p.Enum, func(choice string) bool { return strings.EqualFold(choice, text) })
			if at < 0 {
				at = slices.IndexFunc(p.Enum, func(choice string) bool { return respells(text, choice) })
			}
			if at < 0 {
				return p.mustBe(value, "one of "+strings.Join(p.Enum, ", "))
			}
			text = p.Enum[at]
		}
		into.SetString(text)
	}
	return p.checkSize(text)
}

func (p Parameter) decodeList(value record.Value, into reflect.Value) error {
	items := value.Array()
	if into.Type().Elem().Kind() == reflect.String {
		items = nil
		for _, item := range value.Array() {
			// A name in an array may hold a comma; only a list declared as text is split there too.
			if item.Type != gjson.String || p.neverSplit || value.IsArray() && !p.declaredAsText {
				items = append(items, item)
				continue
			}
			for part := range strings.SplitSeq(item.Str, ",") {
				items = append(items, record.ValueOf(part))
			}
		}
		items = slices.DeleteFunc(items, func(item record.Value) bool { return strings.TrimSpace(item.String()) == "" })
	}
	if _, most := p.bounds(MaxItems); len(items) > most {
		return fault.Invalid("%s has %d items, and at most %d are taken. Split the call.", p.Name, len(items), most)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Type == gjson.Null {
			return p.mustBe(value, "a list without null in it")
		}
		if err := (Parameter{Name: p.Name}).decode(item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (p Parameter) bounds(ceiling int) (least, most int) {
	if p.Min != nil {
		least = *p.Min
	}
	most = ceiling
	if p.Max != nil {
		most = *p.Max
	}
	return least, most
}

func (p Parameter) checkSize(text string) error {
	most := MaxTextBytes
	if p.long {
		most = MaxLongTextBytes
	}
	if len(text) > most {
		return fault.Invalid("%s is %d bytes long, and at most %d are taken. Shorten it.", p.Name, len(text), most)
	}
	return nil
}

func (p Parameter) mustBe(value record.Value, wanted string) error {
	return fault.Invalid("%s must be %s, not %s.", p.Name, wanted, words.Clip(value.Raw, 60))
}

// respells reports whether text is a choice in the plural, or as results name it: "IP addresses" and "address" for ipaddress.
func respells(text, choice string) bool {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	return slices.ContainsFunc([]string{choice, strings.TrimPrefix(choice, "ip")}, func(word string) bool {
		return text == word || text == word+"s" || text == word+"es"
	})
}
