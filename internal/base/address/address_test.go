package address_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
)

const noRange = " invalid Prefix"

var forms = map[string]string{
	" 10.4.2.17\n": "10.4.2.17" + noRange, "::ffff:10.4.2.17": "10.4.2.17" + noRange, "10.4.2.17:161": "10.4.2.17" + noRange,
	"[FE80:0::1%eth0]": "fe80::1" + noRange, "2001:db8::1/64": "2001:db8::1 2001:db8::/64",
	"10.4.2.17/24": "10.4.2.17 10.4.2.0/24", "10.4.2.17 / 24": "10.4.2.17 10.4.2.0/24", "10.4.2.17 255.255.255.0": "10.4.2.17 10.4.2.0/24",
	"10.4.2.17 24": "invalid IP" + noRange, "10.4.2.0 0.0.0.255": "invalid IP" + noRange, "10.4.2.17/33": "invalid IP" + noRange, "10.4.2": "invalid IP" + noRange,
}

func TestRead(t *testing.T) {
	for text, want := range forms {
		if got := address.Read(text); fmt.Sprint(got.Addr, " ", got.Range) != want {
			t.Errorf("%q: got %v, want %s", text, got, want)
		}
	}
	for text, want := range map[string]string{"010.004.000.017": "Give 10.4.0.17 ", "10.4.2.256": "runs to 255", "10.4.2": "<nil>", "10.4.2.17/24": "<nil>"} {
		if got := fmt.Sprint(address.Check(text)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range forms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := address.Read(text)
		if got.Range.IsValid() && !got.Range.Contains(got.Addr) || got.Addr.IsValid() && (address.Read(got.Addr.String()).Addr != got.Addr || address.Check(text) != nil) {
			t.Errorf("%q: got %v", text, got)
		}
	})
}
