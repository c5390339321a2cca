package apicheck

import (
	"context"
	"net/http"
	"path"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

func (s *survey) types(ctx context.Context) ([]record.Value, reply) {
	return s.list(ctx, lumics.ComponentTypes(s.company).List(0))
}

func (s *survey) componentTypes(ctx context.Context) Finding {
	types, r := s.types(ctx)
	if r.failed() {
		return unread("the component types", r)
	}
	if len(types) == 0 {
		return Unsettled.because("no component types")
	}
	whole := count(types, func(t record.Value) bool { return idOf(t) != "" && t.Get("module").Str != "" })
	return holdsIf(whole == len(types)).because("%d of %d have both", whole, len(types))
}

// typeForms is one snmp component type, as the rule derives it from a definition.
type typeForms struct {
	singular, plural string
	matched, listed  int // how many component types the rule accounts for, of how many
}

// withItemType runs a probe that needs a type whose singular and plural differ.
func (s *survey) withItemType(ctx context.Context, probe func(subject, typeForms) Finding) Finding {
	return s.withSeries(ctx, func(on subject, _ reply) Finding {
		types, r := s.types(ctx)
		if r.failed() {
			return unread("the component types", r)
		}
		definitions, r := s.list(ctx, lumics.Definitions())
		if r.failed() {
			return unread("the definitions", r)
		}
		unmatched, forms := idsOf(types), typeForms{listed: len(types)}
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

func (s *survey) singularItemType(ctx context.Context) Finding {
	return s.withItemType(ctx, func(on subject, forms typeForms) Finding {
		r := s.series(ctx, on, "itemType", forms.singular)
		verdict := holdsIf(!r.failed())
		if !r.answered() {
			verdict = Unsettled
		}
		return verdict.because("the one tried: %s; definitions account for %d of %d types", r.outcome(), forms.matched, forms.listed)
	})
}

func (s *survey) pluralItemType(ctx context.Context) Finding {
	return s.withItemType(ctx, func(on subject, forms typeForms) Finding {
		return expect(http.StatusBadRequest, s.series(ctx, on, "itemType", forms.plural))
	})
}
