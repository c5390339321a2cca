package apicheck

import "context"

type try func(*survey, context.Context) Finding

// probes run in this order. Each comment is the most requests that the probe
// adds to those before it, and they sum to MaxRequests.
var probes = []struct {
	assumption string
	try        try
}{
	{"a high limit is accepted", (*survey).highLimit},               // 8
	{"whether lists have a ceiling", (*survey).ceiling},             // 6
	{"whether lists have a default limit", (*survey).defaultLimit},  // 1
	{"limit is honoured on devices", limitHonoured(devices)},        // 1
	{"limit is honoured on collectors", limitHonoured(collectors)},  // 1
	{"limit is honoured on subnets", limitHonoured(subnets)},        // 1
	{"limit is honoured on groups", limitHonoured(groups)},          // 1
	{"limit is honoured on addresses", limitHonoured(addresses)},    // 1
	{"there is no paging", (*survey).noPaging},                      // 1
	{"usedCount is close to the address list", (*survey).usedCount}, // 0

	{"how devices name their id", idKeys(devices)},            // 1
	{"how collectors name their id", idKeys(collectors)},      // 1
	{"how subnets name their id", idKeys(subnets)},            // 1
	{"groups say id in lists and _id singly", idKeys(groups)}, // 1
	{"how addresses name their id", idKeys(addresses)},        // 1

	{"/me names the company", (*survey).ownCompany},                   // 1
	{"what an unseen company gives", (*survey).unseenCompany},         // 1
	{"whether the admingroups form is served", (*survey).adminGroups}, // 1
	{"an unrouted path is a JSON 404", (*survey).unrouted},            // 1
	{"a missing device is a 404", (*survey).missingDevice},            // 1
	{"how long a token is", (*survey).tokenLength},                    // 0
	{"whether a bearer token may mint another", (*survey).minting},    // 0

	{"component types have an id and a module", (*survey).componentTypes},    // 1
	{"summaries list items by class", (*survey).summariesShape},              // 0
	{"properties drops items from summaries", (*survey).summariesProperties}, // 1
	{"a device's series is served", (*survey).seriesServed},                  // 1
	{"whether a series echoes its window", (*survey).windowEcho},             // 0
	{"a series requires properties", required("properties")},                 // 1
	{"a series requires dataPoints", required("dataPoints")},                 // 1
	{"a wrong metric name is not an error", (*survey).wrongMetric},           // 1
	{"a definition gives the singular itemType", (*survey).singularItemType}, // 2
	{"a plural itemType is a 400", (*survey).pluralItemType},                 // 1
	{"whether a module goes by its key or its value", (*survey).moduleName},  // 2

	// These come last because they may keep Lumics busy.
	{"the company series is served without lastMetric", (*survey).companyServed}, // 1
	{"the company series is a 500 with lastMetric", (*survey).companyLastMetric}, // 1
	{"summarize does not answer promptly", (*survey).summarize},                  // 1
}
