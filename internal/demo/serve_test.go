package demo

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestFaultMatching(t *testing.T) {
	f := behaving(t, Behaviour{})
	f.Inject(Fault{Method: "GET", Path: "^/me$", Skip: 1, Times: 2, Status: 429, Header: http.Header{"retry-after": {"3"}}})
	f.expect(200, "GET", "/me", nil)
	f.expect(200, "GET", "/me/token", nil)
	equal(t, "Retry-After", f.expect(429, "GET", "/me", nil).header.Get("Retry-After"), "3")
	f.expect(429, "GET", "/me", nil)
	f.expect(200, "GET", "/me", nil)

	f.Inject(Fault{Body: "<p>Sign in</p>"})
	equal(t, "HTML", f.expect(200, "GET", "/me", nil).isHTML(), true)
	f.ClearFaults()
	equal(t, "cleared", f.get("/me")["email"], Username)
}

func TestFaultsOnWrites(t *testing.T) {
	for name, tc := range map[string]struct {
		fault           Fault
		status, created int // status 0: no reply
	}{
		"status":       {Fault{Status: 500}, 500, 0},
		"status after": {Fault{Status: 500, AfterApply: true}, 500, 1},
		"drop":         {Fault{Drop: true}, 0, 0},
		"drop after":   {Fault{Drop: true, AfterApply: true}, 0, 1},
		"delay":        {Fault{Delay: time.Millisecond}, 200, 1},
	} {
		f := behaving(t, Behaviour{})
		f.Inject(tc.fault)
		res, _ := f.try("POST", home+"/ipgroups", encode(object{"company": CompanyID, "name": "New"}))
		equal(t, name, []int{res.status, len(having(f.Records(kindGroups), "name", "New"))}, []int{tc.status, tc.created})
	}
}

func TestCutBody(t *testing.T) {
	f := behaving(t, Behaviour{})
	whole := f.expect(200, "GET", home+"/collectors", nil).body
	f.Inject(Fault{CutBody: true})
	res, err := f.try("GET", home+"/collectors", nil)
	equal(t, "cut short", errors.Is(err, io.ErrUnexpectedEOF), true)
	equal(t, "body", string(res.body), string(whole[:len(whole)/2]))
}

func TestLatencyAndDelayAddUp(t *testing.T) {
	f := start(t, Options{Devices: 1, Latency: 20 * time.Millisecond})
	f.Inject(Fault{Delay: 20 * time.Millisecond})
	began := time.Now()
	f.get("/me")
	equal(t, "slowed", time.Since(began) >= 40*time.Millisecond, true)
}

func TestCloseReleasesAHangingRequest(t *testing.T) {
	f := start(t, Options{Devices: 1, Record: true})
	f.Inject(Fault{Hang: true})
	done := make(chan error)
	go func() {
		_, err := f.try("GET", "/me", nil)
		done <- err
	}()
	for len(f.Requests()) == 0 {
		time.Sleep(time.Millisecond)
	}
	equal(t, "Close", f.server.Close(), nil)
	equal(t, "request failed", <-done != nil, true)
}

func TestRequests(t *testing.T) {
	f := start(t, Options{Devices: 1, Record: true})
	f.expect(404, "POST", "/a%2Fb?x=1", object{"y": 2})
	equal(t, "requests", f.Requests(), []Request{{"POST", "/a%2Fb", url.Values{"x": {"1"}}, []byte(`{"y":2}`), Username}})
	f.ResetRequests()
	equal(t, "after a reset", len(f.Requests()), 0)
}

func TestListenRefusesOtherHosts(t *testing.T) {
	_, err := New(Options{Devices: 1}).Listen(":0")
	equal(t, "refused", err != nil && strings.Contains(err.Error(), "only loopback"), true)
}

func TestConcurrentUse(t *testing.T) {
	f := behaving(t, Behaviour{})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			_, _ = f.try("POST", home+"/ipgroups", encode(object{"company": CompanyID, "name": "New"}))
			_, _ = f.try("GET", companySNMP+"?dataPoints=1&properties=Calculated.cpu", nil)
			f.Remove(kindDevices, f.Put(kindDevices, object{"name": "brief"}))
			_, _ = f.try("GET", home+"/devices", nil)
		})
	}
	wg.Wait()
	equal(t, "groups", len(having(f.Records(kindGroups), "name", "New")), 8)
}
