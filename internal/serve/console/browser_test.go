//go:build external

package console_test

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
)

func TestThemeInChromium(t *testing.T) {
	b := consoletest.Start(t, demo.New(demo.Options{}), nil).Browser()
	b.Open("/settings")
	const background = "getComputedStyle(document.body).backgroundColor"
	first := b.Eval(background)
	b.Type("#theme", "\r")
	b.Open("/settings")
	if b.Eval(background) == first {
		t.Errorf("the background is still %s", first)
	}
}
