package console

import (
	"bytes"
	"net/http"
	"net/url"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/output/sheet"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func attach(w http.ResponseWriter, name string, content []byte) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Console-File", url.PathEscape(name))
	_, _ = w.Write(content) // A browser that has left needs nothing more.
}

// download sends the whole of what a page shows a part of. A CSV file has no place for notes, so its name says if it is incomplete.
func (c *Console) download(name string, asked func(*http.Request) (tool string, _ arguments)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		tool, args := asked(r)
		reply, now := c.reading(r).call(tool, args, tools.Call{All: true, AsBook: true}), viewerOf(r).now()
		var file bytes.Buffer
		err, extension := failureOf(reply), ".xlsx"
		if err == nil && r.FormValue("as") == "csv" {
			file.WriteString(sheet.ByteOrderMark)
			err, extension = reply.Book.WriteCSV(&file), ".csv"
		} else if err == nil {
			_, err = reply.Book.WriteWorkbook(&file, "Exported from Lumics at "+record.Stamp(now)+".") // The workbook notes what it could not hold.
		}
		if err != nil {
			http.Error(w, explain(err), http.StatusBadGateway)
			return
		}
		attach(w, name+now.Format("-2006-01-02")+map[bool]string{false: "-incomplete"}[reply.Book.Complete]+extension, file.Bytes())
	}
}

// savedFile sends one that a tool has made for this console.
func (c *Console) savedFile(w http.ResponseWriter, r *http.Request) {
	file, content, err := c.Current().Env.Outbox.Load(r.FormValue("id"))
	if err != nil {
		http.Error(w, explain(err), http.StatusNotFound)
		return
	}
	attach(w, file.Name, content)
}
