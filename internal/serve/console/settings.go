package console

import (
	"html/template"
	"net/http"
)

type shownSection struct {
	Section
	Content template.HTML
}

func (c *Console) settings(r *http.Request) (template.HTML, error) {
	var sections []shownSection
	for _, section := range c.sections {
		sections = append(sections, shownSection{section, markup(section.Body, r)})
	}
	return render("settings", sections)
}
