package problems

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Rulebook applies a company's rules. The zero Rulebook has none. It is safe for concurrent use.
type Rulebook struct {
	// Entries has the most specific first.
	Entries []*Entry
}

// Entry is a rule that is ready to be applied.
type Entry struct {
	Rule
	ID string
	// named holds the keys of its Devices, and meeting the ids of those that meet its conditions.
	named, meeting map[string]bool
	item           func(name, alias string) bool
}

// NewRulebook asks meeting for the ids of the devices that meet a rule's conditions. A rule for which that fails is a mistake.
func NewRulebook(all []Rule, meeting func(where []string) (map[string]bool, error)) (b Rulebook, mistakes []Mistake) {
	for _, r := range all {
		e := &Entry{Rule: r, ID: r.ID(), named: map[string]bool{}, item: naming.ItemMatcher(r.Item)}
		for _, d := range r.Devices {
			e.named[deviceKey(d)] = true
		}
		var err error
		if r.Where != nil {
			e.meeting, err = meeting(r.Where)
		}
		if err != nil {
			mistakes = append(mistakes, Mistake{r.Line, err.Error()})
		} else {
			b.Entries = append(b.Entries, e)
		}
	}
	slices.SortStableFunc(b.Entries, func(x, y *Entry) int { return moreSpecific(y.Rule, x.Rule) })
	return b, mistakes
}

func (e *Entry) onDevice(d *model.Device) bool {
	return (e.Where == nil || e.meeting[d.ID]) && (e.Devices == nil || slices.ContainsFunc(keysOf(d), func(key string) bool { return e.named[key] }))
}

// Unknown gives those of its Devices that name none of some devices.
func (e *Entry) Unknown(all []*model.Device) (names []string) {
	if e.Devices == nil {
		return nil
	}
	found := map[string]bool{}
	for _, d := range all {
		for _, key := range keysOf(d) {
			found[key] = true
		}
	}
	for i, name := range e.DeviceNames() {
		if !found[deviceKey(e.Devices[i])] {
			names = append(names, name)
		}
	}
	return names
}

func keysOf(d *model.Device) []string { return []string{d.ID, naming.Fold(d.Name), d.Address} }

// Selects reports whether the rule is about a device or a component, whatever the issue and the time.
func (e *Entry) Selects(item *model.Item) bool {
	return e.onDevice(item.Device) && (e.Item == "" || item.Name != "" && e.item(item.Name, item.Alias))
}

// SelectsRecord is Selects for a collector or a subnet.
func (e *Entry) SelectsRecord(name, description string) bool { return e.item(name, description) }

func (e *Entry) about(issue rules.Issue) bool { return e.Issue == "" || e.Issue == issue }

func (e *Entry) limit(usual rules.Limit) rules.Limit {
	usual.SetBy, usual.Muted, usual.Level = e.ID, e.Mute, *cmp.Or(e.Threshold, &usual.Level)
	return usual
}

// OnDevice gives the rules that may be about a device or its components, which is quicker to apply to each.
func (b Rulebook) OnDevice(d *model.Device) (own Rulebook) {
	for _, e := range b.Entries {
		if e.onDevice(d) {
			own.Entries = append(own.Entries, e)
		}
	}
	return own
}

// winner gives the most specific rule that holds for an issue of an item at a time, or nil.
func (b Rulebook) winner(issue rules.Issue, item *model.Item, at time.Time) *Entry {
	for _, e := range b.Entries {
		if e.about(issue) && !e.Planned() && e.InForce(at) && e.Selects(item) {
			return e
		}
	}
	return nil
}

// Check gives a check with the limit that holds for an item at a time.
func (b Rulebook) Check(check rules.Check, item *model.Item, at time.Time) rules.Check {
	if e := b.winner(check.Issue, item, at); e != nil && check.Standing <= rules.Failure {
		check.Limit = e.limit(check.Limit)
	}
	return check
}

// OfRecord gives the limit that holds for a collector or a subnet at a time.
func (b Rulebook) OfRecord(issue rules.Issue, usual rules.Limit, name, description string, at time.Time) rules.Limit {
	for _, e := range b.Entries {
		if e.Issue == issue && e.InForce(at) && e.SelectsRecord(name, description) {
			return e.limit(usual)
		}
	}
	return usual
}

// Planned gives the rules that mark planned time for an item and an issue.
func (b Rulebook) Planned(issue rules.Issue, item *model.Item) (found []*Entry) {
	for _, e := range b.Entries {
		if e.Planned() && e.about(issue) && e.Selects(item) {
			found = append(found, e)
		}
	}
	return found
}

// Span is from the rule's From to its Until.
func (e *Entry) Span() when.Window { return when.Window{From: e.From, To: e.Until} }
