package tools_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// november is a month of the company's calendar with a change of the clocks, and a tenant that lives through it.
type november struct {
	*keeping
	awkward
	zone *time.Location
	demo.Span
}

func startNovember(t *testing.T, options demo.Options) november {
	t.Parallel()
	options.Healthy, options.Devices = true, 40
	n := november{keeping: startKeeping(t, options)}
	n.zone, _ = time.LoadLocation("America/Chicago")
	n.From, n.To, n.awkward = n.on(1, 0, 0), n.on(31, 0, 0), awkward{Fixture: n.server(0, nil), t: t}
	return n
}

func (n november) on(date, hour, minute int) time.Time {
	return time.Date(2026, 11, date, hour, minute, 0, 0, n.zone)
}

func (n november) at(moment time.Time) *servertest.Fixture {
	n.wait(moment.Sub(n.tenant.Now()))
	return n.server(0, nil)
}

func within(spans []demo.Span, at time.Time) bool {
	return slices.ContainsFunc(spans, func(s demo.Span) bool { return !at.Before(s.From) && at.Before(s.To) })
}

// minutesOf counts a device's minutes of service one by one, each by the poll before it.
func (n november) minutesOf(id string, added time.Time, due func(time.Time) bool, planned []demo.Span, every time.Duration) map[string]float64 {
	polls, counts := n.tenant.Polls(id, demo.PacketLoss, n.From.Add(-every), n.To), map[string]float64{}
	for at := n.From; at.Before(n.To); at = at.Add(time.Minute) {
		for len(polls) > 0 && !polls[0].At.Add(every).After(at) {
			polls = polls[1:]
		}
		switch {
		case at.Before(added) || !due(at):
		case within(planned, at):
			counts["plannedMinutes"]++
		case len(polls) == 0 || polls[0].At.After(at):
			counts["unknownMinutes"]++
		case polls[0].Value == 100:
			counts["downMinutes"]++
		default:
			counts["up"]++
		}
	}
	return counts
}

func TestAMonthsAvailabilityIsThatOfItsPolls(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]demo.Behaviour{"usual": {PollEvery: 5 * time.Minute}, "otherwise": demo.Otherwise(), "barest": demo.Barest()} {
		t.Run(name, func(t *testing.T) {
			n := startNovember(t, demo.Options{Behaviour: behaviour})
			london, added, worked := n.devices("location", "London"), n.id("lon-ap-01"), n.id("lon-fw-01")
			for _, d := range london {
				cutOff(n.tenant, d.ID, demo.Span{From: n.on(10, 17, 12), To: n.on(10, 19, 3)})
				n.tenant.Script(d.ID, silentFor("", demo.Span{From: n.on(20, 7, 20), To: n.on(20, 9, 41)}))
			}
			n.tenant.Put("devices", object{"id": added, "createdAt": n.on(15, 12, 0).UTC()})
			n.tenant.Script(added, silentFor("", demo.Span{To: n.on(15, 12, 0)}))
			cutOff(n.tenant, added, demo.Span{From: n.on(24, 10, 0), To: n.on(24, 10, 7)})
			cutOff(n.tenant, worked, demo.Span{From: n.on(1, 0, 30), To: n.on(1, 3, 0)})
			cutOff(n.tenant, worked, demo.Span{From: n.on(17, 9, 0), To: n.on(17, 15, 0)})
			maintenance, rule, excluded := demo.Span{From: n.on(17, 9, 0), To: n.on(17, 11, 0)}, demo.Span{From: n.on(17, 10, 0), To: n.on(17, 12, 0)}, demo.Span{From: n.on(17, 11, 30), To: n.on(17, 13, 0)}
			n.at(maintenance.From).Text("update_device", object{"deviceId": worked, "maintenanceMode": true})
			n.at(maintenance.To).Text("update_device", object{"deviceId": worked, "maintenanceMode": false})
			f := n.at(n.on(33, 9, 0))
			f.Text("set_rule", object{"deviceIds": worked, "mute": true, "from": "2026-11-17 10:00", "until": "12:00"})

			for hours, due := range map[string]func(time.Time) bool{
				"": func(time.Time) bool { return true },
				"Mon-Fri 08:00-18:00": func(at time.Time) bool {
					at = at.In(n.zone)
					return at.Weekday() != time.Saturday && at.Weekday() != time.Sunday && at.Hour() >= 8 && at.Hour() < 18
				},
			} {
				got := f.JSON("get_availability", object{"where": "location=London", "lookback": "last month", "hours": hours, "exclude": "2026-11-17 11:30/13:00", "target": 99.5})
				all := map[string]float64{}
				for _, d := range london {
					since, planned := n.From, []demo.Span{excluded}
					switch d.ID {
					case added:
						since = n.on(15, 12, 0)
					case worked:
						planned = append(planned, maintenance, rule)
					}
					want, row := n.minutesOf(d.ID, since, due, planned, behaviour.PollEvery), got.Get(`data.rows.#(name=="`+d.Name+`")`)
					for _, figure := range []string{"downMinutes", "plannedMinutes", "unknownMinutes"} {
						n.expectFigure(row, figure, want[figure], behaviour.PollEvery.Minutes()+0.5)
					}
					n.expectFigure(row, "availability", 100*want["up"]/(want["up"]+want["downMinutes"]), 0.011+100*behaviour.PollEvery.Minutes()/want["up"])
					all["up"], all["down"] = all["up"]+want["up"], all["down"]+want["downMinutes"]
				}
				n.expectFigure(got, "data.availability", 100*all["up"]/(all["up"]+all["down"]), 0.002+100*8*behaviour.PollEvery.Minutes()/all["up"])
				servertest.HasPaths(t, got, paths{`data.rows.#(name=="lon-fw-01").verdict`: "missed", "data.outageList.0.devices": "7"})
			}

			scope := object{"where": "location=London", "lookback": "2026-11", "target": 99.5}
			report, page := makeReport(t, f, scope)
			alone := f.JSON("get_availability", scope)
			servertest.HasPaths(t, report, paths{"data.availabilityPercent": alone.Get("data.availability").Raw, "data.verdict": alone.Get("data.verdict").Str})
			servertest.Contains(t, page[""], demo.CompanyName, "November 2026 (America/Chicago)")
		})
	}
}

func TestAvailabilityCountsOutagesAndWhatIsLeftOfTheMonth(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	a.siteOutage("unreachable", "Dallas", a.lasting(3*day, time.Hour))
	cutOff(a.Tenant, a.id("dal-fw-01"), a.lasting(day, 20*time.Minute))
	a.siteOutage("silent", "Chicago", a.lasting(2*day, 2*time.Hour))
	a.maintainSince(a.id("lon-fw-01"), time.Hour)
	a.Tenant.Put("devices", object{"id": a.id("lon-fw-01"), "updatedAt": a.since(300 * day).From})
	got := a.JSON("get_availability", object{"lookback": "this month", "target": 99.9})
	// July has 44,640 minutes, of which a thousandth may be lost.
	servertest.HasPaths(t, got, paths{
		"complete": "false", "data.rows.0.name": "Dallas", "data.rows.0.verdict": "missed", "data.rows.0.downMinutes": "62.5", "data.rows.0.allowanceLeftMinutes": "-17.86",
		"data.rows.0.outages": "2", "data.rows.0.longestMinutes": "60", "data.rows.0.meanMinutesToRecover": "40",
		"data.rows.1.name": "Chicago", "data.rows.1.verdict": "unknown", "data.rows.1.unknownMinutes": "120", "data.rows.2.verdict": "met",
	})
	servertest.HasPaths(t, a.JSON("get_availability", object{"deviceIds": "lon-fw-01", "lookback": "last month"}), paths{"data.plannedMinutes": "0", "data.availability": "100"})
	servertest.HasPaths(t, a.JSON("get_availability", object{"groupBy": "collector"}), paths{"data.rows.0.name": "dal-collector-01"})
	a.Fails("get_availability", object{"groupBy": "colour"}, fault.InvalidInput, "colour")
	a.Fails("get_availability", object{"target": 0.999}, fault.InvalidInput, "percentage")

	a.Tenant.Inject(demo.Fault{Path: "/metrics/", Status: 403})
	servertest.HasPaths(t, a.restarted().JSON("get_availability", object{"target": 99}), paths{"complete": "false", "data.verdict": "unknown", "data.availability": servertest.Absent})
}

// fiveMinuteMeans gives a link's, in bits a second, by their intervals. A counter gives none across a reset or a gap.
func (n november) fiveMinuteMeans(link, property string, behaviour demo.Behaviour) map[time.Time]float64 {
	sums, counts := map[time.Time]float64{}, map[time.Time]float64{}
	polls := n.tenant.Polls(link, property, n.From.Add(-behaviour.PollEvery), n.To)
	for i, poll := range polls {
		bits := poll.Value * map[demo.Octets]float64{demo.OctetsPerSecond: 8, demo.BitsPerSecond: 1}[behaviour.Octets]
		if behaviour.Octets == demo.OctetCounter {
			if i == 0 || poll.Value < polls[i-1].Value || poll.At.Sub(polls[i-1].At) > behaviour.PollEvery {
				continue
			}
			bits = 8 * (poll.Value - polls[i-1].Value) / behaviour.PollEvery.Seconds()
		}
		if at := poll.At.Truncate(5 * time.Minute); !at.Before(n.From) {
			sums[at], counts[at] = sums[at]+bits, counts[at]+1
		}
	}
	for at := range sums {
		sums[at] /= counts[at]
	}
	return sums
}

func billed(means map[time.Time]float64) float64 {
	sorted := slices.Sorted(maps.Values(means))
	return sorted[len(sorted)-1-len(sorted)*5/100]
}

func TestAMonthsPercentileIsThatOfItsPolls(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]demo.Behaviour{
		"usual": {PollEvery: 5 * time.Minute}, "otherwise": demo.Otherwise(), "counters": {PollEvery: 5 * time.Minute, Octets: demo.OctetCounter},
	} {
		t.Run(name, func(t *testing.T) {
			n := startNovember(t, demo.Options{Behaviour: behaviour})
			const router = "lon-edge-rtr-01"
			links := []string{"ge-0/0/1", "ge-0/0/2"}
			n.tenant.Script(n.id(router), demo.Story{Reboots: []time.Time{n.on(12, 14, 2)}, Gaps: []demo.Span{{From: n.on(20, 7, 20), To: n.on(21, 9, 40)}}})
			f := n.at(n.on(33, 9, 0))
			args := object{"deviceIds": router, "item": "WAN circuit *", "lookback": "last month"}
			got := f.JSON("get_link_usage", args)
			for _, name := range links {
				link, row := n.link(router, name), got.Get(`data.#(item=="`+name+`")`)
				in, out, both, bytes := n.fiveMinuteMeans(link, demo.InOctets, behaviour), n.fiveMinuteMeans(link, demo.OutOctets, behaviour), map[time.Time]float64{}, 0.0
				for at := range in {
					both[at], bytes = in[at]+out[at], bytes+in[at]*300/8
				}
				for figure, means := range map[string]map[time.Time]float64{"in": in, "out": out, "sum": both} {
					n.expectFigure(row, figure+"BitsPerSecond", billed(means), 1)
				}
				n.expectFigure(row, "bytesIn", bytes, bytes/1e8)
				// The month has 721 hours.
				n.expectFigure(row, "coverage", 100*float64(len(in))/(721*12), 0.011)
			}

			total := map[time.Time]float64{}
			for _, row := range got.Get("data").Array() {
				for at, mean := range n.fiveMinuteMeans(n.link(router, row.Get("item").Str), demo.InOctets, behaviour) {
					total[at] += mean
				}
			}
			args["groupBy"] = "site"
			again := n.metricRequests(func() {
				n.expectFigure(n.server(0, nil).JSON("get_link_usage", args), "data.0.inBitsPerSecond", billed(total), 2)
			})
			if again = slices.DeleteFunc(again, func(request string) bool { return !strings.Contains(request, "fiveMin") }); len(again) > 0 {
				t.Errorf("read again: %q", again)
			}
		})
	}
}

func TestLinksAreRankedByPercentileWithoutReadingThemAll(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	// It is full for a tenth of the time, so its mean is far from the top.
	bursty := a.link("lon-edge-rtr-01", "ge-0/0/1")
	a.Tenant.Script(bursty, holding(demo.OutOctets, demo.Span{}, 10*megabitInOctets))
	a.Tenant.Script(bursty, holding(demo.OutOctets, a.lasting(20*time.Hour, 150*time.Minute), 800*megabitInOctets))
	got := a.JSON("get_link_usage", object{"lookback": "24h", "sortBy": "utilisation", "limit": 1})
	servertest.HasPaths(t, got, paths{"complete": "true", "data.0.item": "ge-0/0/1", "data.0.outBitsPerSecond": "800000000", "data.0.utilisation": "80"})
	if singly := slices.DeleteFunc(a.Tenant.Requests(), func(r demo.Request) bool { return r.Query.Get("interval") != "fiveMin" }); len(singly) > 10 || got.Get("total").Int() < 500 {
		t.Errorf("%d of %s links were read", len(singly), got.Get("total"))
	}
	servertest.Contains(t, a.Text("get_link_usage", object{"item": "WAN"}), "Write * for any text")
}

func TestAPercentileIsOnlyBoundedWhereFiveMinutesAreGone(t *testing.T) {
	behaviour := demo.Behaviour{PollEvery: 5 * time.Minute, Keeps: demo.Retention{Polls: 10 * day, FiveMinutes: 10 * day}}
	n := startNovember(t, demo.Options{Behaviour: behaviour})
	got := n.at(n.on(33, 9, 0)).JSON("get_link_usage", object{"deviceIds": "lon-edge-rtr-01", "item": "ge-0/0/1", "lookback": "last month"})
	servertest.HasPaths(t, got, paths{"complete": "false", "data.0.inBitsPerSecond": servertest.Absent})
	var low, high float64
	_, _ = fmt.Sscanf(got.Get("data.0.inBetween").Str, "%f-%f", &low, &high)
	if truth := billed(n.fiveMinuteMeans(n.link("lon-edge-rtr-01", "ge-0/0/1"), demo.InOctets, behaviour)); truth < low || truth > high || high > 1.2*low {
		t.Errorf("%.0f, in %s", truth, got.Raw)
	}
}

func TestIdlePortsCarriedNothingAndSayWhenTheyLastDid(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		a := awkward{Fixture: servertest.Start(t, servertest.Options{Demo: demo.Options{Healthy: true, Devices: 40, Behaviour: behaviour}}), t: t}
		const sw = "lon-acc-sw-01"
		left := a.since(50 * day)
		a.Tenant.Script(a.link(sw, "GigabitEthernet1/0/1"), downFor(left))
		a.Tenant.Script(a.link(sw, "GigabitEthernet1/0/2"), downFor(a.since(29*day)))
		var want []string
		for _, port := range a.Tenant.Components(a.id(sw), a.linkType()) {
			polls := a.Tenant.Polls(port.ID, demo.InOctets, a.Now().Add(-30*day), a.Now())
			if !slices.ContainsFunc(polls, func(p demo.Poll) bool { return p.Value != polls[0].Value }) {
				want = append(want, port.Name)
			}
		}
		got := a.JSON("get_link_usage", object{"deviceIds": sw, "idle": true})
		slices.SortFunc(want, naming.Compare)
		expectListed(t, got, "data.ports.#.item", strings.Join(want, " "))
		row := `data.ports.#(item=="GigabitEthernet1/0/1").`
		servertest.HasPaths(t, got, paths{
			"complete": "true", row + "lastUsed": left.From.UTC().Format(time.DateOnly), row + "state": "down", row + "alias": "desk 1",
			"data.ports.#(lastUsed)#|#": "1", "data.counts.0.idle": fmt.Sprint(len(want)),
		})
	})
}

func TestAReportAsAWorkbookHasItsTablesWithNumbers(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	a.siteOutage("unreachable", "Dallas", a.lasting(20*time.Hour, 72*time.Minute))
	book, err := excelize.OpenFile(a.JSON("create_report", object{"lookback": "24h", "target": 99.9, "fileName": "day.xlsx"}).Get("data.path").Str)
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	rows, _ := book.GetRows("Availability by site")
	if want := []string{"Dallas", "8", "94.79", "94.79", "75", "0", "0", "1", "missed"}; len(rows) != 6 || !slices.Equal(rows[1], want) || rows[0][2] != "Availability, %" {
		t.Errorf("got %q", rows)
	}
	servertest.Contains(t, strings.Join(book.GetSheetList(), "|"), "Incidents", "The busiest links", "What fills next")
	if about, _ := book.GetRows("About"); len(about) == 0 || strings.Contains(fmt.Sprint(about), "UTC") {
		t.Errorf("the times are the company's, but the notes are %q", about)
	}
}

func TestAnOutageIsCutAlikeByExcludeAndByARule(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	outage := a.lasting(20*time.Hour, 2*time.Hour)
	a.siteOutage("unreachable", "Dallas", outage)
	from, until := record.Stamp(outage.From.Add(-time.Hour)), record.Stamp(outage.From.Add(time.Hour))
	args := object{"where": "location=Dallas", "from": record.Stamp(outage.From.Add(-2 * time.Hour)), "to": record.Stamp(outage.To.Add(time.Hour))}
	excluded := a.JSON("get_availability", withArgs(args, object{"exclude": from + "/" + until}))
	servertest.Contains(t, excluded.Raw, "Left out for every device here: "+from+" to "+until)
	a.JSON("set_rule", object{"where": "location=Dallas", "mute": true, "from": from, "until": until, "reason": "agreed"})
	ruled := a.JSON("get_availability", args)
	for _, path := range []string{"availability", "downMinutes", "plannedMinutes", "meanMinutesToRecover", "outageList.0.since", "outageList.0.minutes"} {
		if one, other := excluded.Get("data."+path), ruled.Get("data."+path); !one.Exists() || one.Raw != other.Raw {
			t.Errorf("%s is %s by exclude, and %s by a rule", path, one, other)
		}
	}
}
