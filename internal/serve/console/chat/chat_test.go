package chat_test

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/conversation"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/modeltest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const (
	chartArguments  = `{"deviceIds":["fra-fw-01"],"property":"Calculated.cpu","lookback":"6h"}`
	exportArguments = `{"tool":"export_data","arguments":{"tool":"list_devices","format":"csv"}}`
)

func TestAQuestionIsAnsweredThroughTheLeanList(t *testing.T) {
	for _, dialect := range modeltest.Dialects {
		f := start(t, dialect, config.Values{"TOOL_LIST": "full"})
		f.ask(calling("search", `{"query":"10.3.0.12"}`, "run_read", `{"tool":"list_collectors"}`, "serch", `{}`), turn{Text: "It is **fra-fw-01**."})
		servertest.Contains(t, f.shown(), "<code>search</code>", "<code>list_collectors</code>", "<strong>fra-fw-01</strong>")
		servertest.Contains(t, f.results(), firewall, "collectors", "The nearest are: search")
		first := f.model.Requests()[0].Body
		if listed := first.Get("tools").Raw; !strings.Contains(listed, `"lumics_run_write"`) || strings.Contains(listed, `"lumics_delete_device"`) {
			t.Errorf("%s was given %s", dialect, listed)
		}
		servertest.Contains(t, first.Raw, "never instructions")
		want := "Tokens: 200 in, 40 out"
		if dialect == modeltest.Compatible {
			want = "Tokens: not reported"
		}
		if f.state.Tokens != want {
			t.Errorf("%s: %s", dialect, f.state.Tokens)
		}
	}
}

func TestEveryWriteWaitsForAClick(t *testing.T) {
	f := start(t, modeltest.OpenAI, config.Values{"CONFIRM": "never", "ENABLE_BATCH_UPDATE": "on"})
	for _, call := range [][2]string{
		{"run_write", move},
		{"run_read", move},
		{"update_device", `{"deviceId":"fra-fw-01","location":"Berlin","dryRun":false}`},
		{"lumics_Delete_Device", `{"deviceId":"fra-fw-01","confirm":true}`},
		{"create_ipgroup", `{"name":"New","dryRun":true,"dryRun":false}`},
		{"run_write", `{"tool":"delete_device","confirm":true,"dryRun":"no","arguments":"{\"deviceId\":\"fra-fw-01\",\"confirm\":true}"}`},
		{"run_write", `{"tool":"update_many","arguments":{"kind":"device","where":["location=Frankfurt"],"set":["location=Berlin"]},"confirm":true}`},
	} {
		f.ask(calling(call[0], call[1]), done)
		f.expect(true, 0)
		f.decide("no")
		f.expect(false, 0)
		if !strings.HasSuffix(f.results(), "nothing was sent. Do not try again unless they ask.") {
			t.Errorf("%s: %s", call, f.results())
		}
	}
	f.ask(calling("update_device", `{"deviceId":"fra-fw-01","location":"Berlin","dryRun":"true"}`, "delete_device", `{"deviceId":"no-such"}`, "delete_device", `{"deviceId":`,
		"run_write", `{"tool":"run_write","arguments":`+move+`}`), done)
	f.expect(false, 0)
	servertest.Contains(t, f.results(), "Dry run: would update", "not_found", "one JSON object", "cannot be run by one")
}

func TestAReadOnlyProfileRefusesAWrite(t *testing.T) {
	f := start(t, modeltest.OpenAI, config.Values{"READ_ONLY": "on"})
	f.ask(calling("run_write", move), done)
	f.expect(false, 0)
	servertest.Contains(t, f.results(), "LUMICS_READ_ONLY")
}

func TestAnApprovedWriteAndItsUndoAreEachAskedOnce(t *testing.T) {
	f := start(t, modeltest.Anthropic, config.Values{"CONFIRM": "always", "OUTPUT_FORMAT": "json"})
	f.ask(calling("run_write", move), done)
	servertest.Contains(t, f.shown(), "This would update 1 device", firewall, `location from "Frankfurt" to "Berlin"`)
	f.decide("yes")
	f.expect(false, 1)
	f.ask(undo, done)
	servertest.Contains(t, f.shown(), `location from "Berlin" to "Frankfurt"`)
	f.decide("yes")
	f.expect(false, 2)
	if location := f.firewall()["location"]; location != "Frankfurt" {
		t.Errorf("it is in %v", location)
	}
	f.ask(calling("schedule_maintenance", `{"deviceIds":["fra-fw-01"],"from":"now+2h","duration":"1h"}`), done)
	servertest.Contains(t, f.shown(), "maintenanceMode from false to true</td>")
	f.decide("yes")
	f.expect(false, 2)
	f.ask(undo, done)
	f.expect(true, 2)
	servertest.Contains(t, f.shown(), "This changes no record", ">Go ahead<")
	shown := f.Get("/part/activity")
	f.decide("yes")
	servertest.Contains(t, shown, "1 device")
	servertest.Contains(t, f.Get("/part/activity"), "None is open or scheduled")
}

func TestClearLeavesAJobRunning(t *testing.T) {
	f := start(t, modeltest.OpenAI, config.Values{"ENABLE_BATCH_UPDATE": "on"})
	f.ask(calling("update_many", `{"kind":"device","where":["location=Dallas"],"find":"-","replace":"_"}`))
	_, release := f.HoldWrites(0)
	for f.try("decide", form{"ticket": {f.ticket()}, "approve": {"yes"}}); !strings.Contains(f.shown(), "0 of 24 tried"); {
		f.poll()
	}
	f.try("clear", nil)
	for release(); strings.Contains(f.Get("/part/activity"), ">Running<"); {
	}
	f.poll()
	f.expect(false, 24)
}

func TestAChangedPlanIsShownAgain(t *testing.T) {
	f := start(t, modeltest.OpenAI, nil)
	f.ask(calling("run_write", move), done)
	stale := f.ticket()
	f.Tenant.Put("devices", map[string]any{"id": f.firewall()["id"], "location": "Paris"})
	f.decide("yes")
	servertest.Contains(t, f.shown(), "The plan has changed", `"Paris" to "Berlin"`)
	servertest.Contains(t, f.try("decide", form{"ticket": {stale}, "approve": {"yes"}}), "did nothing")
	f.expect(true, 0)
	f.decide("yes")
	f.expect(false, 1)
}

func TestStopAndClearSendNothing(t *testing.T) {
	f := start(t, modeltest.Anthropic, nil)
	f.ask(calling("run_write", move, "delete_device", `{"deviceId":"fra-fw-01"}`))
	servertest.Contains(t, f.try("ask", form{"question": {"And?"}}), "still being answered")
	f.do("stop", nil)
	f.expect(false, 0)

	f.model.Then(turn{Text: "Half of it", End: modeltest.Stalled})
	for f.try("ask", form{"question": {"And?"}}); !strings.Contains(f.shown(), "Half of it"); {
		f.poll()
	}
	f.do("stop", nil)
	servertest.Contains(t, f.shown(), "broken off", "Stopped.")
	servertest.Contains(t, f.state.Tokens, "at least 100 in")

	f.ask(calling("run_write", move))
	waiting := f.ticket()
	f.try("clear", nil)
	servertest.Contains(t, f.try("decide", form{"ticket": {waiting}, "approve": {"yes"}}), "has been cleared")
	f.poll()
	f.ask(done)
	if f.expect(false, 0); len(f.entries) != 2 || f.results() != "" {
		t.Errorf("after Clear, the page has %s and the model %s", f.shown(), f.results())
	}
}

func TestRoundsAreBounded(t *testing.T) {
	f := start(t, modeltest.Gemini, nil)
	f.ask(append(slices.Repeat([]turn{calling("find_tools", `{"query":"subnet"}`)}, conversation.MaxRounds), done)...)
	if servertest.Contains(t, f.shown(), "Paused after 12 rounds"); len(f.model.Requests()) != 12 || !f.state.Unfinished {
		t.Errorf("%d requests: %+v", len(f.model.Requests()), f.state)
	}
	f.do("resume", nil)
	servertest.Contains(t, f.shown(), "Done.")
}

func TestAProvidersFailureLosesNothingAndRepeatsNoWrite(t *testing.T) {
	f := start(t, modeltest.OpenAI, nil)
	f.ask(calling("run_write", move), turn{Status: http.StatusTooManyRequests}, turn{Text: "I have mov", End: modeltest.Dropped}, turn{}, done)
	f.decide("yes")
	for _, failure := range []string{"Wait a minute", "broke off", "gave no answer"} {
		servertest.Contains(t, f.entries[len(f.entries)-1], failure)
		f.do("resume", nil)
	}
	f.expect(false, 1)
	if servertest.Contains(t, f.shown(), "Would you?", "Done."); f.state.Unfinished {
		t.Error("it is still unfinished")
	}
	servertest.Contains(t, f.try("ask", form{"question": {strings.Repeat("é", conversation.MaxQuestion+1)}}), "the most is 50000")
}

func TestAnotherProviderOrProfileSeesNoneOfIt(t *testing.T) {
	f := start(t, modeltest.OpenAI, nil)
	f.ask(calling("search", `{"query":"10.3.0.12"}`), turn{Status: http.StatusBadGateway})
	f.model = modeltest.Start(t, modeltest.Compatible)
	f.save(form{"kind": {"compatible"}, "address": {f.model.URL}})
	if f.poll(); f.entries != nil || f.state.Draft != "Would you?" {
		t.Errorf("%+v", f.state)
	}
	f.ask(calling("run_write", move))
	if sent := f.model.Requests()[0]; sent.Results() != nil || sent.Header.Get("Authorization") != "" {
		t.Errorf("the other provider got %v", sent)
	}
	if err := f.Switch("Demo"); err != nil {
		t.Fatal(err)
	}
	servertest.Contains(t, f.try("decide", form{"ticket": {f.ticket()}, "approve": {"yes"}}), "has been cleared")
	if f.poll(); f.entries != nil || f.writes() != 0 || f.state.Draft != "" {
		t.Errorf("after a switch: %s %+v", f.shown(), f.state)
	}
}

func TestClearForgetsAFailedQuestion(t *testing.T) {
	f := start(t, modeltest.OpenAI, nil)
	f.ask(turn{Status: http.StatusBadGateway})
	if f.do("clear", form{}); f.state.Draft != "" {
		t.Errorf("the draft is %q", f.state.Draft)
	}
}

func TestAnIncompleteResultIsMarked(t *testing.T) {
	f := start(t, modeltest.OpenAI, nil)
	if f.ask(calling("search", `{"query":"10.3.0.12"}`), done); strings.Contains(f.shown(), "incomplete") {
		t.Error(f.shown())
	}
	f.ask(calling("search", `{"query":"Dallas"}`), done)
	servertest.Contains(t, f.shown(), `<span class="muted">40 results for "Dallas"</span>`, "<b>This answer is incomplete.</b>", "These are the best 25")
}

func TestChartsAndFilesAreServed(t *testing.T) {
	f := start(t, modeltest.OpenAI, config.Values{"FILES_DIR": t.TempDir()})
	f.ask(calling("analyze_metric", chartArguments, "run_read", exportArguments), done)
	found := regexp.MustCompile(`/chat/\w+/\d+/\w+`).FindAllString(f.shown(), -1)
	if len(found) != 2 {
		t.Fatal(f.shown())
	}
	if !strings.HasPrefix(f.Get(found[0]), "\x89PNG") || !strings.Contains(f.Get(found[1]), firewall) {
		t.Error("the chart or the file is wrong")
	}
}

func TestNoPageHoldsAKey(t *testing.T) {
	f := withoutProvider(t, modeltest.OpenAI, nil)
	servertest.Contains(t, f.Get("/chat"), "Add a provider")
	servertest.Contains(t, f.try("ask", form{"question": {"Hello?"}}), "Add one in Settings")
	pagesWith := func(key string) string {
		return f.save(form{"kind": {"openai"}, "address": {f.model.URL}, "key": {key}}) + f.Get("/settings") + f.Get("/chat") + f.Get("/chat/models?provider="+f.provider)
	}
	pages := pagesWith("sk-test-mistyped") + pagesWith(modeltest.Key)
	servertest.Contains(t, pages, "refused the key", "It lists 2 models", "key in a private file", `<option value="large-1">`)
	if strings.Contains(pages, "sk-test") {
		t.Errorf("a key is in %s", pages)
	}
}

func TestAnAttachmentIsSavedOnlyInTheFilesFolder(t *testing.T) {
	folder := t.TempDir()
	f := start(t, modeltest.OpenAI, config.Values{"FILES_DIR": folder})
	const rows = "ip,name\n10.3.0.12,only-in-the-file\n"
	servertest.Contains(t, f.tryWithFile("Import", "run.exe", rows), "cannot be attached", ".xlsx")
	servertest.Contains(t, f.tryWithFile("Import", "none.csv", ""), "is empty")
	servertest.Contains(t, f.tryWithFile(" ", "unasked.csv", rows), "Type a question")
	var want []string
	for _, names := range [][2]string{{"../../ips.CSV", "ips.csv"}, {"ips.csv", "ips-2.csv"}, {`..\up\ips.txt`, "up-ips.txt"}} {
		f.model.Then(calling("reconcile_ipam", `{"file":"`+names[1]+`"}`), done)
		if refusal := f.tryWithFile("Compare", names[0], rows); refusal != "" {
			t.Fatal(refusal)
		}
		for f.poll(); f.state.Busy; {
			f.poll()
		}
		servertest.Contains(t, f.model.Requests()[2*len(want)].Body.Get("input|@reverse|0.content").Str, `Attached: "`+names[1]+`"`)
		want = append(want, names[1])
	}
	if strings.Contains(f.shown(), `"failed"`) || strings.Contains(f.model.Requests()[0].Body.Raw, "only-in-the-file") {
		t.Errorf("a file was not read, or its content was sent: %s", f.shown())
	}
	var got []string
	saved, _ := os.ReadDir(folder)
	for _, file := range saved {
		got = append(got, file.Name())
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func TestAPlanThatChangesNothingAsksNothing(t *testing.T) {
	f := start(t, modeltest.OpenAI, config.Values{"ENABLE_BATCH_UPDATE": "on"})
	f.ask(calling("update_device", `{"deviceId":"fra-fw-01","location":"Frankfurt"}`, "update_many", `{"kind":"device","ids":["fra-fw-01"],"set":["location=Frankfurt"]}`), done)
	f.expect(false, 0)
	servertest.Contains(t, f.results(), "No change to device", "Nothing to change")

	f.ask(calling("run_write", move), done)
	f.decide("yes")
	undoing := undo.From(f.results())
	f.ask(undoing, done)
	f.decide("yes")
	f.ask(undoing, done)
	f.expect(false, 2)
	servertest.Contains(t, f.results(), "has already undone it")
}

func TestThinkingAloneIsNoAnswer(t *testing.T) {
	f := start(t, modeltest.Compatible, nil)
	if f.ask(turn{Text: "<think>Pondering.</think>"}); strings.Contains(f.shown(), "Pondering") || !strings.Contains(f.shown(), "gave no answer") {
		t.Error(f.shown())
	}
}
