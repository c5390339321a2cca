package metrics

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	vocabularyVersion = 2
	vocabularyLife    = 7 * day
)

// Source is how a name was found.
type Source string

const (
	InGroup      Source = "group"
	InDictionary Source = "dictionary"
	InSummary    Source = "summary"
)

// Vocabulary is the metric names of one module on one tenant. It is stored as JSON.
type Vocabulary struct {
	Version int       `json:"version"`
	Module  string    `json:"module"`
	Learned time.Time `json:"learned"`
	// Source is what works on this tenant: InGroup, InDictionary, or empty while that is unknown.
	Source Source `json:"source"`
	// Asked are the user's own names that were tried.
	Asked []string `json:"asked"`
	// Models counts the components, by item type, of the one device of each model that was read.
	Models map[string]map[string]int `json:"models"`
	Names  []Name                    `json:"names"`

	// Counted is when the company's types of component were last sought.
	Counted time.Time `json:"counted,omitzero"`

	// Own counts the components of the devices that this call has read.
	Own holdings `json:"-"`
	// Unsampled counts the devices whose model was not read.
	Unsampled int `json:"-"`
	// Items estimates how many items of each type the company has.
	Items     map[string]int `json:"-"`
	overrides role.Overrides
}

type Name struct {
	ItemType string `json:"itemType"`
	Property string `json:"property"`
	Sample   string `json:"sample"`
	Source   Source `json:"source"`
	// Unit is set once the values have shown it.
	Unit role.Unit `json:"unit,omitzero"`
	// Normal is the number that went with a status of ok, for a metric that has both forms.
	Normal *float64 `json:"normal,omitzero"`
}

// Metric is a name with its meaning. The zero Metric is one that the tenant lacks.
type Metric struct {
	Name
	role.Meaning
}

func (m Metric) Known() bool { return m.Property != "" }

// MeasuredIn is the unit in which the metric is read.
func (m Metric) MeasuredIn() role.Unit { return m.Meaning.Unit }

// IsStatus reports whether a property is a word such as ok, and not a number.
func IsStatus(property string) bool { return strings.HasPrefix(property, "status.") }

func loadVocabulary(company *estate.Company, module string) *Vocabulary {
	var asked []string
	for _, key := range slices.Sorted(maps.Keys(company.MetricRoles())) {
		asked = append(asked, company.MetricRoles()[key].Name)
	}
	v := &Vocabulary{}
	err := json.Unmarshal(company.Learned("metrics "+module), v)
	if v.Version == 1 {
		// Its units rest on evidence that an ordinary network can give.
		v.Version = 2
		for i := range v.Names {
			v.Names[i].Unit = ""
		}
	}
	if err != nil || v.Version != vocabularyVersion || company.Now().Sub(v.Learned).Abs() > vocabularyLife || !slices.Equal(v.Asked, asked) || v.Models == nil {
		v = &Vocabulary{Version: vocabularyVersion, Module: module, Learned: company.Now().Truncate(time.Second), Asked: asked, Models: map[string]map[string]int{}}
	}
	v.overrides = company.MetricRoles()
	return v
}

func (v *Vocabulary) encoded() []byte {
	slices.SortFunc(v.Names, func(a, b Name) int {
		return cmp.Or(cmp.Compare(a.ItemType, b.ItemType), cmp.Compare(a.Property, b.Property))
	})
	content, _ := json.Marshal(v) // It holds nothing that JSON cannot.
	return content
}

func (v *Vocabulary) save(company *estate.Company) { company.Learn("metrics "+v.Module, v.encoded()) }

func (v *Vocabulary) find(itemType, property string) *Name {
	if at := slices.IndexFunc(v.Names, func(n Name) bool { return n.ItemType == itemType && n.Property == property }); at >= 0 {
		return &v.Names[at]
	}
	return nil
}

// add keeps the first sample of a name, unless that was zero.
func (v *Vocabulary) add(name Name) {
	if known := v.find(name.ItemType, name.Property); known == nil {
		v.Names = append(v.Names, name)
	} else {
		known.Normal = cmp.Or(known.Normal, name.Normal)
		if known.Sample == "0" {
			known.Sample = name.Sample
		}
	}
}

// ItemTypes are those that have samples, with or without a known name.
func (v *Vocabulary) ItemTypes() (types []string) {
	for _, counts := range v.Models {
		types = slices.AppendSeq(types, maps.Keys(counts))
	}
	for _, name := range v.Names {
		types = append(types, name.ItemType)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// Metrics are those of an item type, or with "" of all.
func (v *Vocabulary) Metrics(itemType string) (all []Metric) {
	for _, name := range v.Names {
		if itemType != "" && name.ItemType != itemType {
			continue
		}
		meaning := role.Of(v.Module, name.ItemType, name.Property, v.overrides)
		if name.Unit != "" && meaning.Role != "" && !meaning.Overridden() {
			meaning.Unit = name.Unit
		}
		all = append(all, Metric{name, meaning})
	}
	return all
}

// Roles gives the best metric of an item type for each role that it can fill.
func (v *Vocabulary) Roles(itemType string) map[role.Role]Metric {
	best := map[role.Role]Metric{}
	for _, metric := range v.Metrics(itemType) {
		if known := best[metric.Role]; metric.Role != "" && metric.Role != role.None && (!known.Known() || metric.Rank < known.Rank) {
			best[metric.Role] = metric
		}
	}
	return best
}

// TypesWith gives the item types that fill any of some roles.
func (v *Vocabulary) TypesWith(roles ...role.Role) []string {
	return slices.DeleteFunc(v.ItemTypes(), func(itemType string) bool {
		filled := v.Roles(itemType)
		return !slices.ContainsFunc(roles, func(r role.Role) bool { return filled[r].Known() })
	})
}

// LearnUnits records, for later calls, the units that the values of an item type's metrics showed.
func LearnUnits(company *estate.Company, module, itemType string, byProperty map[string]role.Unit) {
	v := loadVocabulary(company, module)
	for property, unit := range byProperty {
		if name := v.find(itemType, property); name != nil {
			name.Unit = unit
		}
	}
	if len(byProperty) > 0 {
		v.save(company)
	}
}
