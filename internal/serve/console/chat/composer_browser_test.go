//go:build external

package chat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/conversation"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/modeltest"
)

func TestADoubleClickIsOneAction(t *testing.T) {
	f := start(t, modeltest.OpenAI, nil)
	b := f.openChat()
	b.Eval(`(window.posts = [], window.fetch = (send => (url, options) => (options.method && posts.push(url), send(url, options)))(fetch))`)
	// The second click waits for the other button to take the first one's place.
	twice := func(button, other string) {
		t.Helper()
		var x, y float64
		if _, err := fmt.Sscan(b.Eval(`(r => (r.x + 20) + " " + (r.y + 20))(document.querySelector("`+button+`").getBoundingClientRect())`), &x, &y); err != nil {
			t.Fatal(err)
		}
		b.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(1)))
		b.InSight(other)
		b.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	}
	f.model.Then(turn{Text: "Half of it", End: modeltest.Stalled})
	b.Type("#question", "Would you?")
	twice("#send", "#stop")
	b.Shows(".entry-reply", "Half of it")
	b.Type("#question", "And a dra")
	twice("#stop", "#send")
	b.Shows(".entry-notice", "Stopped.")
	if got := b.Eval(`posts + " " + document.activeElement.value`); got != "/chat/ask,/chat/stop And a dra" {
		t.Errorf("the posts and the draft are %s", got)
	}
}

func TestAFileIsAttachedAndImported(t *testing.T) {
	f := start(t, modeltest.OpenAI, withJobs.With(config.Values{"FILES_DIR": t.TempDir()}))
	b := f.openChat()
	drop := func(files string) {
		b.Eval(`(dataTransfer => { [` + files + `].forEach(f => dataTransfer.items.add(f)); document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true})) })(new DataTransfer())`)
	}
	for files, refusal := range map[string]string{
		`new File(["a"], "map.png")`:                                                                   "cannot be attached",
		`new File(["a"], "a.csv"), new File(["b"], "b.csv")`:                                           "one file",
		`new File([new Uint8Array(` + strconv.Itoa(conversation.MaxAttachmentBytes+1) + `)], "a.csv")`: "10 MiB",
	} {
		drop(files)
		b.Shows("#refusal", refusal)
	}
	drop(`new File(["a"], "wrong.csv")`)
	b.Shows("#attached:not([hidden])", "wrong.csv")
	b.Click("#detach")
	b.Until(`document.querySelector("#attached").hidden`)

	b.Eval(`document.querySelector("#file").onclick = () => !(window.picking = true)`)
	b.Click("#attach")
	b.Until(`window.picking`)
	path := filepath.Join(t.TempDir(), "moves.csv")
	if err := os.WriteFile(path, []byte("name,location\nfra-fw-01,Berlin\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{path}))
	b.Shows("#attached:not([hidden])", "moves.csv")
	b.Look("chat-attached")
	f.askIn(b, calling("import_records", `{"kind":"device","file":"moves.csv","onExisting":"update"}`), done)
	b.Shows(".entry-question", "saved in your files folder as moves.csv")
	b.Until(`document.querySelector("#attached").hidden`)
	b.Click(approve)
	b.Shows(".entry-reply", "Done.")
	if location := f.firewall()["location"]; location != "Berlin" {
		t.Errorf("it is in %v", location)
	}
}

func TestTheChosenModelOutlastsAReload(t *testing.T) {
	f := start(t, modeltest.OpenAI, nil)
	b := f.Browser()
	b.Open("/chat")
	b.Type("#model", "s")
	b.Until(`performance.getEntriesByName(location.origin + "/chat/model").length`)
	b.Open("/chat")
	if chosen := b.Eval(`document.querySelector("#model").value`); chosen != "small-1" {
		t.Errorf("the model is %q", chosen)
	}
}

func TestAReplyIsShownAsItWasMeant(t *testing.T) {
	f := start(t, modeltest.Compatible, nil)
	b := f.openChat()
	script := calling("analyze_metric", chartArguments, "update_device", `{"deviceId":"fra-fw-01","location":"Frankfurt"}`)
	script.Reasoning = "I should look."
	f.askIn(b, script, turn{Text: "<think>Pondering.</think>\nCPU: steady\nSite: Frankfurt"})
	b.Until(`document.querySelector(".entry-reply")?.innerText == "CPU: steady\nSite: Frankfurt"`)
	b.Shows(".entry-call summary", "No change to device")
	b.Until(`document.querySelector(".entry-call img").naturalWidth > 0`)
	for theme, inverted := range map[string]string{"dark": "true", "light": "false"} {
		if got := b.Eval(`(document.documentElement.dataset.theme = "` + theme + `", getComputedStyle(document.querySelector(".entry-call img")).filter.includes("invert"))`); got != inverted {
			t.Errorf("in the %s theme, inverted is %s", theme, got)
		}
	}
	b.Look("chat-reply")
}

func TestAProvidersTroubleIsNamedInThePage(t *testing.T) {
	usual := provider.MaxSilence
	provider.MaxSilence = time.Second
	t.Cleanup(func() { provider.MaxSilence = usual })
	f := start(t, modeltest.Compatible, nil)
	f.model.AsOllama(4096)
	b := f.openChat()
	for phrase, script := range map[string]turn{
		"CUDA is out of memory":       {Status: 500, Body: `{"detail":"CUDA is out of memory"}`},
		"The model was unloaded":      {Status: 200, Body: "event: error\ndata: The model was unloaded\n\n"},
		"sent nothing for 1s":         {End: modeltest.Mute},
		"OLLAMA_CONTEXT_LENGTH=32768": done,
		"key for a single workspace":  {Status: 400, Body: `{"error":{"message":"anthropic-workspace-id is required with this API key"}}`},
	} {
		f.askIn(b, script)
		b.Shows(".entry-failure", phrase)
	}
	b.Look("chat-troubles")
}
