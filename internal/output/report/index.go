package report

import (
	_ "embed"
	"html/template"
	"io"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Index lists a provider's reports. It is the one file that names more than one company.
type Index struct {
	Made time.Time
	Demo bool
	// Target is that of availability, or 0.
	Target  float64
	Entries []IndexEntry
}

// IndexEntry has a File, in the same folder, or a Failure.
type IndexEntry struct {
	Company, File, Period, Failure string
	Incomplete                     bool
	Headline
}

// Link keeps a file's name from being read as anything but a name.
func (e IndexEntry) Link() string { return "./" + url.PathEscape(e.File) }

//go:embed index.html
var indexSource string

var indexLayout = sync.OnceValue(func() *template.Template {
	percent := func(figure *float64) string { return strconv.FormatFloat(words.Round(*figure), 'f', -1, 64) + "%" }
	return template.Must(parseLayout().New("index").Funcs(template.FuncMap{"percent": percent}).Parse(indexSource))
})

func (x Index) Write(w io.Writer) error { return indexLayout().Execute(w, x) }
