package apicheck

import (
	"context"
	"net/http"
	"path"
	"strings"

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

// typeForms is one snmp component type, as the rule derives it from a definition.
type typeForms struct {
	singular, plural string
	matched, listed  int // how many component types the rule accounts for, of how many
}

// withItemType runs a probe that needs a type whose singular and plural differ.
func (c *checker) withItemType(ctx context.Context, probe func(subject, typeForms) Finding) Finding {
	return c.withSeries(ctx, func(on subject, _ reply) Finding {
		types, r := c.types(ctx)
		if r.failed() {
			return couldNotRead("the component types", r)
		}
		definitions, r := c.list(ctx, lumics.Definitions())
		if r.failed() {
			return couldNotRead("the definitions", r)
		}
		unmatched := idsOf(types)
		forms := typeForms{listed: len(types)}
		for _, definition := range definitions {
			_, below, _ := strings.Cut("/"+definition.Get("filePath").Str, "/components/")
			folders, _ := path.Split(below)
			prefix := strings.ReplaceAll(folders, "/", "_")
			singular, plural := prefix+definition.Get("data.itemType").Str, prefix+definition.Get("data.componentAlias").Str
			if !unmatched[plural] {
				continue
			}
			delete(unmatched, plural)
			forms.matched++
			if forms.singular == "" && singular != plural && singular != prefix && strings.HasPrefix(prefix, module+"_") {
				forms.singular, forms.plural = singular, plural
			}
		}
		if forms.singular == "" {
			return Unsettled.because("no type to try: %d definitions account for %d of %d types", len(definitions), forms.matched, forms.listed)
		}
		return probe(on, forms)
	})
}

func (c *checker) singularItemType(ctx context.Context) Finding {
	return c.withItemType(ctx, func(on subject, forms typeForms) Finding {
		r := c.series(ctx, on, "itemType", forms.singular)
		verdict := holdsIf(!r.failed())
		if !r.isConclusive() {
			verdict = Unsettled
		}
		return verdict.because("the one tried: %s; definitions account for %d of %d types", r.outcome(), forms.matched, forms.listed)
	})
}

func (c *checker) pluralItemType(ctx context.Context) Finding {
	return c.withItemType(ctx, func(on subject, forms typeForms) Finding {
		return expectStatus(http.StatusBadRequest, c.series(ctx, on, "itemType", forms.plural))
	})
}
