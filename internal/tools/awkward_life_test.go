package tools_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func keepingPollsFor(age time.Duration) demo.Options {
	return demo.Options{Behaviour: demo.Behaviour{Keeps: demo.Retention{Polls: age, FiveMinutes: age}}}
}

func between(span demo.Span, devices string) object {
	args := object{"from": span.From.UTC().Format(time.RFC3339), "to": span.To.UTC().Format(time.RFC3339)}
	if devices != "" {
		args["deviceIds"] = devices
	}
	return args
}

func TestLifeBeyondTheKeptPollsIsReadByTheHour(t *testing.T) {
	a := startAwkward(t, keepingPollsFor(2*day))
	cutOff(a.Tenant, a.id("lon-fw-01"), a.lasting(5*day-2*time.Hour, 3*time.Hour))
	for _, devices := range []string{"", "lon-fw-01,fra-fw-01"} {
		servertest.HasPaths(t, a.JSON("check_health", between(a.lasting(60*time.Hour, day), devices)), paths{"total": "0", "complete": "true"})
		servertest.HasPaths(t, a.JSON("check_health", between(a.lasting(5*day, day), devices)),
			paths{"total": "1", "data.0.issue": "wasUnreachable", "data.0.device": "lon-fw-01", "data.0.within": "1 h", "complete": "false"})
	}
}

func TestLifeAtTheEdgeOfTheKeptPollsLosesNoTroubleAndGainsNone(t *testing.T) {
	a := startAwkward(t, keepingPollsFor(2*day))
	a.Tenant.Script(a.link("fra-edge-rtr-01", "ge-0/0/1"), downFor(a.since(50*time.Hour)))
	cutOff(a.Tenant, a.id("lon-fw-01"), a.lasting(47*time.Hour, time.Hour))
	for _, lookback := range []string{"3d", "7d", "30d"} {
		result := a.JSON("check_health", object{"lookback": lookback})
		servertest.HasPaths(t, result, paths{"total": "2", "data.0.issue": "linkDown", "data.0.within": "1 h", "data.1.issue": "wasUnreachable"})
		a.expectSince(result.Get("data.0"), a.since(50*time.Hour).From.Truncate(time.Hour))
	}
}

func TestLifeOfAnOutagesMemberHasTroublesOfItsOwn(t *testing.T) {
	a := startAwkward(t, demo.Options{Devices: 120})
	site, loss := a.siteOutage("unreachable", "London", a.lasting(10*time.Hour, time.Hour)), a.lasting(2*time.Hour, 10*time.Minute)
	// It is not among the three that are read for the outage.
	a.Tenant.Script(a.id("lon-ap-03"), holding(demo.PacketLoss, loss, 40))
	check := newCrossCheck(t, a.Fixture, day, []trueProblem{site, problemOf("packetLoss", "lon-ap-03", "", loss)})
	check.overview()
	check.events()
}

func TestLifeAfterMaintenanceIsSilenceIfTheDeviceStaysAway(t *testing.T) {
	for name, end := range map[string]func(awkward, string){
		"ended here": func(a awkward, id string) {
			a.JSON("update_device", object{"deviceId": id, "maintenanceMode": false})
		},
		"ended elsewhere": func(a awkward, id string) {
			a.Tenant.Put("devices", object{"id": id, "maintenanceMode": false, "updatedAt": a.Now().UTC()})
		},
	} {
		t.Run(name, func(t *testing.T) {
			var passed atomic.Int64
			clock := servertest.ClockFrom(servertest.UsualStart().Truncate(time.Hour))
			a := startAwkward(t, demo.Options{Now: func() time.Time { return clock().Add(time.Duration(passed.Load())) }})
			id := a.id("lon-fw-01")
			a.JSON("update_device", object{"deviceId": id, "maintenanceMode": true})
			a.Tenant.Script(id, silentFor("", demo.Span{From: a.Now()}))
			passed.Add(int64(time.Hour))
			end(a, id)
			passed.Add(int64(2 * time.Hour))
			result := a.JSON("check_health", nil)
			servertest.HasPaths(t, result, paths{"total": "1", "data.0.issue": "silent"})
			a.expectSince(result.Get("data.0"), a.Tenant.Start().Truncate(time.Hour).Add(time.Hour))
		})
	}
}
