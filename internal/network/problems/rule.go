package problems

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// The issues that records show, and that a rule can be about.
const (
	CollectorNeedsRestart rules.Issue = "collectorNeedsRestart"
	CollectorOutdated     rules.Issue = "collectorOutdated"
	SubnetNearlyFull      rules.Issue = "subnetNearlyFull"
)

// OfRecords are those issues, the most urgent first.
var OfRecords = []rules.Issue{CollectorNeedsRestart, CollectorOutdated, SubnetNearlyFull}

// Rule is a person's change to how something is judged.
type Rule struct {
	// Issue is empty for all that samples show.
	Issue rules.Issue
	// Devices are names, ids, or a name with its id after it in brackets. Where are conditions on devices.
	Devices, Where []string
	// Item is a component's name or alias, a collector's name or a subnet, with * for any text.
	Item string
	// With neither a Threshold nor Mute, it has the built-in limit apply where a wider rule would not.
	Threshold *float64
	Mute      bool
	// From and Until are zero for no bound.
	From, Until time.Time
	Reason, By  string
	At          time.Time
	// Line is where it begins in its file.
	Line int
}

// ID rests on what the rule selects, so that setting the same again replaces it.
func (r Rule) ID() string {
	var devices, where []string
	for _, d := range r.Devices {
		devices = append(devices, deviceKey(d))
	}
	for _, condition := range r.Where {
		where = append(where, naming.Fold(condition))
	}
	slices.Sort(devices)
	slices.Sort(where)
	selects := fmt.Appendf(nil, "%q %q %q %q", r.Issue, devices, where, naming.Interface(r.Item))
	// One that ends must not take the place of one that does not.
	if !r.From.IsZero() {
		selects = fmt.Appendln(selects, r.From.Unix(), r.Until.Unix())
	} else if !r.Until.IsZero() {
		selects = append(selects, " for a while"...)
	}
	return shortID("r", 5, selects)
}

var namedID = regexp.MustCompile(`\(([0-9a-fA-F]{24})\)\s*$`)

// deviceKey is the id in an entry of Devices, or else the name.
func deviceKey(entry string) string {
	if found := namedID.FindStringSubmatch(entry); found != nil {
		entry = found[1]
	}
	return naming.Fold(entry)
}

// DeviceNames gives Devices without the ids after their names.
func (r Rule) DeviceNames() (names []string) {
	for _, d := range r.Devices {
		names = append(names, cmp.Or(strings.TrimSpace(namedID.ReplaceAllString(d, "")), d))
	}
	return names
}

// Planned reports whether it marks a span as planned time.
func (r Rule) Planned() bool { return r.Mute && !r.From.IsZero() }

// InForce reports whether a time is within its bounds.
func (r Rule) InForce(at time.Time) bool {
	return !at.Before(r.From) && (r.Until.IsZero() || at.Before(r.Until))
}

// moreSpecific is positive if a is. A named device counts most, then conditions, an item, an issue, an end, and last the place in the file.
func moreSpecific(a, b Rule) int {
	rank := func(r Rule) (ranks []int) {
		for _, has := range []bool{r.Devices != nil, r.Where != nil, r.Item != "", r.Item != "" && !strings.Contains(r.Item, "*"), r.Issue != ""} {
			ranks = append(ranks, map[bool]int{true: 1}[has])
		}
		return append(ranks, len(r.Where), -len(r.Devices), map[bool]int{false: 1}[r.Until.IsZero()], r.Line)
	}
	return slices.Compare(rank(a), rank(b))
}

// Issues are those that a rule can be about.
func Issues() (all []rules.Issue) {
	for _, check := range rules.All {
		if check.Standing <= rules.Failure {
			all = append(all, check.Issue)
		}
	}
	return append(all, OfRecords...)
}

// Checked gives the rule with its issue as the rules name it, or says what is wrong with it.
func (r Rule) Checked() (Rule, error) {
	given := strings.TrimSpace(string(r.Issue))
	if r.Issue = issueNamed(given); r.Issue == "" && given != "" {
		var names []string
		for _, issue := range Issues() {
			names = append(names, string(issue))
		}
		return r, fmt.Errorf("issue cannot be %q; it can be %s", words.Clip(given, 40), strings.Join(names, ", "))
	}
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	if r.Item = strings.TrimSpace(r.Item); slices.ContainsFunc(slices.Concat(r.Devices, r.Where), blank) {
		return r, errors.New("a device or a condition is blank; fill it in or take it out")
	}
	check, scoped, ofRecords := rules.Named(r.Issue), r.Devices != nil || r.Where != nil, slices.Contains(OfRecords, r.Issue)
	percent := r.Issue == SubnetNearlyFull || check.Rule != nil && check.Unit == "%"
	switch {
	case r.Mute && r.Threshold != nil:
		return r, errors.New("it has both a threshold and mute; keep one")
	case r.Threshold != nil && r.Issue == "":
		return r, errors.New("a threshold needs an issue, such as saturated")
	case r.Threshold != nil && !percent && check.Level == 0:
		return r, fmt.Errorf("%s has no threshold; mute it instead", r.Issue)
	case r.Threshold != nil && !(*r.Threshold > 0 && *r.Threshold < math.MaxInt32):
		return r, errors.New("threshold must be a number above 0")
	case r.Threshold != nil && percent && (*r.Threshold > 100 || *r.Threshold < 1):
		return r, fmt.Errorf("the threshold of %s is a percentage, from 1 to 100", r.Issue)
	case ofRecords && (scoped || !r.From.IsZero()):
		return r, fmt.Errorf("%s is of no device and has no past; name the collector or subnet as item, and leave out from", r.Issue)
	case r.Item != "" && check.Rule != nil && !slices.Contains(role.OfComponents, check.Kind):
		return r, fmt.Errorf("%s is of whole devices, and item picks components; name the device instead", r.Issue)
	case r.Planned() && r.Until.IsZero():
		return r, errors.New("a mute with from marks planned time, which needs until; leave out from to mute for good")
	case !r.Until.IsZero() && !r.Until.After(r.From):
		return r, errors.New("until is not after from")
	case r.Issue == "" && !scoped && r.Item == "" && !r.Planned():
		return r, errors.New("it would hold for every problem; give an issue, devices, conditions or an item")
	}
	return r, nil
}

// issueNamed also takes what results call an issue once it is over, in any case and with spaces. It is empty for any other.
func issueNamed(given string) rules.Issue {
	same := func(issue rules.Issue) bool {
		return strings.EqualFold(string(issue), strings.NewReplacer(" ", "", "_", "", "-", "").Replace(given))
	}
	for _, issue := range Issues() {
		if check := rules.Named(issue); same(issue) || check.Rule != nil && slices.ContainsFunc(check.Issues(), same) {
			return issue
		}
	}
	return ""
}
