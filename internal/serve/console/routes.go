package console

import (
	"html/template"
	"net/http"
)

func (c *Console) route() {
	c.mux.Handle("GET /static/{file}", http.FileServerFS(files))
	c.AddPage(Page{Path: "/", Title: "Home", Order: 10, Body: func(*http.Request) (template.HTML, error) { return render("home", c.Current()) }})
	c.AddPage(Page{Path: "/settings", Title: "Settings", Order: 50, Body: c.settings})
}
