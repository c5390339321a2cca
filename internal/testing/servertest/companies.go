package servertest

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// AddCustomers names some companies, as the user would, for settings that have a CONFIG_DIR and a BASE_URL.
func AddCustomers(t testing.TB, settings config.Values, customers ...demo.Customer) {
	t.Helper()
	cfg, err := config.Parse(settings)
	if err == nil {
		err = cfg.EditCompanies(t.Context(), func(all []config.Company) ([]config.Company, error) {
			for _, customer := range customers {
				all = append(all, config.Company{ID: customer.ID, Name: customer.Name, Timezone: customer.Timezone})
			}
			return all, nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
}
