package demo

import "time"

// Behaviour selects the other side of each thing that is unknown about the
// real service. The zero value is the service as it was seen, and as it is
// documented where nobody has looked.
type Behaviour struct {
	DefaultLimit     int // cuts a list when no limit is sent
	LimitCeiling     int // silently cuts every list that takes a limit
	RefuseLimitAbove int // a larger limit is a 400

	ForeignCompanyForbidden bool // an unseen company is a 403 instead of empty lists
	TokenStaysHome          bool // the admin group lists its companies, but their own routes treat them as unseen
	MeWithoutCompany        bool // /me has no company
	BearerCannotMint        bool // GET /me/token is a 401

	HonourCreateID             bool // a create keeps the _id it was sent, except for devices
	DeviceCreateIgnoresExtras  bool // a device's create keeps only the documented fields
	RefuseDuplicateAddress     bool // an address already in its subnet is a 409
	SubnetDeleteKeepsAddresses bool // otherwise they are deleted with it
	GroupDeleteCascades        bool // otherwise children keep a dangling parent
	GroupDeleteNeedsBody       bool // a delete without id and company is a 400
	SubnetPatchNeedsAll        bool // a PATCH without company, network, netmask and cidr is a 400
	PatchReplacesNested        bool // otherwise objects merge; arrays are always replaced
	PatchModules               PatchModules

	ModuleByValue      bool // series routes want "snapshots", not "deviceConfigs"
	OmitWindowEcho     bool // metric replies lack fromMs, toMs, from and to
	SummarizeAnswers   bool // otherwise /summarize hangs until the client leaves
	CompanyMetricsDown bool // the company series route is always a 500

	TokenPadding int // extra characters in each token's claims

	BareGroupsEmpty      bool // properties=Calculated gives nothing instead of every name; "status" always works
	DeviceNeedsItemRoute bool // a device's own rows come only from /{item}, and not with its components'
	AlwaysAggregates     bool // aggregate=false is rolled up too; otherwise it gives every poll
	RollUpDropsStatus    bool // otherwise a bucket has the status of its last poll
	FiguresAsStrings     bool // "94.7", and Planted.NotANumber has a "NaN"

	SummariesOmitComponents bool // an snmp component's itemType gives an empty list
	SummariesSnap           bool // a window grows to whole hours; to whole days if over 7 days long or 14 old
	Parents                 Parents

	NamelessComponents bool // only the definition's nameProperty names a component
	OtherInterfaceType bool // snmp_mib2_ifentries in place of snmp_common_interfaces
	Speed              Speed
	Octets             Octets
	// PollEvery is a minute or more, and divides an hour; 0 means five minutes.
	PollEvery      time.Duration
	PolledTogether bool // otherwise each device has a moment of its own

	// These four bear on series, and not on summaries.
	Keeps         Retention
	SamplesLateBy time.Duration // a poll can be read only this long after it
	DatedSamples  bool          // a sample's id begins with when it was stored
	CutOffDaily   time.Duration // with DatedSamples, the polls of so long after each UTC midnight were stored at its end

	OtherPingNames        bool // avgRtt and lossPercent
	OtherStatusWords      bool // good and alarm, for ok and critical
	RoundTripMicroseconds bool
	PercentAsFraction     bool // 0.37, for 37%
	CountsPackets         bool // interfaces have ifInUcastPkts, at 400 octets each

	HostUptimeIn  string // the group, "TimeTicks" or "Integer", in which servers have hrSystemUptime
	SignedStorage bool   // volumes have only hrStorageSize and hrStorageUsed to go by, and 2^31 blocks or more are negative

	ComponentCeiling  int  // silently cuts a list of components
	AdminGroupsServed bool // otherwise /admingroups/{id} is unrouted
	LinkLayerTypes    bool // there are types for LLDP neighbours and MAC tables, with no components until some are Put
}

// PatchModules is what a PATCH of one device does with its modules.
type PatchModules int

const (
	ModulesTaken   PatchModules = iota
	ModulesDropped              // the other fields are stored
	ModulesEchoed               // as dropped, but the reply shows them
	ModulesRefused              // a 400
)

// Parents is what a component's summary holds under "parents".
type Parents int

const (
	NamedParents Parents = iota // [{_id, name}]
	ParentIDs                   // [id]
	NoParents                   // []
)

// Speed is where an interface's ifSpeed and ifHighSpeed are.
type Speed int

const (
	SpeedOnRecord  Speed = iota
	SpeedInMetrics       // in the group Integer
	SpeedNowhere
)

// Octets is the unit of InOctets and OutOctets.
type Octets int

const (
	OctetsPerSecond Octets = iota
	BitsPerSecond
	OctetCounter // octets since the device started
)

// Otherwise takes another side of every unknown about metrics and components
// while leaving a summary of components, and their speed, to be had.
func Otherwise() Behaviour {
	return Behaviour{
		ModuleByValue: true, SummarizeAnswers: true,
		BareGroupsEmpty: true, DeviceNeedsItemRoute: true, AlwaysAggregates: true, RollUpDropsStatus: true, FiguresAsStrings: true,
		SummariesSnap: true, Parents: ParentIDs, NamelessComponents: true, OtherInterfaceType: true,
		Speed: SpeedInMetrics, Octets: BitsPerSecond, PollEvery: time.Minute,
	}
}

// Barest is Otherwise with the least help: no estate-wide route for components, no speed, no echo and raw counters.
func Barest() Behaviour {
	b := Otherwise()
	b.SummarizeAnswers, b.CompanyMetricsDown, b.SummariesOmitComponents, b.OmitWindowEcho = false, true, true, true
	b.Parents, b.Speed, b.Octets, b.PollEvery = NoParents, SpeedNowhere, OctetCounter, 10*time.Minute
	return b
}

func (b Behaviour) interfaceType() componentType {
	if b.OtherInterfaceType {
		return otherInterfaceType
	}
	return interfaceType
}

// InterfaceType returns the plural id of the tenant's interfaces and their itemType.
func (t *Tenant) InterfaceType() (id, itemType string) {
	ct := t.opts.Behaviour.interfaceType()
	return ct.id(), ct.itemType()
}

// populatedTypes are those of which the estate has components.
func (b Behaviour) populatedTypes() []componentType {
	return []componentType{cpuType, b.interfaceType(), volumeType, sensorType, endpointType, fanType, supplyType, poolType}
}
