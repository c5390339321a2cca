//go:build external

package consoletest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

const patience = time.Minute

// Browser is a tab of Chromium. Its test fails if a page breaks the content policy or throws.
type Browser struct {
	// Context is for chromedp's own actions.
	Context context.Context
	url     string
	t       testing.TB
}

// Browser opens the console's link in a new Chromium, which stops with the test.
func (f *Fixture) Browser() *Browser {
	f.t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		f.t.Fatalf("Install Chromium: %v", err)
	}
	allocator, stopChromium := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium))...)
	f.t.Cleanup(stopChromium)
	b := newTab(allocator, f.URL(), f.t)
	b.Do(chromedp.Navigate(f.Link()))
	b.Until(`document.querySelector("main") != null`)
	b.Settle()
	return b
}

// NewTab opens an empty tab in the same Chromium, and puts it in front.
func (b *Browser) NewTab() *Browser { return newTab(b.Context, b.url, b.t) }

func newTab(parent context.Context, url string, t testing.TB) *Browser {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		watching.Wait()
	})
	// The first action starts Chromium, which lives as long as that action's context.
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)); err != nil {
		t.Fatal(err)
	}
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("Chromium: %s", message)
			}
		}
	})
	return &Browser{Context: ctx, url: url, t: t}
}

func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, stop := context.WithTimeout(b.Context, patience)
	defer stop()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Open goes to a path, and waits until nothing is loading.
func (b *Browser) Open(path string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(b.url + path))
	b.Settle()
}

func (b *Browser) Settle() {
	b.t.Helper()
	b.Until(`document.readyState == "complete" && !document.querySelector("[aria-busy]")`)
}

func (b *Browser) Click(selector string) {
	b.t.Helper()
	b.Do(chromedp.Click(chromedp.CSS(selector)))
}

// DoubleClick clicks twice on one spot, and lets the page answer the first click before the second.
func (b *Browser) DoubleClick(selector string) {
	b.t.Helper()
	var x, y float64
	if _, err := fmt.Sscan(b.Eval(`(e => { e.scrollIntoView({block: "center"}); const r = e.getBoundingClientRect(); return (r.x + r.width / 2) + " " + (r.y + r.height / 2) })(document.querySelector(`+strconv.Quote(selector)+`))`), &x, &y); err != nil {
		b.t.Fatal(err)
	}
	for count := 1; count <= 2; count++ {
		b.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(count)))
		b.Settle()
	}
}

// Press clicks a button in a part of the page that keeps being replaced.
func (b *Browser) Press(selector string) {
	b.t.Helper()
	b.Until("!document.querySelector(" + strconv.Quote(selector) + ").click()")
}

// InSight waits until the middle of each element can be seen without scrolling.
func (b *Browser) InSight(selectors ...string) {
	b.t.Helper()
	for _, selector := range selectors {
		b.Until(`(e => { const r = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2)) })(document.querySelector(` + strconv.Quote(selector) + `))`)
	}
}

// ToFront shows this tab in place of another.
func (b *Browser) ToFront() {
	b.t.Helper()
	if _, err := chromedp.Call(b.Context, page.BringToFront, cdp.Empty{}); err != nil {
		b.t.Fatal(err)
	}
}

// Type presses keys in an element. "\r" is Enter.
func (b *Browser) Type(selector, keys string) {
	b.t.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// Choose gives a field a value, as a person's choice would.
func (b *Browser) Choose(selector, value string) {
	b.t.Helper()
	b.Until(`(e => { e.value = ` + strconv.Quote(value) + `; return e.dispatchEvent(new Event("change", {bubbles: true})) })(document.querySelector(` + strconv.Quote(selector) + `))`)
}

// Eval gives the value of a JavaScript expression, as a string.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.Context, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Until waits for an expression to be true, also across the loading of a page.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(b.Context, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("never true (%v): %s\n%s", err, expression, b.Eval("document.body.innerText"))
		}
	}
}

// Shows waits until an element that matches the selector shows the text.
func (b *Browser) Shows(selector, text string) {
	b.t.Helper()
	b.Until("[...document.querySelectorAll(" + strconv.Quote(selector) + ")].some(e => e.innerText.includes(" + strconv.Quote(text) + "))")
}

// Look checks that the page fits a wide and a narrow window, and is accessible in both themes. If CONSOLE_SCREENSHOTS names a folder, it saves both there, in both themes.
func (b *Browser) Look(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.Do(chromedp.EmulateViewport(width, 800))
		if over := b.Eval("document.documentElement.scrollWidth - innerWidth"); over != "0" && !strings.HasPrefix(over, "-") {
			b.t.Errorf("%s is %s px too wide for a window of %d", name, over, width)
		}
		for _, theme := range []string{"dark", "light"} {
			b.Eval(`document.documentElement.dataset.theme = "` + theme + `"`)
			if faults := b.seriousFaults(); faults != "" {
				b.t.Errorf("%s, %d px wide and %s: %s", name, width, theme, faults)
			}
			folder := os.Getenv("CONSOLE_SCREENSHOTS")
			if folder == "" {
				continue
			}
			b.Eval("scrollTo(0, 0)")
			picture, err := chromedp.Run(b.Context, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(folder, name+"-"+strconv.FormatInt(width, 10)+"-"+theme+".png"), picture, 0o600)
			}
			if err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
