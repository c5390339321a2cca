package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// lastOverviewVersion changes with the form of the file. One of another version is as none.
const lastOverviewVersion = 1

// lastOverview is the problems of a company's latest overview, for an answer that cannot wait for another.
type lastOverview struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	Devices int       `json:"devices"`
	// Problems has those that are set aside too.
	Problems []weighed `json:"problems"`
	// Doubts say why it is incomplete, and Hurried means that more time would have mended some.
	Doubts  []string `json:"doubts"`
	Hurried bool     `json:"hurried"`
	// Rules is a digest of those by which it was judged.
	Rules string `json:"rules"`
}

type weighed struct {
	attentionRow
	Harm float64 `json:"harm"`
}

func rulesDigest(ctx context.Context, company *estate.Company) string {
	path, _ := company.RulesPath(ctx) // Without a file there are no rules.
	text, _ := os.ReadFile(path)
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// readOverview is health.ReadOverview, and also gives its problems as they are kept. It keeps those of the whole company's last hour.
func readOverview(call context.Context, env Env, company *estate.Company, scope estate.Scope, window when.Window) (*health.Overview, *lastOverview, error) {
	ctx, collected := caveat.Collect(call)
	began := company.Now()
	last := &lastOverview{Version: lastOverviewVersion, At: window.To, Rules: rulesDigest(ctx, company)}
	o, err := health.ReadOverview(ctx, company, scope, question(ctx, env, company, window))
	if err == nil {
		last.At, last.Devices = o.Window.To, len(o.Records)
		last.weigh(ctx, company, o)
	}
	caveats := collected()
	for _, c := range worded(slices.Clone(caveats)) {
		if c.Code.Incomplete() {
			last.Doubts = append(last.Doubts, c.Text)
		}
	}
	for _, c := range caveats {
		caveat.Add(call, c)
	}
	last.Hurried = ctx.Err() != nil || leftToRead(caveats) > 0
	if path, none := company.OverviewPath(call); err == nil && none == nil && worthKeeping(o) && scope.Whole() && window.Length() == time.Hour && began.Sub(window.To).Abs() < time.Minute {
		_, _ = disk.WritePrivate(path, []byte(record.JSON(last))), company.Estate().KeepUser(call) // Both can be read again.
	}
	return o, last, err
}

// worthKeeping keeps an outage of Lumics from wiping out the last that is known.
func worthKeeping(o *health.Overview) bool {
	return o.Records != nil && (len(o.Records) == 0 || slices.Contains(slices.Collect(maps.Values(o.Judged)), true))
}

func (l *lastOverview) weigh(ctx context.Context, company *estate.Company, o *health.Overview) {
	harm, incidents := map[string]float64{}, o.Problems()
	for _, in := range incidents {
		harm[in.Known.ID] = in.Harm()
	}
	findings := slices.DeleteFunc(slices.Clone(o.Findings), func(f health.Finding) bool { return !f.Problem() })
	for _, row := range attentionRows(ctx, company, incidents, findings) {
		l.Problems = append(l.Problems, weighed{row, harm[row.ID]})
	}
}

// KeepOverview reads how a company is now, for the answers that cannot wait.
func (env Env) KeepOverview(ctx context.Context, company *estate.Company) error {
	window, err := windowArgs{}.window(ctx, company)
	if err == nil {
		_, _, err = readOverview(ctx, env, company, estate.Scope{}, window)
	}
	return err
}

// HasKeptOverview reports whether get_overview with maxAge any would read nothing for a company.
func (env Env) HasKeptOverview(ctx context.Context, named string) bool {
	company, err := env.Estate.Company(ctx, named)
	return err == nil && keptOverview(ctx, company) != nil
}

// keptOverview gives nil if there is none. What was acknowledged since, or no longer is, is taken in.
func keptOverview(ctx context.Context, company *estate.Company) *lastOverview {
	path, none := company.OverviewPath(ctx)
	text, err := os.ReadFile(path)
	var last lastOverview
	if none != nil || err != nil || json.Unmarshal(text, &last) != nil || last.Version != lastOverviewVersion || last.At.After(company.Now()) {
		return nil
	}
	var ids []string
	for _, p := range last.Problems {
		ids = append(ids, p.ID)
	}
	acks, err := health.LedgerOf(ctx, company).Acknowledgements(ids)
	if err != nil {
		return nil
	}
	for i := range last.Problems {
		p := &last.Problems[i]
		ack, has := acks[p.ID]
		holds := has && (ack.Until.IsZero() || ack.Until.After(company.Now()))
		if p.SetAside == rules.Acknowledged && !holds {
			p.SetAside, p.Note = "", ""
		} else if holds && !ack.At.Before(last.At) && (p.SetAside == "" || p.SetAside == rules.Acknowledged) {
			ack.Standing = rules.Holds
			p.SetAside, p.Note = rules.Acknowledged, assistant(ctx).Ack(&ack)
		}
	}
	return &last
}

// serves reports whether it may stand for a new one.
func (l *lastOverview) serves(ctx context.Context, company *estate.Company, oldest time.Duration) bool {
	return l != nil && (oldest == anyAge || !l.Hurried && company.Now().Sub(l.At) <= oldest && l.Rules == rulesDigest(ctx, company))
}

// note gives the caveats of an answer that rests on it.
func (l *lastOverview) note(ctx context.Context, company *estate.Company) {
	for _, doubt := range l.Doubts {
		caveat.Add(ctx, caveat.Unread.About("overview", "%s", doubt))
	}
	if l.Rules != rulesDigest(ctx, company) {
		caveat.Add(ctx, caveat.Unjudged.About("rules", "The rules have changed since this was judged."))
	}
	age := company.Now().Sub(l.At)
	caveat.Add(ctx, map[bool]caveat.Code{true: caveat.Unread, false: caveat.Method}[age > currentFor].Of("age", note.KeptOverview{At: l.At, Age: age.Truncate(time.Second)}))
}

// currentFor is how long a kept overview counts as whole. Polls may be about as late.
const currentFor = 15 * time.Minute

// document is an overview of only the problems.
func (l *lastOverview) document(ctx context.Context, env Env, company *estate.Company, args overviewArgs) *document.Document {
	l.note(ctx, company)
	facts, attention := overviewFacts{Devices: &l.Devices, AsOf: l.At}, overdueRows(ctx, env, company)
	for _, p := range l.Problems {
		if facts.SetAside.Add(p.SetAside); p.SetAside == "" || args.all() {
			attention = append(attention, p.attentionRow)
		}
	}
	noteSetAside(ctx, facts.SetAside, !args.all())
	facts.Problems = len(attention)
	return &document.Document{
		Summary: fmt.Sprintf("Overview as of %s: %d to look at", record.Stamp(l.At), len(attention)), Facts: document.FactsOf(facts),
		Troubled: slices.ContainsFunc(attention, func(row attentionRow) bool { return row.SetAside == "" }),
		Tables:   []document.Table{args.part(ctx, attentionPerPage, document.TableOf("attention", attention))},
	}
}
