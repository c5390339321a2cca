package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// tour is the demo's questions, each with the call that an assistant would make.
var tour = []struct {
	question string
	call     []string
}{
	{"How is the network?", []string{"get_overview"}},
	{"Which links in Frankfurt are in trouble?", []string{"check_health", "area=interfaces", "where=location=Frankfurt", "limit=4"}},
	{"What happened in Dallas in the last two days?", []string{"find_events", "where=location=Dallas", "lookback=2d"}},
	{"What changed since yesterday?", []string{"diff_inventory"}},
	{"Who has the MAC 024C.DC00.00AD?", []string{"search", "query=024C.DC00.00AD"}},
	{"Did chi-core-sw-01 or sin-edge-rtr-01 do anything odd today?", []string{"analyze_metric", "deviceIds=chi-core-sw-01,sin-edge-rtr-01", "property=Calculated.cpu"}},
	{"What runs out first?", []string{"forecast_capacity"}},
	{"Which addresses are free for two more cameras in Chicago?", []string{"find_free_ips", "ipSubnetId=10.2.112.0/26", "count=2"}},
	{"What would putting fra-fw-01 in maintenance change?", []string{"update_device", "deviceId=fra-fw-01", "maintenanceMode=true", "dryRun=true"}},
}

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Answer a few questions about a simulated network; needs no account",
		Args:  cobra.NoArgs,
		RunE:  runTour,
	}
	cmd.AddCommand(newDemoAPI())
	return cmd
}

// runTour ignores the user's settings, so that it is the same everywhere.
func runTour(cmd *cobra.Command, _ []string) error {
	cfg, err := config.Parse(config.Values{"DEMO": "on"})
	if err != nil {
		return err
	}
	app, err := Open(cfg, cmd.ErrOrStderr(), time.Now)
	if err != nil {
		return err
	}
	defer app.Close()
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "The real server, on a simulated network of %d devices. Each question is one\ntool call, and below it is what the assistant receives.\n", demo.DefaultDevices)
	for _, stop := range tour {
		arguments, err := parseArguments(tools.Tool{}, stop.call[1:], nil)
		if err != nil {
			return err
		}
		reply := toolCall{tool: stop.call[0], arguments: arguments}.invoke(cmd, app.Invoker(), false)
		if reply.Failure != "" {
			return fmt.Errorf("the demo's %s failed: %s", stop.call[0], reply.Text)
		}
		fmt.Fprintf(out, "\n%s\n> %s\n\n    %s\n", stop.question, strings.Join(stop.call, " "), strings.ReplaceAll(reply.Text, "\n", "\n    "))
	}
	fmt.Fprintln(out, "\nAsk your own:  lumics-mcp call inspect_device deviceId=fra-fw-01 --demo\nSee the tools: lumics-mcp tools")
	return nil
}

func newDemoAPI() *cobra.Command {
	var listen string
	var devices, companies int
	var names string
	var quirks []string
	var latency time.Duration
	var megabytes float64
	cmd := &cobra.Command{
		Use:   "api",
		Short: "Serve only the simulated Lumics API, on loopback",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if devices < 1 || devices > demo.MaxDevices {
				return fmt.Errorf("--devices must be from 1 to %d", demo.MaxDevices)
			}
			if latency < 0 {
				return errors.New("--latency must be 0 or more, such as 1.5s")
			}
			if inRange := megabytes >= 0.001 && megabytes <= 1000; !inRange && megabytes != 0 {
				return errors.New("--mb-per-second must be from 0.001 to 1000, or 0 for no limit")
			}
			if companies != 0 && (companies < 2 || companies > demo.MaxCompanies) {
				return fmt.Errorf("--companies must be from 2 to %d", demo.MaxCompanies)
			}
			tenant, err := newProvider(demo.Options{Devices: devices, Companies: companies, Latency: latency, BytesPerSecond: int(megabytes * 1e6)}, quirks, names)
			if err != nil {
				return err
			}
			listening, err := tenant.Listen(listen)
			if err != nil {
				return fmt.Errorf("cannot listen: %w; give a free loopback address, such as --listen 127.0.0.1:8750", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "# A simulated Lumics whose user's company has %d devices. Stop it with Ctrl-C.\nLUMICS_BASE_URL=%s\nLUMICS_TOKEN=%s\nLUMICS_COMPANY_ID=%s\nLUMICS_USERNAME=%s\nLUMICS_PASSWORD=%s\n",
				devices, listening.URL, tenant.Token(), demo.CompanyID, demo.Username, demo.Password)
			<-cmd.Context().Done()
			return listening.Close()
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "loopback address to listen on; port 0 picks a free one")
	cmd.Flags().IntVar(&devices, "devices", demo.DefaultDevices, "number of devices")
	cmd.Flags().IntVar(&companies, "companies", 0, "be a provider with so many companies, of 20 to 2,000 devices, of which the second is down")
	cmd.Flags().StringVar(&names, "names", "", "write their ids, names and time zones to this CSV file")
	cmd.Flags().StringSliceVar(&quirks, "otherwise", nil, "take the other side of an unknown about providers: "+strings.Join(slices.Sorted(maps.Keys(otherwise(new(demo.Behaviour)))), ", "))
	cmd.Flags().DurationVar(&latency, "latency", 0, "time added to every request, such as 1.5s")
	cmd.Flags().Float64Var(&megabytes, "mb-per-second", 0, "add a second to a reply for each so many MB of it, such as 10")
	return cmd
}

// otherwise names the switches for what is unknown about providers.
func otherwise(b *demo.Behaviour) map[string]*bool {
	return map[string]*bool{
		"no-admin-group": &b.AdminGroupsServed, "no-own-company": &b.MeWithoutCompany, "token-stays-home": &b.TokenStaysHome, "unseen-is-forbidden": &b.ForeignCompanyForbidden,
	}
}

// newProvider is a plain tenant if the options have no Companies.
func newProvider(options demo.Options, quirks []string, namesFile string) (*demo.Tenant, error) {
	options.Behaviour.AdminGroupsServed = options.Companies > 0
	for _, quirk := range quirks {
		side := otherwise(&options.Behaviour)[quirk]
		if side == nil {
			return nil, fmt.Errorf("--otherwise has no %q: see --help", quirk)
		}
		*side = !*side
	}
	tenant, names := demo.New(options), "id,name,timezone\n"
	for i, customer := range tenant.Customers() {
		if names += customer.ID + "," + customer.Name + "," + customer.Timezone + "\n"; i == 1 && options.Companies > 0 {
			tenant.Inject(demo.CompanyDown(customer.ID))
		}
	}
	if namesFile == "" {
		return tenant, nil
	}
	return tenant, os.WriteFile(namesFile, []byte(names), 0o644)
}
