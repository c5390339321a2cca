package apicheck

import "context"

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

	// These come last because they may keep Lumics busy.
	{"the company series is served without lastMetric", (*checker).companyServed}, // 1
	{"the company series is a 500 with lastMetric", (*checker).companyLastMetric}, // 1
	{"summarize does not answer promptly", (*checker).summarize},                  // 1
}
