// Package demo simulates the Lumics REST API over real HTTP, with a seeded
// estate and the quirks that have been observed on the real service.
package demo

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// The identity of the simulated tenant.
const (
	CompanyID = "5f1a00c0ffee00000000a001"
	// OtherCompanyID is a second, small company that every user can also see.
	OtherCompanyID   = "5f1a00c0ffee00000000b002"
	CompanyName      = "Example Networks"
	OtherCompanyName = "Example Subsidiary"
	Username         = "netops@example.com"
	Password         = "demo-password"
	// Header is set to "true" on every reply.
	Header = "X-Lumics-Demo"
)

const (
	DefaultDevices = 120
	MaxDevices     = 200_000
)

const (
	adminGroupID = "5f1a00c0ffee00000000ad01"
	basePath     = "/api/v1"
	day          = 24 * time.Hour
)

// Options configures a Tenant. The zero value is ready to use.
type Options struct {
	// Devices is the exact device count, 1 to MaxDevices; 0 means DefaultDevices.
	Devices int
	// Addresses is the least count of addresses. Subnets of clients, 200 to each, make up what the devices leave.
	Addresses int
	// Companies, from 2 to MaxCompanies, makes the user a provider's. The customers have from 20 devices to LargestCustomer, or 2,000.
	Companies, LargestCustomer int
	// Seed determines ids, curves and the key that signs tokens.
	Seed uint64
	// Now is the clock; nil means time.Now. It is called concurrently.
	Now func() time.Time
	// Latency is added to every request, and cut short if the client leaves.
	Latency time.Duration
	// BytesPerSecond makes each reply take further time for its size; 0 charges nothing. Tenant.SetPace changes both.
	BytesPerSecond int
	// Record keeps the requests for Tenant.Requests.
	Record bool
	// Healthy plants nothing, and leaves only noise and daily and weekly cycles.
	Healthy   bool
	Behaviour Behaviour
}

// Tenant is a simulated Lumics: an http.Handler that serves under /api/v1.
// It is safe for concurrent use.
type Tenant struct {
	opts     Options
	start    time.Time
	token    string
	accounts *accounts
	faults   faultSet
	log      requestLog
	pace     atomic.Pointer[pace]

	// Fixed once New returns.
	planted   Planted
	customers []Customer
	sources   []*source

	mu        sync.RWMutex       // guards the companies' records, stories and created
	stories   map[string][]Story // by device or component
	companies map[string]*company
	created   int
}

// New generates a tenant. It panics if Options.Devices, Options.Addresses or Behaviour.PollEvery is out of range.
func New(opts Options) *Tenant {
	opts.Devices = cmp.Or(opts.Devices, DefaultDevices)
	if opts.Devices < 1 || opts.Devices > MaxDevices {
		panic(fmt.Sprintf("demo: Devices is %d, want 1 to %d", opts.Devices, MaxDevices))
	}
	every := cmp.Or(opts.Behaviour.PollEvery, 5*time.Minute)
	if every < time.Minute || every%time.Second != 0 || time.Hour%every != 0 {
		panic(fmt.Sprintf("demo: PollEvery is %s, want a minute or more that divides an hour", every))
	}
	opts.Behaviour.PollEvery = every
	if opts.Now == nil {
		opts.Now = time.Now
	}
	t := &Tenant{
		opts:     opts,
		start:    opts.Now(),
		accounts: newAccounts(opts),
		sources:  sourcesOf(opts.Behaviour),
		stories:  map[string][]Story{},
	}
	t.SetPace(opts.Latency, opts.BytesPerSecond)
	t.AddUser(Username, Password, RoleAdmin)
	t.token = t.Mint(Username, 365*day)
	t.customers, t.companies = customersOf(opts), map[string]*company{}
	for _, customer := range t.customers {
		t.companies[customer.ID] = t.generate(customer)
	}
	return t
}

// stamp formats a time as Lumics does.
func stamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }
