package apicheck

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

func (c *checker) types(ctx context.Context) ([]record.Value, reply) {
	return c.list(ctx, lumics.ComponentTypes(c.company).List(0))
}

func (c *checker) componentTypes(ctx context.Context) Finding {
	types, r := c.types(ctx)
	if r.failed() {
		return couldNotRead("the component types", r)
	}
	if len(types) == 0 {
		return Unsettled.because("no component types")
	}
	complete := count(types, func(t record.Value) bool { return idOf(t) != "" && t.Get("module").Str != "" })
	return holdsIf(complete == len(types)).because("%d of %d have both", complete, len(types))
}

// typeForms is one component type, as the rule derives it from a definition.
type typeForms struct{ prefix, singular, plural, nameProperty string }

func (c *checker) definedTypes(ctx context.Context) ([]typeForms, reply) {
	definitions, r := c.list(ctx, lumics.Definitions())
	defined := make([]typeForms, len(definitions))
	for i, definition := range definitions {
		_, below, _ := strings.Cut("/"+definition.Get("filePath").Str, "/components/")
		folders, _ := path.Split(below)
		prefix, data := strings.ReplaceAll(folders, "/", "_"), definition.Get("data")
		defined[i] = typeForms{prefix, prefix + data.Get("itemType").Str, prefix + data.Get("componentAlias").Str, data.Get("nameProperty").Str}
	}
	return defined, r
}

// formsOf gives the zero typeForms for an item type that no definition has.
func (c *checker) formsOf(ctx context.Context, itemType string) (typeForms, reply) {
	defined, r := c.definedTypes(ctx)
	if at := slices.IndexFunc(defined, func(forms typeForms) bool { return forms.singular == itemType }); at >= 0 {
		return defined[at], r
	}
	return typeForms{}, r
}

func (c *checker) recordOf(ctx context.Context, one component) (typeForms, reply) {
	forms, r := c.formsOf(ctx, one.itemType)
	switch {
	case r.failed():
		return forms, r
	case forms.plural == "":
		return forms, reply{code: fault.NotFound}
	}
	return forms, c.get(ctx, lumics.Components(c.company, forms.plural).Get(one.id))
}

// componentNames reads one component of each of up to six types, since a list of them covers the whole company.
func (c *checker) componentNames(ctx context.Context) Finding {
	return c.withComponents(ctx, func(all []component) Finding {
		var read, named, byProperty int
		var last reply
		tried := map[string]bool{}
		for _, one := range all {
			if tried[one.itemType] || len(tried) == 6 {
				continue
			}
			tried[one.itemType] = true
			var forms typeForms
			if forms, last = c.recordOf(ctx, one); last.failed() {
				continue
			}
			read++
			if last.body.Get("name").String() != "" {
				named++
			}
			if forms.nameProperty != "" && record.At(last.body, forms.nameProperty).String() != "" {
				byProperty++
			}
		}
		if read == 0 {
			return couldNotRead("a component", last)
		}
		answer := "yes"
		if named < read {
			answer = "no"
		}
		return Learned.because("%s: of %d components, each of another type, %d have a name and %d their nameProperty", answer, read, named, byProperty)
	})
}

// withItemType runs a probe that needs an snmp type whose singular and plural differ.
// It also says how many of the component types the rule accounts for.
func (c *checker) withItemType(ctx context.Context, probe func(on subject, forms typeForms, coverage string) Finding) Finding {
	return c.withSeries(ctx, func(on subject, _ reply) Finding {
		types, r := c.types(ctx)
		if r.failed() {
			return couldNotRead("the component types", r)
		}
		defined, r := c.definedTypes(ctx)
		if r.failed() {
			return couldNotRead("the definitions", r)
		}
		unmatched, matched := idsOf(types), 0
		var chosen typeForms
		for _, forms := range defined {
			if !unmatched[forms.plural] {
				continue
			}
			delete(unmatched, forms.plural)
			matched++
			if chosen.singular == "" && forms.singular != forms.plural && forms.singular != forms.prefix && strings.HasPrefix(forms.prefix, module+"_") {
				chosen = forms
			}
		}
		coverage := fmt.Sprintf("definitions account for %d of %d types", matched, len(types))
		if chosen.singular == "" {
			return Unsettled.because("no type to try: %s", coverage)
		}
		return probe(on, chosen, coverage)
	})
}

func (c *checker) singularItemType(ctx context.Context) Finding {
	return c.withItemType(ctx, func(on subject, forms typeForms, coverage string) Finding {
		r := c.itemsSeries(ctx, on, forms.singular)
		verdict := holdsIf(!r.failed())
		if !r.isConclusive() {
			verdict = Unsettled
		}
		return verdict.because("the one tried: %s; %s", r.outcome(), coverage)
	})
}

func (c *checker) pluralItemType(ctx context.Context) Finding {
	return c.withItemType(ctx, func(on subject, forms typeForms, _ string) Finding {
		return expectStatus(http.StatusBadRequest, c.itemsSeries(ctx, on, forms.plural))
	})
}
