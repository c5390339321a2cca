package acceptance

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var timedStatements = [][2]string{
	{"Devices, interfaces and metrics", `SELECT d.name, i.name, i.utilisation, m.mean FROM devices d JOIN interfaces i ON i.deviceId = d.id
		JOIN metrics m ON m.deviceId = d.id AND m.role = 'cpu' WHERE i.utilisation > 80`},
	{"The same, with each link's metrics", `SELECT d.model, count(*), max(m.max) FROM devices d JOIN interfaces i ON i.deviceId = d.id
		JOIN metrics m ON m.itemId = i.id AND m.role = 'errorsIn' WHERE i.alias LIKE '%uplink%' GROUP BY 1`},
	{"Every metric", `SELECT role, count(*), avg(mean) FROM metrics GROUP BY 1`},
	{"Subnets with no device", `SELECT count(*) FROM subnets s WHERE NOT EXISTS (SELECT 1 FROM devices d WHERE in_prefix(d.ipAddress, s.subnet))`},
	{"Addresses with no DNS name", `SELECT ipAddress FROM addresses WHERE dnsName IS NULL ORDER BY 1`},
}

// BenchmarkQuery times statements after a sync, each in a new server. The tenant answers at once, so the CPU's time, with the worker's, is our own.
func BenchmarkQuery(b *testing.B) {
	for _, devices := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			m, synced := newMeter(b, demo.New(demo.Options{Devices: devices})), b.TempDir()
			m.sync(b, synced)
			for b.Loop() {
				for _, statement := range timedStatements {
					cmd, counts := m.machine(b, synced).command(binary), m.restart()
					session, started := connect(b, cmd, servertest.Modern), time.Now()
					peak := watchFamilyMB(cmd.Process.Pid)
					result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "lumics_query", Arguments: servertest.Args{"sql": statement[1]}})
					if err != nil {
						b.Fatal(err)
					}
					took, mb, text := time.Since(started), peak(), result.Content[0].(*mcp.TextContent).Text
					_ = session.Close()
					fmt.Printf("| %s | %d requests | %.1f s | %.1f s of CPU | %.0f MB | %s rows, complete: %s |\n", statement[0], counts.requests.Load(),
						took.Seconds(), cpuSeconds(cmd.ProcessState), mb, gjson.Get(text, "total").Raw, gjson.Get(text, "complete").Raw)
					if result.IsError || !gjson.Get(text, "complete").Bool() {
						fmt.Println(cmp.Or(gjson.Get(text, "notes").Raw, text))
					}
				}
			}
		})
	}
}

// watchFamilyMB returns a function that gives the most memory that a process and its children have held together.
func watchFamilyMB(pid int) func() float64 {
	stop, most := make(chan struct{}), make(chan float64)
	go func() {
		for peak := 0.0; ; {
			family := []string{fmt.Sprint(pid)}
			lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
			for _, list := range lists {
				children, _ := os.ReadFile(list)
				family = append(family, strings.Fields(string(children))...)
			}
			sum := 0.0
			for _, member := range family {
				var size, resident float64
				pages, _ := os.ReadFile("/proc/" + member + "/statm")
				_, _ = fmt.Sscan(string(pages), &size, &resident)
				sum += resident * float64(os.Getpagesize()) / 1e6
			}
			peak = max(peak, sum)
			select {
			case <-stop:
				most <- peak
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() float64 {
		close(stop)
		return <-most
	}
}
