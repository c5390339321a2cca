package events

import "testing"

func TestCloserLooksDoNotCostASuspectThatOnlyItsSeriesCanSettle(t *testing.T) {
	for name, c := range map[string]struct{ suspects, unsettled, firstLooks, closerLooks int }{
		"room for all":          {suspects: 10, unsettled: 5, firstLooks: 10, closerLooks: 30},
		"few are unsettled":     {suspects: 38, unsettled: 5, firstLooks: 30, closerLooks: 10},
		"the unsettled fit":     {suspects: 38, unsettled: 35, firstLooks: 35, closerLooks: 5},
		"too many to read them": {suspects: 60, unsettled: 50, firstLooks: 30, closerLooks: 10},
	} {
		budget, firstLooks, closerLooks := NewBudget(40), 0, 0
		budget.reserve(c.suspects, c.unsettled)
		budget.reserve(0, 0) // Another kind of event shares the budget.
		for range c.suspects {
			if budget.spend(true) {
				firstLooks++
			}
			for budget.spend(false) {
				closerLooks++
			}
		}
		if firstLooks != c.firstLooks || closerLooks != c.closerLooks {
			t.Errorf("%s: %d first looks and %d closer ones", name, firstLooks, closerLooks)
		}
	}
}
