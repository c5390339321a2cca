package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

const (
	// changesBefore is how long before a problem a change to its devices is shown.
	changesBefore = 24 * time.Hour
	contextRows   = 5
)

func problemTools() []Tool {
	explain := readWithEnv("get_problem", "Answer \"why, and which devices?\": one problem's devices in order of failure, likely cause, changes just before, earlier occurrences and chart.", getProblem)
	explain.Charts = true
	return []Tool{
		explain,
		local("acknowledge", "Set known problems aside until they clear or worsen. Silences nothing in Lumics.", acknowledge),
		local("set_rule", "Change an issue's limit, or mute it, for devices or components. A mute with from and until marks planned time, also past. Silences nothing in Lumics.", setRule),
		readWithEnv("list_rules", "List this company's limits and mutes and the built-in limits, with how many items each matches.", listRules),
	}
}

type problemArgs struct {
	ProblemID string `json:"problemId" arg:"required" doc:"Or a site or device, for its latest outage or worst problem"`
	zoneArg
	pageArgs
}

type problemFacts struct {
	attentionRow
	Site     string `json:"site,omitzero"`
	Cause    string `json:"cause,omitzero"`
	Evidence string `json:"evidence,omitzero"`
}

// remembered gives the episodes of the problem that has an id, or none.
func remembered(ledger *problems.Ledger, id string) ([]*problems.Episode, error) {
	episodes, err := ledger.Problem(id)
	return episodes, unkept("problems", err)
}

// idFor takes an id, or the name of a device or component that had one open problem when last seen.
func idFor(ledger *problems.Ledger, given string) (string, error) {
	if episodes, err := remembered(ledger, given); episodes != nil || err != nil {
		return given, err
	}
	open, err := ledger.Open()
	var ids, described []string
	for _, e := range open {
		if (naming.Same(e.Label, given) || naming.Same(strings.TrimSuffix(e.Label, e.Name), given)) && !slices.Contains(ids, e.Problem) {
			ids, described = append(ids, e.Problem), append(described, fmt.Sprintf("%s (%s, %s)", e.Problem, e.Rule, e.Label))
		}
	}
	switch len(ids) {
	case 0:
		return "", cmp.Or(unkept("problems", err), unknownProblem(given))
	case 1:
		return ids[0], nil
	}
	return "", fault.New(fault.Ambiguous, "%q has the open problems %s. Give the id of the one that is meant.", words.Clip(given, 60), words.Some(described, 8))
}

// unkept words a failure of one of this program's own files.
func unkept(what string, err error) error {
	if _, worded := errors.AsType[*fault.Error](err); err == nil || worded {
		return err
	}
	return fault.New(fault.NotConfigured, "The file of %s cannot be used, and is left as it was: %v.", what, err)
}

func unknownProblem(id string) error {
	return fault.New(fault.NotFound, "No problem has the id %q. Ids are those that this Lumics user has been shown, with this config folder.", words.Clip(id, 60)).Advising(remedy.FindProblem, "")
}

// find takes an id, or else the name of a site or a device.
func (a problemArgs) find(ctx context.Context, company *estate.Company, q health.Question) ([]*problems.Episode, error) {
	episodes, err := remembered(q.Ledger, a.ProblemID)
	if err != nil || episodes != nil {
		return episodes, err
	}
	// What the search could not judge is no part of the answer, unless it finds nothing.
	search, stop := task.Share(ctx, 0.55)
	defer stop()
	search, _ = caveat.Collect(search)
	named, err := health.Named(search, company, a.ProblemID, q)
	switch {
	case fault.Is(err, fault.NotFound):
		return nil, fault.From(unknownProblem(a.ProblemID)).Adding("Nor is that the name of a site or a device.")
	case err != nil:
		return nil, err
	case named == nil && caveat.Incomplete(search):
		return nil, fault.New(fault.NotFound, "No problem of %q was found, but not all of its last %s could be judged.", words.Clip(a.ProblemID, 60), words.Span(health.NamedFor)).Advising(remedy.FindProblem, "")
	case named == nil:
		return nil, fault.New(fault.NotFound, "%q has had no problem in the last %s.", words.Clip(a.ProblemID, 60), words.Span(health.NamedFor)).Advising(remedy.FindProblem, "")
	case caveat.Incomplete(search):
		caveat.Add(ctx, caveat.Unjudged.Of("problem", note.Chosen{Of: len(named), Within: health.NamedFor, Partly: true}))
	case len(named) > 1:
		caveat.Add(ctx, caveat.Method.Of("problem", note.Chosen{Of: len(named), Within: health.NamedFor}))
	}
	if episodes, err = remembered(q.Ledger, named[0].Known.ID); err == nil && episodes == nil {
		err = unkept("problems", errors.New("nothing can be written to it"))
	}
	return episodes, err
}

func getProblem(ctx context.Context, env Env, company *estate.Company, args problemArgs) (*document.Document, error) {
	return args.within(ctx, func(ctx context.Context) (*document.Document, error) {
		q := question(ctx, env, company, when.Window{})
		episodes, err := args.find(ctx, company, q)
		if err != nil {
			return nil, err
		}
		if episodes[0].Device == "" {
			f, err := health.FindingOf(ctx, company, episodes[0].Problem, q.Memory)
			return problemDocument(problemFacts{attentionRow: findingRow(ctx, f)}), err
		}
		x, err := health.Explain(ctx, company, episodes, q)
		if err != nil {
			return nil, err
		}
		if x.Incident == nil {
			caveat.Add(ctx, caveat.Unjudged.Of("problem", note.NotFoundAgain{}))
			return problemDocument(problemFacts{attentionRow: rememberedRow(episodes)}), nil
		}
		return args.explained(ctx, env, company, x), nil
	})
}

func problemDocument(facts problemFacts) *document.Document {
	return &document.Document{
		Summary: fmt.Sprintf("Problem %s: %s, %s", facts.ID, facts.Issue, cmp.Or(facts.Site, facts.Name)), Facts: document.FactsOf(facts), Links: record.From(facts.Links),
		Troubled: facts.Until.IsZero() && facts.SetAside == "",
	}
}

// rememberedRow is a problem as it was last seen.
func rememberedRow(episodes []*problems.Episode) attentionRow {
	first, names := episodes[0], []string(nil)
	row := attentionRow{ID: first.Problem, Issue: first.Rule, Detail: "last seen at " + record.Stamp(first.To.Round(time.Minute))}
	for _, e := range episodes {
		if !slices.Contains(names, e.Label) {
			names = append(names, e.Label)
		}
	}
	if row.Name = words.Some(names, 3); !first.Earlier || first.Device != "" {
		row.Since = first.From.Round(time.Minute)
	}
	if !first.Open && !first.Vague {
		row.Until, row.Detail = first.To.Round(time.Minute), "over"
	}
	return row
}

func (a problemArgs) explained(ctx context.Context, env Env, company *estate.Company, x *health.Explanation) *document.Document {
	in, reader := *x.Incident, assistant(ctx)
	facts := problemFacts{attentionRow: attentionRows(ctx, company, []rules.Incident{in}, nil)[0]}
	if facts.Devices > 0 {
		facts.Site, _ = in.Place()
	}
	facts.Cause, facts.Evidence = reader.Cause(x.Cause, in, collectorNames(ctx, company))
	if x.Cause.Culprit != rules.Collector {
		facts.CollectorID = ""
	}
	if facts.Cause == "" && in.Check.Reach == rules.Outage {
		caveat.Add(ctx, caveat.Method.About("cause", "The samples show no cause: no loss of power, WAN link or collector fits this outage."))
	}
	doc := problemDocument(facts)
	if doc.Chart = problemChart(x); facts.Devices > 0 {
		// The fact would have the table's name.
		doc.Facts = doc.Facts.Without("devices", "name")
		doc.Summary += ", " + words.Count(facts.Devices, "device")
		doc.Tables = []document.Table{a.part(ctx, 1000, document.TableOf("devices", reader.Failures(in)))}
	}
	doc.Tables = append(doc.Tables, firstOf(ctx, contextRows, withColumns(document.TableOf("changesBefore", changeRows(ctx, env, company, x)), outside("kind", "site"))))
	if x.Beside != nil {
		doc.Tables = append(doc.Tables, firstOf(ctx, contextRows, document.TableOf("beganAboutThen", attentionRows(ctx, company, x.Beside, nil))))
	}
	before := withColumns(document.TableOf("earlier30Days", attentionRows(ctx, company, x.Earlier, nil)), func(column string) bool { return column != "name" || facts.Devices > 0 })
	doc.Tables = append(doc.Tables, firstOf(ctx, contextRows, before))
	return doc
}

// changeRows gives the changes to a problem's devices that may have come before it, the latest first.
func changeRows(ctx context.Context, env Env, company *estate.Company, x *health.Explanation) []wording.Event {
	window := when.Window{From: x.Incident.From.Add(-changesBefore), To: x.Incident.From}
	concerned := &health.Assessment{Window: window, Devices: x.Incident.Devices(nil)}
	changes := changesIn(ctx, env, company, window, "")
	var known time.Time
	if recall, err := company.Recall(ctx); err == nil {
		known = recall.KnownSince(estate.Device)
	}
	if known.IsZero() || known.After(window.From) {
		caveat.Add(ctx, caveat.Method.Of("changesBefore", note.EditsUnseen{}))
		for _, d := range concerned.Devices {
			if !slices.ContainsFunc(changes, func(c events.Change) bool { return slices.Contains(c.Devices, d.ID) }) {
				changes = append(changes, events.Change{At: d.Updated, Text: "its record was last edited, by updatedAt", Devices: []string{d.ID}})
			}
		}
	}
	return eventRows(ctx, company, events.Of(concerned, changes, false), nil)
}
