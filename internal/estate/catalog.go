package estate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// DeviceItem is the item type of a device's own metrics.
const DeviceItem = "device"

func (e *Estate) loadCatalog(ctx context.Context, request lumics.Request, enrich func(record.Record) record.Record) ([]record.Record, error) {
	reply, err := e.load(ctx, request.Target(), catalogLife, false, func() (fetched, error) {
		records, err := e.client.List(ctx, request)
		for i, r := range records {
			records[i] = enrich(r)
		}
		return fetched{records: records}, err
	})
	return reply.records, err
}

// Definitions returns the component definitions. Each gains its plural
// componentType, which the component routes take, and its singular itemType,
// which the metric routes take.
func (e *Estate) Definitions(ctx context.Context) ([]record.Record, error) {
	return e.loadCatalog(ctx, lumics.Definitions(), func(definition record.Record) record.Record {
		_, below, found := strings.Cut("/"+definition.Text("filePath"), "/components/")
		if !found {
			return definition
		}
		folders, _ := path.Split(below)
		for field, last := range map[string]string{"componentType": "data.componentAlias", "itemType": "data.itemType"} {
			if name := definition.Text(last); name != "" {
				definition = definition.With(record.Set(field, strings.ReplaceAll(folders, "/", "_")+name))
			}
		}
		return definition
	})
}

// ComponentTypes returns the component types, each with its itemType where a definition gives one.
func (c *Company) ComponentTypes(ctx context.Context) ([]record.Record, error) {
	awaitDefinitions := task.Start(func() ([]record.Record, error) { return c.estate.Definitions(ctx) })
	types, err := c.componentTypes(ctx)
	definitions, unread := awaitDefinitions()
	if unread != nil {
		caveat.Add(ctx, caveat.Unread.Of("definitions", note.DefinitionsUnread{Why: fault.From(unread).Code}))
	}
	itemTypes := map[string]string{}
	for _, definition := range definitions {
		itemTypes[definition.Text("componentType")] = definition.Text("itemType")
	}
	types = slices.Clone(types)
	for i, componentType := range types {
		if itemType := itemTypes[componentType.ID()]; itemType != "" {
			types[i] = componentType.With(record.Set("itemType", itemType))
		}
	}
	return types, err
}

func (c *Company) componentTypes(ctx context.Context) ([]record.Record, error) {
	return c.estate.loadCatalog(ctx, lumics.ComponentTypes(c.id).List(0), func(r record.Record) record.Record { return r })
}

// Components returns the set of a component type, which may be given in the singular.
func (c *Company) Components(ctx context.Context, componentType string) (Set, error) {
	componentType = strings.TrimSpace(componentType)
	types, err := c.componentTypes(ctx)
	if err != nil || len(types) == 0 {
		caveat.Add(ctx, caveat.Method.About(componentType, "The component type could not be checked against the tenant's, so an empty list may mean a wrong type."))
		return Set{Kind: Component, ComponentType: componentType}, ctx.Err()
	}
	known := make([]string, len(types))
	for i, listed := range types {
		known[i] = listed.ID()
		if strings.EqualFold(known[i], componentType) {
			return Set{Kind: Component, ComponentType: known[i]}, nil
		}
	}
	if plural := c.translate(ctx, componentType, "componentType"); plural != "" {
		return Set{Kind: Component, ComponentType: plural}, nil
	}
	return Set{}, fault.Invalid("There is no component type %q. The nearest are: %s.",
		words.Clip(componentType, 100), strings.Join(words.Nearest(componentType, known, 5), ", ")).Advising(remedy.FindComponentType, "")
}

// ItemType returns the singular id that the metric routes want. A type that no definition has is left for Lumics to judge.
func (c *Company) ItemType(ctx context.Context, given string) string {
	given = strings.TrimSpace(given)
	if lower := strings.ToLower(given); lower == DeviceItem || lower == "devices" {
		return DeviceItem
	}
	if given == "" {
		return ""
	}
	singular := c.translate(ctx, given, "itemType")
	if singular == "" {
		return given
	}
	if singular != given {
		caveat.Add(ctx, caveat.Method.Of(given, note.ItemTypeRespelled{Given: given, Sent: singular}))
	}
	return singular
}

// NearestItemTypes suggests item types in place of one that Lumics refused.
func (c *Company) NearestItemTypes(ctx context.Context, wrong string) []string {
	definitions, _ := c.estate.Definitions(ctx) // Without them, "device" is still worth suggesting.
	known := []string{DeviceItem}
	for _, definition := range definitions {
		if itemType := definition.Text("itemType"); itemType != "" {
			known = append(known, itemType)
		}
	}
	return words.Nearest(wrong, known, 5)
}

// ComponentTypeOf returns the plural form of an item type, or "".
func (c *Company) ComponentTypeOf(ctx context.Context, itemType string) string {
	return c.translate(ctx, itemType, "componentType")
}

// ItemTypeOf returns the singular form of a component type, or "".
func (c *Company) ItemTypeOf(ctx context.Context, componentType string) string {
	return c.translate(ctx, componentType, "itemType")
}

// translate returns the wanted form of a type given in either form, or "" when no readable definition has it.
func (c *Company) translate(ctx context.Context, given, wanted string) string {
	definitions, _ := c.estate.Definitions(ctx)
	for _, form := range []string{wanted, "componentType", "itemType"} {
		for _, definition := range definitions {
			if strings.EqualFold(definition.Text(form), given) {
				return definition.Text(wanted)
			}
		}
	}
	return ""
}

// NameComponents gives those without a name the one in the field that their type's definition names them by.
func (c *Company) NameComponents(ctx context.Context, set Set, components ...record.Record) []record.Record {
	unnamed := func(component record.Record) bool { return component.Text("name") == "" }
	if !slices.ContainsFunc(components, unnamed) {
		return components
	}
	field := c.translate(ctx, set.ComponentType, "data.nameProperty")
	named := slices.Clone(components)
	for i, component := range named {
		named[i] = namedBy(field, component)
	}
	return named
}

// EachComponent passes a set's components to visit, each with its name, and holds none. If the read begins again, restart is
// called first. The doubt is as in List.
func (c *Company) EachComponent(ctx context.Context, set Set, restart func(), visit func(record.Record)) (doubt string, _ error) {
	field := c.translate(ctx, set.ComponentType, "data.nameProperty")
	return c.stream(ctx, set, c.rigor, restart, func(component record.Record) error {
		visit(namedBy(field, component))
		return nil
	})
}

func namedBy(field string, component record.Record) record.Record {
	if field != "" && component.Text("name") == "" && component.Text(field) != "" {
		return component.With(record.Set("name", component.Text(field)))
	}
	return component
}

// InterfaceSets returns the types of component that are called interfaces, or named as IF-MIB names one.
func (c *Company) InterfaceSets(ctx context.Context) (sets []Set, err error) {
	definitions, err := c.estate.Definitions(ctx)
	for _, definition := range definitions {
		componentType := definition.Text("componentType")
		if strings.HasSuffix(componentType, "_interfaces") || slices.Contains([]string{"ifDescr", "ifName"}, definition.Text("data.nameProperty")) {
			sets = append(sets, Set{Kind: Component, ComponentType: componentType})
		}
	}
	return sets, err
}
