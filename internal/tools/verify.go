package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/verify"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

type verifyArgs struct {
	scopeArgs
	From     string   `json:"from"`
	To       string   `json:"to"`
	ChangeID string   `json:"changeId" doc:"Or a maintenance window's"`
	Expect   []string `json:"expect" doc:"What was meant: reboot, DEVICE, DEVICE:PORT"`
	showArg
	pageArgs
}

type verifyFacts struct {
	Verdict   verify.Verdict `json:"verdict"`
	Devices   int            `json:"devices"`
	Reporting int            `json:"reporting"`
	// Before counts what was wrong before the work. Only show=all lists all of that.
	Before int `json:"wrongBefore,omitzero"`
}

func verifyChange(ctx context.Context, env Env, company *estate.Company, args verifyArgs) (*document.Document, error) {
	read := args.givenWork
	if strings.TrimSpace(args.ChangeID) != "" {
		read = args.windowsWork
	}
	w, err := read(ctx, env, company)
	if err != nil {
		return nil, err
	}
	zone, known, _ := company.Zone(estate.InZone(ctx, nil))
	if !known {
		zone = time.UTC
	}
	o := verify.Check(ctx, company, verify.Question{
		Devices: w.devices, Work: w.Window, Expect: args.Expect, Zone: zone, Rules: health.Recall(ctx, company).Rules,
		Records: func(ctx context.Context, window when.Window) []drift.Difference {
			return w.records(ctx, env, company, window)
		},
	})
	differences := o.Differences
	if !args.all() {
		differences = o.Folded()
	}
	var rows []wording.Difference
	collector := collectorNames(ctx, company)
	for _, d := range differences {
		rows = append(rows, assistant(ctx).Difference(d, collector))
	}
	return &document.Document{
		Summary:  fmt.Sprintf("%s: the work of %s, as of %s", o.Verdict, w.Window, record.Stamp(o.AsOf)),
		Troubled: o.Verdict == verify.Fail,
		Facts:    document.FactsOf(verifyFacts{o.Verdict, len(o.Devices), o.Reporting, o.Count(verify.Before)}),
		Tables:   []document.Table{args.part(ctx, troublesPerPage, document.TableOf("differences", rows))},
	}, nil
}
