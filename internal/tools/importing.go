package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/importing"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

type importArgs struct {
	kindArg
	tableArgs
	Columns    []string `json:"columns" arg:"whole" doc:"header=field, if not guessed"`
	Set        []string `json:"set" arg:"whole" doc:"field=value, for every row"`
	OnExisting string   `json:"onExisting" arg:"enum=skip|update"`
}

func importTool() Tool {
	const description = "Create or update records from CSV, XLSX, pasted rows or an ARP table, as one job. If any row is bad, nothing is sent."
	return byKind(gated(bulkGate, declareWriteWithFiles(Admin, "import_records", description, pagedWrite, importRecords)))
}

func importRecords(_ context.Context, folder files.Folder, _ *estate.Company, args importArgs) (change.Intent, error) {
	source, err := args.open(folder)
	if err != nil {
		return nil, err
	}
	return importing.Read(source, importing.Options{Kind: kindNamed(args.Kind), Columns: args.Columns, Set: args.Set, Update: args.OnExisting == "update"})
}
