package markdown

import (
	"regexp"
	"strings"
	"testing"
)

var cases = map[string]string{
	"**core-1** is at ~90% or ~2 Gbit/s":       "<strong>core-1</strong> is at ~90% or ~2 Gbit/s",
	"core-1\ncore-2":                           "core-1<br>\ncore-2",
	"| a |\n|--:|\n| 1 |":                      `<td align="right">1</td>`,
	"<script>alert(1)</script>":                "&lt;script&gt;alert(1)&lt;/script&gt;",
	"Device <core> and <img src=x onerror=y>":  "Device &lt;core&gt; and &lt;img src=x onerror=y&gt;",
	"![map](https://example.test/a.png)":       "[image not loaded: map]",
	"![map][a]\n\n[a]: //example.test/a.png":   "[image not loaded: map]",
	"[go](javascript:alert(1))":                "<p>go</p>",
	"[go](JaVa&#115;cript://x/%0aalert(1))":    "<p>go</p>",
	"[go](data:text/html,x) [here](/settings)": "<p>go here</p>",
	"<javascript:alert(1)>":                    "&lt;javascript:alert(1)&gt;",
	`[docs](https://a@example.test/?a=1&b=")`:  `<a href="https://a@example.test/?a=1&amp;b=%22" target="_blank" rel="noopener noreferrer">docs</a> (example.test)`,
	"```\"><b>\n<i>":                           "&lt;i&gt;",
}

func TestHTML(t *testing.T) {
	for text, want := range cases {
		if got := string(HTML(text)); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

var harmless = regexp.MustCompile(`</?(p|h[1-6]|hr|br|ul|ol|li|pre|code|blockquote|em|strong|table|thead|tbody|tr|th|td|a)( (align|start|class)="[^"<]*")?>` +
	`|<a href="https?://[^"<]*" target="_blank" rel="noopener noreferrer">`)

func FuzzOnlyHarmlessTagsComeOut(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if html := string(HTML(text)); strings.Contains(harmless.ReplaceAllString(html, ""), "<") {
			t.Errorf("%q gives %s", text, html)
		}
	})
}
