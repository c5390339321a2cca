package console

import (
	"cmp"
	"context"
	"encoding/json"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/write"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// action is a change that a form asks for. Its fields go with its plan, so that the click on that asks for the same.
type action struct{ Fields url.Values }

func actionOf(r *http.Request) action {
	_ = r.ParseForm() // What is missing is refused by the tool.
	fields := maps.Clone(r.PostForm)
	maps.DeleteFunc(fields, func(name string, _ []string) bool { return name == "ticket" || name == "approve" })
	return action{fields}
}

// Watched are the parts that show its progress.
func (a action) Watched() string {
	return map[bool]string{true: "entry", false: "activity journal"}[a.Fields.Has("id")]
}

func (a action) asked() (tool, button string, _ arguments) {
	field := func(name string) string { return strings.TrimSpace(a.Fields.Get(name)) }
	switch field("verb") {
	case "undo":
		return "undo_change", cmp.Or(map[bool]string{true: "End the maintenance"}[a.Fields.Has("window")], "Undo this change"), arguments{"changeId": field("id")}
	case "import":
		set := listed(field("set"))
		if collector := field("collector"); collector != "" {
			set = append(set, "collector="+collector)
		}
		return "import_records", "Import", arguments{
			"kind": field("kind"), "file": field("file"), "sheet": field("sheet"), "columns": listed(field("columns")), "set": set,
			"onExisting": field("onExisting"), "like": field("like"), "skipBadRows": field("skipBadRows") != "",
		}
	case "maintain":
		args := arguments{"deviceIds": listed(field("devices")), "from": field("start"), "duration": field("duration"), "reason": field("reason")}
		if site := field("at"); site != "" {
			args["where"] = []string{"location=" + site}
		}
		return "schedule_maintenance", "Schedule the maintenance", args
	}
	return "control_job", "Resume this change", arguments{"changeId": field("id"), "action": "resume"}
}

// inFormWords names the import form's fields, where the tool names its arguments.
var inFormWords = strings.NewReplacer(
	"set collector=NAME", "fill in Collector", "set vrf=NAME", "write vrf=NAME under More, For every row", "give skipBadRows=true to leave them out", "tick Leave out the bad rows",
	"onExisting=update would", "Update it, under Where a record exists, would", "like copies those", "Poll new devices like copies those", "with columns, as", "under More, Columns, as",
	"Give sheet, to say", "Fill in Sheet, under More, to say",
)

func (a action) on(in *reading) write.Write {
	name, _, args := a.asked()
	w := write.Write{Invoker: in.profile.invoker}
	w.Tool, _ = tools.Named(name)
	if !a.Fields.Has("id") {
		// An earlier change's id tells its own company.
		args["companyId"] = in.company
	}
	_ = json.Unmarshal([]byte(record.JSON(args.with(nil))), &w.Arguments) // It was just written.
	return w
}

// planAction shows what an action would do, and changes nothing.
func (c *Console) planAction(r *http.Request) (template.HTML, error) {
	if err := c.uploads.take(r); err != nil {
		return "", err
	}
	in, a := c.reading(r), actionOf(r)
	var open bool
	if a.Fields.Has("id") {
		e, err := in.change(a.Fields.Get("id"))
		if open = e.Open; err != nil {
			return "", err
		}
	}
	proposal, reply := a.on(in).Propose(r.Context())
	switch {
	case proposal == nil || proposal.Question != nil:
	case open:
		proposal.Preview.Summary = "Call the rest of this change off? What has not been sent never will be."
	default:
		proposal = nil
	}
	return a.show(r, proposal, reply)
}

// answerAction carries out a click, and returns when its job has ended. The page follows the journal meanwhile.
func (c *Console) answerAction(r *http.Request) (template.HTML, error) {
	a, ticket := actionOf(r), r.FormValue("ticket")
	if r.FormValue("approve") != "yes" {
		a.on(c.reading(r)).Decline(r.Context(), ticket)
		return render(r, "declined", a)
	}
	// Leaving the page must not cut a write short.
	proposal, reply := a.on(c.reading(r)).Approve(context.WithoutCancel(r.Context()), ticket, nil)
	return a.show(r, proposal, reply)
}

func (a action) show(r *http.Request, proposal *write.Proposal, reply tools.Reply) (template.HTML, error) {
	if reply.Brief = inFormWords.Replace(reply.Brief); reply.Failure != "" {
		return "", failureOf(reply)
	} else if proposal == nil {
		outcome := resultOf(r, reply.Document)
		if outcome.ChangeID != "" {
			outcome.Grids = nil // The change's own page has its steps, with names for ids.
		}
		return render(r, "outcome", outcome)
	}
	if question := proposal.Question; question != nil {
		for i, warning := range question.Plan.Warnings {
			question.Plan.Warnings[i] = inFormWords.Replace(warning)
		}
	}
	_, button, _ := a.asked()
	plan, err := planFor(viewerOf(r), proposal, button)
	if err != nil {
		return "", err
	}
	return render(r, "proposal", struct {
		action
		Ticket string
		Plan   template.HTML
	}{a, proposal.Ticket(), plan})
}

// stop ends a job after its requests in flight, and shows the page's change again.
func (c *Console) stop(r *http.Request) (template.HTML, error) {
	if _, err := c.Current().Env.Changes.Stop(r.Context(), r.FormValue("job")); err != nil {
		return "", err
	}
	return c.change(r)
}
