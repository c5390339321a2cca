package console

import (
	"html/template"
	"net/http"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// handling asks what is needed to acknowledge or mute a problem, or to change its limit.
func handling(r *http.Request) (template.HTML, error) {
	return render(r, "handling", problem{ID: r.FormValue("id"), Issue: rules.Issue(r.FormValue("issue")), Name: r.FormValue("name")})
}

// handle changes only what this program keeps, and each such change can be taken back, so it needs no plan.
func (c *Console) handle(r *http.Request) (template.HTML, error) {
	id, until, note := r.FormValue("id"), r.FormValue("until"), r.FormValue("note")
	tool, args := "set_rule", arguments{"problemId": id, "until": until, "reason": note}
	switch r.FormValue("verb") {
	case "acknowledge":
		tool, args = "acknowledge", arguments{"problemIds": []string{id}, "until": until, "note": note}
	case "reopen":
		tool, args = "acknowledge", arguments{"problemIds": []string{id}, "remove": true}
	case "mute":
		args["mute"] = true
	case "limit":
		args["threshold"] = r.FormValue("threshold")
	case "rule":
		args = args.with(arguments{"issue": r.FormValue("issue"), "deviceIds": listed(r.FormValue("devices")), "item": r.FormValue("item"), "threshold": r.FormValue("threshold"), "from": r.FormValue("start")})
		if site := r.PostFormValue("at"); site != "" {
			args["where"] = []string{"location=" + site}
		}
		if r.FormValue("does") == "mute" {
			args["mute"], args["threshold"] = true, ""
		}
	case "remove":
		args = arguments{"ruleId": id, "remove": true}
	}
	doc, err := c.reading(r).readAll(tool, args)
	if err != nil {
		return "", err
	}
	return render(r, "handled", resultOf(r, doc))
}

// listed reads names that were typed with commas between them, or one to a line.
func listed(text string) (names []string) {
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// ruleList is the rules in Settings.
func (c *Console) ruleList(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.readAll("list_rules", nil)
	if err != nil {
		return "", err
	}
	return render(r, "rules", struct {
		Own, BuiltIn []record.Record
		File         string
		Notes        notes
	}{rowsIn(doc, "rules"), rowsIn(doc, "builtIn"), doc.Facts.Text("file"), in.notes()})
}
