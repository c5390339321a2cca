package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

func TestAFileHasOnlyTheColumnsAndKeepsTextAsText(t *testing.T) {
	type row struct {
		Name     string `json:"name"`
		DeviceID string `json:"deviceId" table:"unlisted"`
	}
	doc := document.List("devices", document.TableOf("", []row{{"=1+1", "hidden"}, {"a;@b", "hidden"}}))
	doc.Caveats = []caveat.Caveat{caveat.Cut.About("devices", "Some are missing.")}
	book := Of(doc, Options{Advise: func(remedy.Remedy) string { return "" }, Redact: func(text string) string { return text }})
	var asCSV, asJSON strings.Builder
	if err := errors.Join(book.WriteCSV(&asCSV), book.WriteJSON(&asJSON)); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(asCSV.String())).ReadAll()
	if got := fmt.Sprint(rows); err != nil || got != "[[name] ['=1+1] [a;'@b]]" {
		t.Errorf("the CSV is %s: %v", got, err)
	}
	whole := gjson.Parse(asJSON.String())
	if whole.Get("data.0").Raw != `{"name":"=1+1"}` || whole.Get("complete").Bool() || whole.Get("notes.0").Str != "Some are missing." {
		t.Errorf("the JSON is %s", whole)
	}
}
