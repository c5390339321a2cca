package change_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

type stored = map[string]any

// approval is a plan as a person was shown it.
type approval struct {
	// steps holds "OP NAME".
	steps map[string]bool
	// at is the oracle's clock then. A resumed job has that of its start, and an undo zero: neither may overrule a later edit.
	at int
	// freesAddresses means that it deletes addresses because their devices go.
	freesAddresses bool
}

// promise is a window whose start was seen.
type promise struct {
	change string
	ends   time.Time
}

// oracle knows what the colleague did and what people approved, and nothing of the journal.
type oracle struct {
	now   func() time.Time
	clock int
	// edits holds, by record and field, when the colleague last set it.
	edits map[string]map[string]int
	// windowed holds the names that a window was approved for, and promised the windows by device id.
	windowed map[string]bool
	promised map[string][]promise
	undone   map[string]bool
	counts   map[string]int
	story    []string
}

func (o *oracle) count(what string) { o.counts[what]++ }

func (o *oracle) tell(format string, args ...any) {
	o.story = append(o.story, o.now().Format("05.000 ")+fmt.Sprintf(format, args...))
}

func (o *oracle) edited(id string, fields ...string) {
	if o.clock++; o.edits[id] == nil {
		o.edits[id] = map[string]int{}
	}
	for _, field := range fields {
		o.edits[id][field] = o.clock
	}
}

func labelOf(r stored) string {
	if r["ipSubnet"] != nil {
		return r["ipAddress"].(string)
	}
	return r["name"].(string)
}

func countLabelled(all map[string]stored, label string) (count int) {
	for _, r := range all {
		if labelOf(r) == label {
			count++
		}
	}
	return count
}

// judge gives what is wrong with one write, from the records before and after it.
func (o *oracle) judge(before, after map[string]stored, shown approval) (faults []string) {
	wrong := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	for id, now := range after {
		label, was := labelOf(now), before[id]
		if was == nil {
			o.count("creates")
			if o.tell("created %s %s", label, id); !shown.steps["create "+label] {
				wrong("the create of %s was not shown", label)
			}
			continue
		}
		for _, field := range slices.Sorted(maps.Keys(now)) {
			if reflect.DeepEqual(was[field], now[field]) || strings.HasPrefix(field, "updated") {
				continue
			}
			o.count("updates")
			o.tell("set %s of %s %s to %v", field, label, id, now[field])
			byWindow := field == "maintenanceMode" && o.windowed[label]
			if !byWindow && !shown.steps["update "+label] && !shown.steps["create "+label] {
				wrong("the update of %s was not shown", label)
			}
			if o.edits[id][field] > shown.at {
				wrong("the colleague's %s of %s is lost", field, label)
			}
			delete(o.edits[id], field)
			if now[field] == false && byWindow && slices.ContainsFunc(o.promised[id], func(p promise) bool { return !o.undone[p.change] && p.ends.After(o.now()) }) {
				wrong("%s left maintenance inside a window", label)
			}
		}
	}
	for id, was := range before {
		if after[id] != nil {
			continue
		}
		label := labelOf(was)
		o.count("deletes")
		if o.tell("deleted %s %s", label, id); !shown.steps["delete "+label] && countLabelled(after, label) == 0 {
			wrong("the delete of %s was not shown", label)
		}
		for field, at := range o.edits[id] {
			if at > shown.at {
				wrong("the colleague's %s of %s is lost", field, label)
			}
		}
		for _, other := range after {
			if shown.freesAddresses && was["ipSubnet"] != nil && other["ipSubnet"] == nil && other["ipAddress"] == label {
				wrong("%s was freed, though %s has it", label, other["name"])
			}
		}
	}
	return faults
}
