// Package apicheck tries what is assumed of the Lumics API against one tenant, by reads alone.
//
// Users send its findings to strangers, so a finding holds only counts,
// statuses, error codes and fixed words, and never text from Lumics.
package apicheck

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// MaxRequests is the most requests that Run makes, apart from the client's retries and sign-ins.
const MaxRequests = 71

// Verdict is what a probe showed of an assumption.
type Verdict string

const (
	Holds     Verdict = "holds"
	Differs   Verdict = "differs"
	Learned   Verdict = "learned" // an unknown, now settled
	Unsettled Verdict = "unsettled"
)

type Finding struct {
	Assumption string  `json:"assumption"`
	Verdict    Verdict `json:"verdict"`
	Detail     string  `json:"detail"`
}

type deadlines struct{ usual, summarize time.Duration }

// errSlow tells the deadline of summarize from any other.
var errSlow = errors.New("summarize did not answer")

// Run tries every assumption in turn, each for at most 30 seconds. It passes
// each finding to found, which may be nil, as soon as it is known.
func Run(ctx context.Context, client *lumics.Client, companyID string, found func(Finding)) []Finding {
	return run(ctx, client, companyID, found, deadlines{usual: 30 * time.Second, summarize: 10 * time.Second})
}

func run(ctx context.Context, client *lumics.Client, companyID string, found func(Finding), allowed deadlines) []Finding {
	c := &checker{client: client, company: companyID, allowed: allowed, now: time.Now(), replies: map[string]reply{}}
	findings := make([]Finding, 0, len(probes))
	for _, p := range probes {
		probeCtx, cancel := context.WithTimeout(ctx, allowed.usual)
		finding := p.try(c, probeCtx)
		cancel()
		finding.Assumption = p.assumption
		findings = append(findings, finding)
		if found != nil {
			found(finding)
		}
	}
	return findings
}

// checker is what the probes of one run share.
type checker struct {
	client  *lumics.Client
	company string
	allowed deadlines
	now     time.Time
	replies map[string]reply // by target, so that probes share them
}

// reply is a body or a failure. It keeps no message, since those quote Lumics.
type reply struct {
	body   record.Value
	code   fault.Code // empty on success
	status int
	html   bool
}

func (r reply) failed() bool { return r.code != "" }

func (r reply) rows() []record.Value { return elements(r.body.Get("data")) }

// outcome names the status and code.
func (r reply) outcome() string {
	switch {
	case !r.failed():
		return "served"
	case r.status == 0:
		return string(r.code)
	}
	return fmt.Sprintf("%d %s", r.status, r.code)
}

// get sends a request unless it was sent before.
func (c *checker) get(ctx context.Context, request lumics.Request) reply {
	if known, ok := c.replies[request.Target()]; ok {
		return known
	}
	if ctx.Err() != nil {
		return failure(ctx.Err()) // Not kept: a later probe has time of its own.
	}
	body, err := c.client.Do(ctx, request)
	r := reply{body: body}
	if err != nil {
		r = failure(err)
	}
	c.replies[request.Target()] = r
	return r
}

// list is get for a reply that must be an array.
func (c *checker) list(ctx context.Context, request lumics.Request) ([]record.Value, reply) {
	r := c.get(ctx, request)
	if !r.failed() && !r.body.IsArray() {
		r = reply{code: fault.InvalidResponse}
	}
	return elements(r.body), r
}

type try func(*checker, context.Context) Finding

// probes run in this order. Each comment is the most requests that the probe
// adds to those before it, and they sum to MaxRequests.
var probes = []struct {
	assumption string
	try        try
}{
	{"a high limit is accepted", (*checker).highLimit},               // 8
	{"whether lists have a ceiling", (*checker).ceiling},             // 6
	{"whether lists have a default limit", (*checker).defaultLimit},  // 1
	{"limit is honoured on devices", limitHonoured(devices)},         // 1
	{"limit is honoured on collectors", limitHonoured(collectors)},   // 1
	{"limit is honoured on subnets", limitHonoured(subnets)},         // 1
	{"limit is honoured on groups", limitHonoured(groups)},           // 1
	{"limit is honoured on addresses", limitHonoured(addresses)},     // 1
	{"there is no paging", (*checker).noPaging},                      // 1
	{"usedCount is close to the address list", (*checker).usedCount}, // 0

	{"how devices name their id", idKeys(devices)},            // 1
	{"how collectors name their id", idKeys(collectors)},      // 1
	{"how subnets name their id", idKeys(subnets)},            // 1
	{"groups say id in lists and _id singly", idKeys(groups)}, // 1
	{"how addresses name their id", idKeys(addresses)},        // 1

	{"/me names the company", (*checker).ownCompany},                   // 1
	{"what an unseen company gives", (*checker).unseenCompany},         // 1
	{"whether the admingroups form is served", (*checker).adminGroups}, // 1
	{"an unrouted path is a JSON 404", (*checker).unrouted},            // 1
	{"a missing device is a 404", (*checker).missingDevice},            // 1
	{"how long a token is", (*checker).tokenLength},                    // 0
	{"whether a bearer token may mint another", (*checker).minting},    // 0

	{"component types have an id and a module", (*checker).componentTypes},    // 1
	{"summaries list items by class", (*checker).summariesShape},              // 0
	{"properties drops items from summaries", (*checker).summariesProperties}, // 1
	{"a device's series is served", (*checker).seriesServed},                  // 1
	{"whether a series echoes its window", (*checker).windowEcho},             // 0
	{"a series requires properties", required("properties")},                  // 1
	{"a series requires dataPoints", required("dataPoints")},                  // 1
	{"a wrong metric name is not an error", (*checker).wrongMetric},           // 1
	{"a definition gives the singular itemType", (*checker).singularItemType}, // 2
	{"a plural itemType is a 400", (*checker).pluralItemType},                 // 1
	{"whether a module goes by its key or its value", (*checker).moduleName},  // 2

	{"whether itemType=device gives a device's own series", (*checker).deviceItemType}, // 1
	{"whether a bare group gives its metrics", (*checker).bareGroup},                   // 1
	{"what ping measures", (*checker).pingMetrics},                                     // 1
	{"what aggregate=false gives", (*checker).unaggregated},                            // 1
	{"whether figures come as text", (*checker).figuresAsText},                         // 0
	{"how often devices are polled", (*checker).pollInterval},                          // 3
	{"whether devices are polled together", (*checker).pollMoments},                    // 0
	{"how summaries treat a short window", summaryWindow(0)},                           // 1
	{"how summaries treat a month-old window", summaryWindow(30 * 24 * time.Hour)},     // 1

	{"which statuses occur", (*checker).statusValues},               // 6
	{"whether a roll-up keeps a status", (*checker).rolledUpStatus}, // 1
	{"whether components have a name", (*checker).componentNames},   // 6
	{"which type interfaces have", (*checker).interfaceType},        // 0
	{"where an interface's speed is", (*checker).interfaceSpeed},    // 2
	{"what ifInOctets measures", (*checker).trafficUnit},            // 1

	// These come last because they may keep Lumics busy.
	{"whether summaries serve components", (*checker).summariesOfComponents},      // 1
	{"what a summary's parents holds", (*checker).summaryParents},                 // 0
	{"the company series is served without lastMetric", (*checker).companyServed}, // 1
	{"the company series is a 500 with lastMetric", (*checker).companyLastMetric}, // 1
	{"summarize does not answer promptly", (*checker).summarize},                  // 1
}
