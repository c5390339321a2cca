package tools_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// trueProblem is what every tool should say. It is worked out from the demo alone.
type trueProblem struct {
	issue, device, item string
	demo.Span
	// An incident has these in place of a device and a span of its own.
	site    string
	members []trueProblem
}

func incidentOf(site string, members []trueProblem) trueProblem {
	return trueProblem{issue: members[0].issue, Span: members[0].Span, site: site, members: members}
}

func (p trueProblem) open() bool { return p.To.IsZero() }

func (p trueProblem) place() string { return cmp.Or(p.site, p.device) }

func (p trueProblem) perDevice() []trueProblem {
	if p.members == nil {
		return []trueProblem{p}
	}
	return p.members
}

func (p trueProblem) String() string {
	until := "now"
	if !p.open() {
		until = p.To.UTC().Format(time.DateTime)
	}
	return fmt.Sprintf("%s of %s from %s to %s", p.issue, strings.TrimSpace(p.place()+" "+p.item), p.From.UTC().Format(time.DateTime), until)
}

// admits reports whether these may be shown as its times. An incident's lie among those of its members.
// A restart's span runs from the restart to the poll that showed it, and it may be timed anywhere in that.
func (p trueProblem) admits(shown demo.Span) bool {
	var starts, ends []time.Time
	for _, one := range p.perDevice() {
		starts, ends = append(starts, one.From), append(ends, one.To)
	}
	among := func(at time.Time, times ...time.Time) bool {
		first, last := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
		return !at.Before(first.Round(time.Minute)) && !at.After(last.Round(time.Minute))
	}
	if issueHomes[p.issue].kind == "reboot" {
		// Uptime is in hundredths of a second.
		earliest := p.From.Add(-time.Second)
		return among(shown.From, earliest, p.To) && (shown.To.IsZero() || among(shown.To, earliest, p.To))
	}
	return among(shown.From, starts...) && among(shown.To, ends...)
}

var agreementWindows = []time.Duration{time.Hour, 6 * time.Hour, day, 7 * day, 30 * day}

// saboteur plants random faults in a healthy tenant, at most one to a device, and keeps the truth.
type saboteur struct {
	tenant *demo.Tenant
	every  time.Duration
	random *rand.Rand

	untouched []object // devices, by name
	starts    []time.Time
	truth     []trueProblem
	// down and unsampled are when a device's pings were all lost, and when none was sent.
	down, unsampled map[string]demo.Span
}

// sabotage plants 6 to 12 faults, each of another sort, and for every second seed a site's outage.
func sabotage(tenant *demo.Tenant, every time.Duration, seed uint64) *saboteur {
	s := &saboteur{tenant: tenant, every: every, random: rand.New(rand.NewPCG(seed, 23)), down: map[string]demo.Span{}, unsampled: map[string]demo.Span{}}
	for _, device := range tenant.Records("devices") {
		if device["model"] == "AP-635" && device["location"] != "Dallas" {
			tenant.OnlyPing(device["id"].(string))
		}
	}
	s.untouched = tenant.Records("devices")
	slices.SortFunc(s.untouched, func(a, b object) int { return cmp.Compare(a["name"].(string), b["name"].(string)) })
	if seed%2 == 1 {
		s.outage()
	}
	faults := s.faults()
	for _, i := range s.random.Perm(len(faults))[:6+s.random.IntN(7)] {
		faults[i](s.span())
	}
	return s
}

func (s *saboteur) faults() []func(demo.Span) {
	links, _ := s.tenant.InterfaceType()
	onDevice := func(issue, module, metric string, value float64) func(demo.Span) {
		return func(span demo.Span) {
			device := s.take(withModule(module))
			s.tenant.Script(device.ID, holding(metric, span, value))
			s.tell(issue, device, "", s.polledAt(device.ID, metric, value, span))
		}
	}
	onPart := func(issue, kind, metric string, value float64, story func(demo.Span) demo.Story) func(demo.Span) {
		return func(span demo.Span) {
			device, part := s.takePart(kind)
			s.tenant.Script(part.ID, story(span))
			if kind == demo.Endpoints {
				s.tenant.Script(device.ID, story(span))
			}
			s.tell(issue, device, part.Name, s.polledAt(part.ID, metric, value, span))
		}
	}
	held := func(issue, kind, metric string, value float64) func(demo.Span) {
		return onPart(issue, kind, metric, value, func(span demo.Span) demo.Story { return holding(metric, span, value) })
	}
	return []func(demo.Span){
		s.silence, s.noReply, s.reboot, s.saturation,
		onDevice("packetLoss", "ping", demo.PacketLoss, 40), onDevice("slow", "ping", demo.RoundTrip, 240),
		onDevice("highCpu", "snmp", demo.CPU, 96), onDevice("highMemory", "snmp", demo.Memory, 95),
		held("linkErrors", links, []string{demo.InErrors, demo.OutErrors}[s.random.IntN(2)], 12),
		held("linkDiscards", links, []string{demo.InDiscards, demo.OutDiscards}[s.random.IntN(2)], 40),
		held("volumeFull", demo.Volumes, demo.UsedPercent, 97), held("httpSlow", demo.Endpoints, demo.ResponseTime, 4500),
		onPart("linkDown", links, demo.OperStatus, 2, downFor), onPart("componentNotOk", demo.Fans, demo.FanState, 3, downFor),
		onPart("httpDown", demo.Endpoints, demo.Available, 2, downFor),
	}
}

func downFor(span demo.Span) demo.Story { return demo.Story{Down: []demo.Span{span}} }

func silentFor(module string, span demo.Span) demo.Story {
	return demo.Story{Module: module, Gaps: []demo.Span{span}}
}

// cutOff has a device lose every ping, and send nothing else.
func cutOff(tenant *demo.Tenant, deviceID string, span demo.Span) {
	tenant.Script(deviceID, demo.NoReply(span))
	for _, module := range []string{"snmp", "http", "syslog", "deviceConfigs"} {
		tenant.Script(deviceID, silentFor(module, span))
	}
}

func withModule(module string) func(object) bool {
	return func(device object) bool { return device["modules"].(object)[module] != nil }
}

func deviceRef(device object) demo.Ref {
	return demo.Ref{ID: device["id"].(string), Name: device["name"].(string)}
}

// span draws a time of 20 minutes or more. Both ends are clear of now and of every window's edge,
// and it starts well apart from the others, so that no two faults seem to share a cause.
func (s *saboteur) span() demo.Span {
	const margin = 20 * time.Minute
	now := s.tenant.Start()
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(s.random.Int64N(int64(most-least))).Truncate(time.Second)
	}
	isClear := func(ago time.Duration) bool {
		return ago >= margin+s.every && !slices.ContainsFunc(agreementWindows, func(edge time.Duration) bool { return (ago - edge).Abs() < margin })
	}
	ages := []time.Duration{0, time.Hour, 6 * time.Hour, day, 7 * day, 20 * day}
	for {
		age := s.random.IntN(len(ages) - 1)
		ago, length := between(ages[age], ages[age+1]), between(margin, []time.Duration{time.Hour, 5 * time.Hour, 3 * day}[s.random.IntN(3)])
		span, ongoing := demo.Span{From: now.Add(-ago)}, s.random.IntN(3) == 0
		crowded := slices.ContainsFunc(s.starts, func(other time.Time) bool { return other.Sub(span.From).Abs() < 2*margin })
		if crowded || !isClear(ago) || !ongoing && !isClear(ago-length) {
			continue
		}
		if !ongoing {
			span.To = span.From.Add(length)
		}
		s.starts = append(s.starts, span.From)
		return span
	}
}

// take picks a device that suits. The few with a web check come last, so that its faults find one.
func (s *saboteur) take(suits func(object) bool) demo.Ref {
	order := s.random.Perm(len(s.untouched))
	for _, scarce := range []bool{false, true} {
		for _, i := range order {
			if device := s.untouched[i]; suits(device) && withModule("http")(device) == scarce {
				s.untouched = slices.Delete(s.untouched, i, i+1)
				return deviceRef(device)
			}
		}
	}
	panic("no device is left for a fault")
}

// takePart picks among a device's first three components, which are all in use.
func (s *saboteur) takePart(kind string) (device, part demo.Ref) {
	device = s.take(func(device object) bool { return s.tenant.Components(deviceRef(device).ID, kind) != nil })
	parts := s.tenant.Components(device.ID, kind)
	return device, parts[s.random.IntN(min(3, len(parts)))]
}

func (s *saboteur) pollsAround(id, metric string, span demo.Span) []demo.Poll {
	return s.tenant.Polls(id, metric, span.From.Add(-time.Hour), cmp.Or(span.To, s.tenant.Start()).Add(time.Hour))
}

// polledAt runs from the first poll that has a value to the first after it that does not.
func (s *saboteur) polledAt(id, metric string, value float64, span demo.Span) (seen demo.Span) {
	for _, poll := range s.pollsAround(id, metric, span) {
		if troubled := poll.Value == value; troubled && seen.From.IsZero() {
			seen.From = poll.At
		} else if !troubled && !seen.From.IsZero() {
			seen.To = poll.At
			break
		}
	}
	return seen
}

// unpolled runs from when the first missing poll was due to the next that came.
func (s *saboteur) unpolled(id, metric string, span demo.Span) (seen demo.Span) {
	for _, poll := range s.pollsAround(id, metric, span) {
		if !seen.From.IsZero() && poll.At.After(seen.From) {
			seen.To = poll.At
			break
		}
		seen.From = poll.At.Add(s.every)
	}
	return seen
}

// problemOf takes an issue's name while it is open.
func problemOf(issue, device, item string, span demo.Span) trueProblem {
	if !span.To.IsZero() {
		issue = cmp.Or(map[string]string{"silent": "pollingGap", "unreachable": "wasUnreachable", "linkDown": "linkWasDown", "componentNotOk": "componentWasNotOk"}[issue], issue)
	}
	return trueProblem{issue: issue, device: device, item: item, Span: span}
}

func (s *saboteur) tell(issue string, device demo.Ref, item string, span demo.Span) {
	s.truth = append(s.truth, problemOf(issue, device.Name, item, span))
}

func (s *saboteur) blackOut(device demo.Ref, span demo.Span) trueProblem {
	s.tenant.Script(device.ID, silentFor("", span))
	s.unsampled[device.Name] = s.unpolled(device.ID, demo.PacketLoss, span)
	return problemOf("silent", device.Name, "", s.unsampled[device.Name])
}

func (s *saboteur) cutOff(device demo.Ref, span demo.Span) trueProblem {
	cutOff(s.tenant, device.ID, span)
	return s.unreachable(device, span)
}

func (s *saboteur) unreachable(device demo.Ref, span demo.Span) trueProblem {
	s.down[device.Name] = s.polledAt(device.ID, demo.PacketLoss, 100, span)
	return problemOf("unreachable", device.Name, "", s.down[device.Name])
}

// silence is of a whole device, of one that is only pinged, or of SNMP alone.
func (s *saboteur) silence(span demo.Span) {
	switch s.random.IntN(3) {
	case 0:
		s.truth = append(s.truth, s.blackOut(s.take(withModule("snmp")), span))
	case 1:
		s.truth = append(s.truth, s.blackOut(s.take(func(device object) bool { return !withModule("snmp")(device) || len(s.pingedOnly()) == 0 }), span))
	default:
		device := s.take(withModule("snmp"))
		s.tenant.Script(device.ID, silentFor("snmp", span))
		s.tell("silent", device, "", s.unpolled(device.ID, demo.CPU, span))
	}
}

func (s *saboteur) pingedOnly() []object {
	return slices.DeleteFunc(slices.Clone(s.untouched), withModule("snmp"))
}

// noReply leaves SNMP working half of the time.
func (s *saboteur) noReply(span demo.Span) {
	device := s.take(withModule("ping"))
	if s.random.IntN(2) == 0 {
		s.truth = append(s.truth, s.cutOff(device, span))
		return
	}
	s.tenant.Script(device.ID, demo.NoReply(span))
	s.truth = append(s.truth, s.unreachable(device, span))
}

func (s *saboteur) reboot(span demo.Span) {
	device := s.take(withModule("snmp"))
	s.tenant.Script(device.ID, demo.Story{Reboots: []time.Time{span.From}})
	s.tell("rebooted", device, "", demo.Span{From: span.From, To: s.tenant.Polls(device.ID, demo.Uptime, span.From, span.From.Add(s.every))[0].At})
}

func (s *saboteur) saturation(span demo.Span) {
	kind, _ := s.tenant.InterfaceType()
	device, link := s.takePart(kind)
	records := s.tenant.Records(kind)
	megabits := records[slices.IndexFunc(records, func(r object) bool { return r["id"] == link.ID })]["ifHighSpeed"].(float64)
	metric, octets := []string{demo.InOctets, demo.OutOctets}[s.random.IntN(2)], megabits*1e6/8*96/100
	s.tenant.Script(link.ID, holding(metric, span, octets))
	s.tell("saturated", device, link.Name, s.polledAt(link.ID, metric, octets, span))
}

// outage takes a site out: with its collector, so that nothing comes, or without, so that pings are lost.
func (s *saboteur) outage() {
	site, span := s.untouched[s.random.IntN(len(s.untouched))]["location"].(string), s.span()
	fail := []func(demo.Ref, demo.Span) trueProblem{s.blackOut, s.cutOff}[s.random.IntN(2)]
	var members []trueProblem
	s.untouched = slices.DeleteFunc(s.untouched, func(device object) bool {
		if device["location"] == site {
			members = append(members, fail(deviceRef(device), span))
		}
		return device["location"] == site
	})
	s.truth = append(s.truth, incidentOf(site, members))
}

// availability bounds the percentage of the sampled time in which devices answered. The bounds allow for
// a mean over devices or over minutes, a poll more or less at the window's edges, and rounding down.
func (s *saboteur) availability(lookback time.Duration) (least, most float64) {
	now := s.tenant.Start()
	inWindow := func(span demo.Span) time.Duration {
		if span.From.IsZero() {
			return 0
		}
		return max(0, min(now.Sub(span.From), lookback)-now.Sub(cmp.Or(span.To, now)))
	}
	var measured, failing, shares, down, sampled float64
	for _, device := range s.tenant.Records("devices") {
		name := deviceRef(device).Name
		lost, known := inWindow(s.down[name]).Minutes(), (lookback - inWindow(s.unsampled[name])).Minutes()
		if known > 0 {
			measured, failing, shares, down, sampled = measured+1, failing+min(math.Ceil(lost), 1), shares+lost/known, down+lost, sampled+known
		}
	}
	byDevice, byMinute := 100-100*shares/measured, 100-100*down/sampled
	slack := 100 * failing * s.every.Minutes() / sampled
	return min(byDevice, byMinute) - slack - 0.0101, max(byDevice, byMinute) + slack + 0.0051
}
