package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/report"
)

// createReportsOfAll makes each company's report as if it alone had been asked for, and an index for the provider.
func createReportsOfAll(ctx context.Context, env Env, args reportArgs) (*document.Document, error) {
	own := args
	own.Format = args.format()
	stem := strings.TrimSpace(args.FileName)
	if slices.Contains([]string{".html", ".xlsx"}, strings.ToLower(path.Ext(stem))) {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	parts, err := eachCompany(ctx, env, func(ctx context.Context, p *part[savedReport]) (savedReport, error) {
		own := own
		if stem != "" {
			own.FileName = stem + "-" + p.name
		}
		return saveReport(ctx, env, p.company, own, "-"+p.name)
	})
	if err != nil {
		return nil, err
	}
	type row struct {
		Company string   `json:"company"`
		Read    standing `json:"read"`
		File    string   `json:"file,omitzero"`
		// Resource is for a caller on another machine.
		Resource string `json:"resource,omitzero"`
		*report.Headline
	}
	index := report.Index{Made: env.Estate.Now(), Demo: env.Estate.Simulated(), Target: args.Target}
	var rows []row
	made, missed := 0, false
	for _, p := range parts {
		entry, shown := report.IndexEntry{Company: p.name, Incomplete: p.standing() == partly}, row{Company: p.name, Read: p.standing()}
		if p.err != nil {
			entry.Failure = fault.From(p.err).Message
		} else {
			file := p.value.File
			entry.File, entry.Period, entry.Headline = file.Name, p.value.period, p.value.headline
			shown.File, shown.Resource, shown.Headline = file.Name, factsOfFile(*file).Resource, &p.value.headline
			made, missed = made+1, missed || p.value.Troubled
		}
		index.Entries, rows = append(index.Entries, entry), append(rows, shown)
	}
	doc, err := saveFile(ctx, env, cmp.Or(stem, "network-reports-"+index.Made.Format(time.DateOnly))+"-index.html", index.Write)
	if err != nil {
		return nil, err
	}
	doc.Summary, doc.Troubled = fmt.Sprintf("Saved %d of %s, and %s, which names every customer", made, words.Count(len(parts), "report"), doc.File.Name), missed
	doc.Tables = always("reports", rows)
	return doc, nil
}
