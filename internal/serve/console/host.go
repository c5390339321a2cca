package console

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// Host is what the console needs of the machine that it runs on.
type Host interface {
	// Profiles lists those that can be opened. With an error, it still gives those that are not saved.
	Profiles() ([]Listing, error)
	// Open wires up a profile. It sends nothing.
	Open(name string) (*Profile, error)
	// Used has the next console start on a profile, if it is a saved one.
	Used(name string)
	// SignIn tests a credential, and saves it as setup does. It returns the profile's name as saved.
	SignIn(context.Context, SignIn) (name string, warnings []string, _ error)
	// Leftovers has a sentence for each thing on this machine that would miss a profile.
	Leftovers(ctx context.Context, name string) []string
	// Handover has a sentence for each open maintenance window of a profile, which says what removing the profile would do to it.
	Handover(ctx context.Context, name string) []string
	// Remove ends the windows that no other profile can, and only then forgets a saved profile and its secret.
	Remove(ctx context.Context, name string) error
	// AddCompany names one of a provider's companies, or changes what was said of it. RemoveCompany forgets that.
	AddCompany(ctx context.Context, profile string, company config.Company) error
	RemoveCompany(ctx context.Context, profile, id string) error
	Clients(profile string) ([]ClientConfig, error)
}

type Listing struct {
	Name string
	// Saved is nil for the demo, and for a credential in the environment.
	Saved  *config.Profile
	Config config.Config
	// Err says why its settings do not load.
	Err error
}

// SignIn has a token, or else a username and password.
type SignIn struct {
	Name string
	// Again renews a saved profile's credential, and leaves its settings.
	Again                     bool
	BaseURL, CompanyID        string
	MayWrite                  bool
	Token, Username, Password string
	StaySignedIn              bool
	Store                     config.Store
}

// Check is one of doctor's. Its Status is ok, warning, failed or skipped.
type Check struct{ Name, Status, Detail, Fix string }

// ClientConfig is the text that has an MCP client start a profile. Then says how to make the client load it.
type ClientConfig struct {
	Name, Path, Text, Then string
	Installed              bool
}
