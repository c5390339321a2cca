package rules_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

func TestMostHarmIsFirst(t *testing.T) {
	d := devicesAt("", "", 0, 7)
	for _, core := range d[:3] {
		core.Importance = 2
	}
	link := func(d *model.Device, bits float64) rules.Episode {
		e := episode(d, "linkDown", 0, 60, true)
		e.Carried = bits
		return e
	}
	site := devicesAt("Leeds", "a", 7, 9)
	all := []rules.Episode{
		link(d[0], 2000), episode(d[1], "componentNotOk", 0, 60, true), link(d[2], 2e9), episode(d[3], "highCpu", 0, 60, true),
		episode(d[4], "unreachable", 0, 30, false),
	}
	for _, one := range site {
		all = append(all, episode(one, "unreachable", 0, 60, true))
	}
	var got []string
	for _, in := range rules.Group(all, slices.Concat(d, site)) {
		got = append(got, fmt.Sprint(in.Issue(), " ", in.Device.Name))
	}
	if want := []string{"unreachable sw7", "linkDown sw2", "componentNotOk sw1", "linkDown sw0", "highCpu sw3", "wasUnreachable sw4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
