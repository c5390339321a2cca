package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/sheet"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

type exportArgs struct {
	Tool      string        `json:"tool" arg:"required" doc:"e.g. list_devices"`
	Arguments argument.Open `json:"arguments" doc:"Its own, as JSON; fields [] for every field"`
	Format    string        `json:"format" arg:"enum=xlsx|csv|json" doc:"Default xlsx"`
	FileName  string        `json:"fileName"`
	companyArg
}

func exportTool() Tool {
	return addingAgain(unscoped("export_data", "Save the whole of a read tool's answer, with no paging, as a spreadsheet or JSON file.", exportData))
}

// Exportable reports whether the tool's answer is data, as opposed to a change, a file or another tool's answer.
func (t Tool) Exportable() bool {
	return t.ReadOnly()
}

func (a exportArgs) format() string {
	if typed := strings.ToLower(path.Ext(a.FileName)); a.Format == "" && (typed == ".csv" || typed == ".json") {
		return typed[1:]
	}
	return cmp.Or(a.Format, "xlsx")
}

// source is the call whose answer is wanted. It meets the gates that it would meet by itself.
func (a exportArgs) source(ctx context.Context, env Env) (tool Tool, arguments record.Record, err error) {
	if a.CompanyID != "" && (!a.all() || !env.Config.AllowCrossCompany) {
		if _, err := env.Estate.Company(ctx, a.CompanyID); err != nil {
			return tool, arguments, err
		}
	}
	if tool, err = innerTool(a.Tool, env.Config); err != nil {
		return tool, arguments, err
	}
	if !tool.Exportable() {
		return tool, arguments, fault.Invalid("%s cannot be exported. Give a tool that only reads, such as list_devices.", tool.Name)
	}
	if err := tool.checkExists(env.Config); err != nil {
		return tool, arguments, err
	}
	arguments, err = innerArguments(a.Arguments.Value)
	if a.CompanyID != "" && arguments.Text("companyId") == "" && tool.takes("companyId") {
		arguments = arguments.With(record.Set("companyId", a.CompanyID))
	}
	return tool, arguments, err
}

func exportData(ctx context.Context, env Env, args exportArgs) (*document.Document, error) {
	tool, arguments, err := args.source(ctx, env)
	if err != nil {
		return nil, err
	}
	whole, err := tool.answer(task.WithAll(ctx), env, []byte(arguments.Raw()))
	if err != nil {
		return nil, err
	}
	book, now := env.book(whole), env.Estate.Now()
	task.SetStatus(ctx, "Writing %s", words.Count(book.Rows(), "row"))
	usualName := strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(tool.Name, "list_"), "get_"), "_", "-") + now.Format("-2006-01-02")
	var lost []caveat.Caveat
	doc, err := saveFile(ctx, env, cmp.Or(args.FileName, usualName)+"."+args.format(), func(file io.Writer) (err error) {
		switch args.format() {
		case "json":
			return book.WriteJSON(file)
		case "csv":
			_, err = io.WriteString(file, sheet.ByteOrderMark)
			return cmp.Or(err, book.WriteCSV(file))
		}
		lost, err = book.WriteWorkbook(file, fmt.Sprintf("Exported from Lumics at %s, by %s %s.", record.Stamp(now), tool.Name, arguments))
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Concat(lost, whole.Caveats) {
		caveat.Add(ctx, c)
	}
	for _, table := range whole.Tables {
		for _, hint := range table.Hints {
			caveat.Add(ctx, caveat.Method.About(table.Name, "%s", hint))
		}
	}
	doc.Summary, doc.Facts = doc.Summary+": "+book.Summary, doc.Facts.With(record.Set("rows", book.Rows()))
	return doc, nil
}
