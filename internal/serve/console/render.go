package console

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

//go:embed static templates
var assets embed.FS

// templates are never run themselves: each rendering has a copy, with its viewer's links and times.
var templates = template.Must(template.New("").Funcs(nowhere.funcs()).Funcs(template.FuncMap{
	"label": label, "visible": visible, "figure": figure, "count": words.Count, "tone": tone, "unbroken": unbroken,
	"list":    func(items ...string) []string { return items },
	"plain":   func(markdown string) string { return strings.ReplaceAll(markdown, "`", "") },
	"percent": func(share float64) string { return fmt.Sprintf("%.2f%%", share) },
}).ParseFS(assets, "templates/*.html"))

func render[Data any](r *http.Request, name string, data Data) (template.HTML, error) {
	return renderFor(viewerOf(r), name, data)
}

func renderFor[Data any](v *viewer, name string, data Data) (template.HTML, error) {
	own, err := templates.Clone()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = own.Funcs(v.funcs()).ExecuteTemplate(&out, name, data)
	return template.HTML(credential.Redact(out.String())), err
}

// markup is what body gives, or its failure.
func markup(body Body, r *http.Request) template.HTML {
	html, err := body(r)
	if err != nil {
		html, _ = render(r, "failure", failureShown(r, err)) // It takes any.
	}
	return html
}

type layout struct {
	Page
	Pages            []Page
	Profile          *Profile
	Overdue, Content template.HTML
}

// door is the empty page, which static/door.js fills. The theme is a cookie so that it outlasts a change of port.
func door(w http.ResponseWriter, r *http.Request) {
	var theme string
	if chosen, err := r.Cookie("lumics-console-theme"); err == nil {
		theme = chosen.Value
	}
	html, _ := render(r, "door", theme) // It takes any string.
	send(w, html)
}

// show writes a page in the layout. The navigation marks the entry that has the page's Path.
func (c *Console) show(w http.ResponseWriter, r *http.Request, page Page) {
	if page.OfOneCompany && viewerOf(r).ofAll() {
		page.Body = func(r *http.Request) (template.HTML, error) { return render(r, "choose-company", page.Title) }
	}
	view := layout{Page: page, Pages: slices.SortedStableFunc(slices.Values(c.pages), func(a, b Page) int { return a.Order - b.Order }), Overdue: markup(c.overdue, r), Content: markup(page.Body, r), Profile: c.Current()}
	if page.Path == "/settings" {
		for _, section := range c.sections {
			view.Scripts = append(view.Scripts, section.Scripts...)
		}
	}
	html, err := render(r, "layout", view)
	if err != nil {
		http.Error(w, explain(err), http.StatusInternalServerError)
		return
	}
	send(w, html)
}

func send(w http.ResponseWriter, html template.HTML) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, string(html)) // A browser that has left needs nothing more.
}

// Fragment makes a handler of a Body, for data-load and data-into.
func Fragment(body Body) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { send(w, markup(body, r)) }
}
