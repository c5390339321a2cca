package demo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// MaxCompanies is the most that a provider can have.
const MaxCompanies = 100

// Customer is one of a provider's companies. Lumics tells its name and zone only to a user of its own.
type Customer struct {
	ID, Name, Timezone string
	Devices            int
	// Healthy means that nothing is planted in it. The others have the same faults as the first, on devices of the same names and addresses.
	Healthy bool
}

// customersOf has CompanyID first. The rest run from 20 devices to largest, most of them small.
func customersOf(opts Options) []Customer {
	all := []Customer{{CompanyID, CompanyName, "America/Chicago", opts.Devices, opts.Healthy}}
	if opts.Companies < 2 {
		return append(all, Customer{OtherCompanyID, OtherCompanyName, "Europe/Oslo", otherDevices, true})
	}
	trees := strings.Fields("Alder Birch Cedar Dogwood Elm Fir Ginkgo Hazel Ironwood Juniper Kauri Larch Maple Nutmeg Oak Pine Quince Rowan Spruce Teak")
	trades := []string{"Dental", "Freight", "Legal", "Schools", "Hotels", "Foods", "Mining"}
	zones := []string{"Europe/London", "America/New_York", "Asia/Tokyo", "Australia/Sydney", "America/Los_Angeles", "Asia/Kolkata"}
	largest := float64(cmp.Or(opts.LargestCustomer, 2000))
	for i := range opts.Companies - 1 {
		devices := int(20 * math.Pow(largest/20, float64(i)/float64(max(opts.Companies-2, 1))))
		if isRound(devices) {
			devices++
		}
		all = append(all, Customer{
			ID: objectID(opts.Seed, "company", i), Name: trees[i%len(trees)] + " " + trades[i%len(trades)], Timezone: zones[i%len(zones)],
			Devices: devices, Healthy: opts.Healthy || devices < minPlanted || i%3 == 0,
		})
	}
	return all
}

// Customers are all the companies, the user's own first.
func (t *Tenant) Customers() []Customer { return slices.Clone(t.customers) }

// AddCustomerUser adds an administrator who belongs to one company, is in no admin group, and sees no other.
func (t *Tenant) AddCustomerUser(username, password, companyID string) {
	t.AddUser(username, password, RoleAdmin)
	t.accounts.mu.Lock()
	defer t.accounts.mu.Unlock()
	u := t.accounts.users[userID(username)]
	u.confinedTo = companyID
	t.accounts.users[u.id] = u
}

// CompanyDown makes every request about a company fail, apart from those for one device's samples, which name none.
func CompanyDown(companyID string) Fault {
	return Fault{Path: fmt.Sprintf("/companies/%s/", companyID), Status: 500}
}

func (t *Tenant) sees(u user, companyID string) bool {
	if u.confinedTo != "" {
		return u.confinedTo == companyID
	}
	return companyID == CompanyID || !t.opts.Behaviour.TokenStaysHome
}
