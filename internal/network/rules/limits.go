package rules

import (
	"slices"
	"time"
)

// All has every rule with its limit, the most urgent first. The limits are those that Zabbix and LibreNMS use, where they have one.
var All = []Check{
	{Unreachable, Limit{Polls: missedPings}},
	{Silent, Limit{For: 15 * time.Minute}},
	{LinkDown, Limit{}},
	{WebDown, Limit{}},
	{ComponentFault, Limit{}},
	{Saturated, Limit{Level: 90, For: 15 * time.Minute}},
	{VolumeFull, Limit{Level: 90}},
	{HighCPU, Limit{Level: busy}},
	{HighMemory, Limit{Level: 90}},
	{PacketLoss, Limit{Level: 20, For: 5 * time.Minute}},
	{LinkErrors, Limit{Level: 2, For: 5 * time.Minute}},
	{LinkDiscards, Limit{Level: 2, For: 5 * time.Minute}},
	{Slow, Limit{Level: 150, For: 5 * time.Minute}},
	{WebSlow, Limit{Level: 2000, For: 5 * time.Minute}},
	{Rebooted, Limit{}},
	{AgentRestarted, Limit{}},
	{Shut, Limit{}},
	{CPUJump, Limit{Level: busy, Rise: 25}},
}

const (
	// busy is the CPU, in percent, from which it is high.
	busy = 90
	// missedPings is how many polls in a row without a reply make a device unreachable.
	missedPings = 3
	// unusedAfter is how long a link is down before it is taken as unused.
	unusedAfter = 30 * 24 * time.Hour
	// leastReturns episodes of one item, each within ReturnsWithin of the last, are one that flaps.
	leastReturns  = 3
	ReturnsWithin = time.Hour
	// briefDip below a level does not end an episode.
	briefDip = 5 * time.Minute
	// nearLimit is the share of a level above which a dip may last for ReturnsWithin, and the episode stays open meanwhile.
	nearLimit = 0.95
	// stale is the age from which a last sample says nothing of now.
	stale = 15 * time.Minute
	// jitter is how far a poll may stray from its time.
	jitter = time.Minute
)

// Severity is lowest for the most urgent rule.
func Severity(rule *Rule) int {
	return slices.IndexFunc(All, func(c Check) bool { return c.Rule == rule })
}

// Named gives the check whose episodes can be called by an issue. Its Rule is nil if there is none.
func Named(issue Issue) Check {
	if at := slices.IndexFunc(All, func(c Check) bool { return slices.Contains(c.Issues(), issue) }); at >= 0 {
		return All[at]
	}
	return Check{}
}

// Grave reports whether an issue is that of a Failure which lasts.
func Grave(issue Issue) bool {
	check := Named(issue)
	return check.Rule != nil && check.Standing == Failure && check.Issue == issue
}

// Issues are all that a rule's episodes can be called.
func (r *Rule) Issues() []Issue {
	return slices.DeleteFunc([]Issue{r.Issue, r.Cleared, r.Brief}, func(issue Issue) bool { return issue == "" })
}
