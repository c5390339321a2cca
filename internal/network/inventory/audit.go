// Package inventory finds what is wrong with a company's device records.
package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

type Query struct {
	// Where chooses the devices to report on. They are still compared with all the others.
	Where []string
	// Kinds are some of Kinds(). With none, every kind is checked, and one with many findings takes one row.
	Kinds         []string
	Offset, Limit int
	// Scheduled holds the ids of the devices in a maintenance window that will end by itself.
	Scheduled map[string]bool
}

func (q Query) wants(kind problem) bool {
	return len(q.Kinds) == 0 || slices.Contains(q.Kinds, problems[kind].name)
}

// Report is a page of findings, worst first.
type Report struct {
	Rows []Row
	// Total counts the rows of all pages, and Devices those in scope.
	Total, Devices int
	Hints          []string
}

type audit struct {
	Query
	// tested are the fields that Where needs.
	tested     []string
	devices    []*device
	collectors []record.Record
	whole      bool
	// silent holds the ids of the devices that are.
	silent map[string]bool
	// unfolded gives every finding a row of its own.
	unfolded bool
	now      time.Time
}

// Audit judges the devices. What it could not read becomes a caveat.
func Audit(ctx context.Context, company *estate.Company, q Query) (_ Report, err error) {
	a := audit{Query: q, now: company.Now(), unfolded: len(q.Kinds) > 0 || task.WantsAll(ctx)}
	a.Limit = task.Most(ctx, q.Limit)
	if a.tested, err = query.FieldsOf(q.Where); err != nil {
		return Report{}, err
	}
	recall, err := company.Recall(ctx)
	if err != nil {
		return Report{}, err
	}
	if err := a.read(ctx, recall); err != nil {
		return Report{}, err
	}
	scopeNote, err := a.choose(ctx, company)
	if err != nil {
		return Report{}, err
	}
	if q.wants(silent) {
		a.markSilent(ctx, company, recall)
	}
	page, report := a.judge()
	if now := recall.Confirm(ctx, behind(page[:min(len(page), q.Limit)])); len(now) > 0 {
		a.update(now)
		if scopeNote, err = a.choose(ctx, company); err != nil {
			return Report{}, err
		}
		page, report = a.judge()
	}
	for _, f := range page {
		report.Rows = append(report.Rows, f.row(task.Most(ctx, maxListed)))
	}
	if scopeNote != "" {
		report.Hints = append(report.Hints, scopeNote)
	}
	if !a.whole && q.wants(lopsidedCollector) {
		caveat.Add(ctx, caveat.Unjudged.About("collectors", "The collectors' loads were not judged, since devices may be missing."))
	}
	recall.Note(ctx, estate.Only(report.Total))
	return report, nil
}

func (a *audit) testsCollector() bool {
	return slices.ContainsFunc(a.tested, func(field string) bool { return strings.HasPrefix(field, "collector") })
}

func (a *audit) read(ctx context.Context, recall *estate.Recall) error {
	waitCollectors := gather.Part(ctx, "the collectors", func() (collectors []record.Record, err error) {
		if a.wants(lopsidedCollector) || a.testsCollector() {
			_, err = recall.Each(ctx, estate.Collectors, nil, func(r record.Record) { collectors = append(collectors, r) })
		}
		return collectors, err
	})
	doubt, err := recall.Each(ctx, estate.Devices, nil, func(r record.Record) { a.devices = append(a.devices, a.deviceOf(r)) })
	if err != nil {
		return err
	}
	a.whole = doubt == ""
	if a.collectors, err = waitCollectors(); a.testsCollector() {
		return err
	}
	return nil
}

func (a *audit) deviceOf(r record.Record) *device {
	d := deviceOf(r)
	if a.tested != nil {
		d.tested = r.Select(append([]string{"id"}, a.tested...)...)
	}
	return d
}

// choose marks the devices that Where leaves out. Conditions that nothing meets are an error, since no findings would mislead.
func (a *audit) choose(ctx context.Context, company *estate.Company) (note string, _ error) {
	if a.tested == nil {
		return "", nil
	}
	names := map[string]string{}
	for _, collector := range a.collectors {
		names[collector.ID()] = estate.Collector.Label(collector)
	}
	records, named := make([]record.Record, len(a.devices)), a.testsCollector()
	for i, d := range a.devices {
		if records[i] = d.tested; named {
			records[i] = d.tested.With(record.Set("collector", d.collector), record.Set("collectorName", names[d.collector]))
		}
	}
	matches, note, err := query.Filter(estate.Device.Schema(), records, a.Where, company.Clock(ctx))
	if err != nil {
		return "", err
	}
	if len(matches) == 0 {
		return "", fault.New(fault.NotFound, "No device is in this scope. %s", note)
	}
	for i, d := range a.devices {
		if d.outOfScope = len(matches) == 0 || matches[0] != records[i]; !d.outOfScope {
			matches = matches[1:]
		}
	}
	return note, nil
}

// judge returns the page asked for, and the rest of the report.
func (a *audit) judge() (page []finding, report Report) {
	slices.SortFunc(a.devices, func(x, y *device) int {
		return cmp.Or(cmp.Compare(y.priority, x.priority), naming.Compare(x.name, y.name), strings.Compare(x.id, y.id))
	})
	s := survey{all: a.devices, collectors: a.collectors, whole: a.whole, scheduled: a.Scheduled, silent: a.silent, now: a.now}
	for _, d := range a.devices {
		if !d.disabled {
			s.enabled = append(s.enabled, d)
		}
		if inScope(d) {
			report.Devices++
		}
	}
	var tally, folded, excused []string
	for kind := range problem(len(problems)) {
		if !a.wants(kind) {
			continue
		}
		findings, note := s.check(kind)
		if note != "" {
			excused = append(excused, note)
		}
		if findings == nil {
			continue
		}
		slices.SortFunc(findings, worstFirst)
		tally = append(tally, fmt.Sprintf("%d %s", len(findings), problems[kind].name))
		if !a.unfolded && len(findings) > maxListed {
			findings, folded = []finding{fold(findings)}, append(folded, problems[kind].name)
		}
		for _, f := range findings {
			if f.problem = kind; report.Total >= a.Offset && len(page) < a.Limit {
				page = append(page, f)
			}
			report.Total++
		}
	}
	if tally != nil {
		report.Hints = []string{"By kind: " + strings.Join(tally, ", ") + "."}
	}
	if folded != nil {
		report.Hints = append(report.Hints, "One row stands for all of "+strings.Join(folded, ", ")+". Give a kind in kinds to list each.")
	}
	if excused != nil {
		report.Hints = append(report.Hints, "Not counted as findings. "+strings.Join(excused, " "))
	}
	return page, report
}

// behind returns the records that a page names, in its order.
func behind(page []finding) (held []estate.Held) {
	add := func(set estate.Set, id string) {
		if next := (estate.Held{Set: set, Record: record.Of(record.Set("id", id))}); !slices.Contains(held, next) {
			held = append(held, next)
		}
	}
	for _, f := range page {
		if f.collector != "" {
			add(estate.Collectors, f.collector)
		}
		for _, d := range f.named(maxListed) {
			add(estate.Devices, d.id)
		}
	}
	return held
}

// update takes in records as they are now, of which a zero one is gone.
func (a *audit) update(now map[string]record.Record) {
	gone := func(id string) bool {
		r, read := now[id]
		return read && r.IsZero()
	}
	a.collectors = slices.DeleteFunc(a.collectors, func(r record.Record) bool { return gone(r.ID()) })
	a.devices = slices.DeleteFunc(a.devices, func(d *device) bool { return gone(d.id) })
	for i, d := range a.devices {
		if r, read := now[d.id]; read {
			a.devices[i] = a.deviceOf(r)
		}
	}
}
