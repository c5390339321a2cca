package console

import (
	"context"
	"html/template"
	"net/http"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// health has a card for each profile, the one in use first. The demo has one only while it is in use,
// and then the others wait for a click, since the demo must contact nobody by itself.
func (c *Console) health(r *http.Request) (template.HTML, error) {
	all, err := c.options.Host.Profiles()
	if err != nil {
		return "", err
	}
	current := c.Current().Name
	names := []string{current}
	for _, profile := range all {
		if profile.Name != current && (profile.Saved != nil || !profile.Config.Demo) {
			names = append(names, profile.Name)
		}
	}
	return render(r, "health", struct {
		Names   []string
		Version string
		OnDemo  bool
	}{names, version.String(), c.Current().Env.Config.Demo})
}

type healthView struct {
	Verdict, Status string
	Checks          []Check
	Facts           []fact
	// Collectors is nil if they were not read, and Unread may say why.
	Collectors *grid
	Unread     string
	Notes      notes
}

func (c *Console) profileHealth(r *http.Request) (template.HTML, error) {
	profile, err := c.named(r.FormValue("profile"))
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithTimeout(r.Context(), profile.Env.Config.CallTimeout)
	defer stop()
	view := healthView{Verdict: "All checks pass", Status: "ok", Checks: profile.Diagnose(ctx)}
	has := func(status string, names ...string) bool {
		return slices.ContainsFunc(view.Checks, func(c Check) bool { return c.Status == status && (names == nil || slices.Contains(names, c.Name)) })
	}
	if has("failed") {
		view.Verdict, view.Status = "A check fails", "failed"
	} else if has("warning") {
		view.Verdict, view.Status = "Works, with a warning", "warning"
	}
	if !has("ok", "company") {
		return render(r, "checks", view)
	}
	view.Facts = []fact{{Name: "Token expires", Text: expiryOf(ctx, profile)}, {Name: "Last sync", Text: lastSyncOf(ctx, profile)}}
	in := &reading{ctx: r.Context(), profile: profile}
	doc, err := in.read("list_collectors", arguments{"limit": 1000})
	if err != nil {
		view.Unread = explain(err)
		return render(r, "checks", view)
	}
	collectors := tableIn(doc, "")
	rows, total := pageOf(collectors)
	view.Collectors, view.Notes = new(gridOf(rows, columnsOf(collectors), byID)), in.notes()
	view.Facts = append(view.Facts, fact{Name: "Collectors", Text: figure(float64(total))})
	if len(rows) < total {
		view.Notes.Doubts = append(view.Notes.Doubts, "Only the first "+words.Count(len(rows), "collector")+" are listed.")
	}
	return render(r, "checks", view)
}

func expiryOf(ctx context.Context, profile *Profile) string {
	expires := profile.Env.Estate.Credential(ctx).Expires
	if expires.IsZero() {
		return "Not known"
	}
	return record.Stamp(expires) + ", in " + words.Span(max(expires.Sub(profile.Env.Estate.Now()), 0))
}

func lastSyncOf(ctx context.Context, profile *Profile) string {
	var last time.Time
	company, err := profile.Env.Estate.Company(ctx, "")
	if err == nil {
		last, err = company.LastSync(ctx)
	}
	if err != nil {
		return explain(err)
	} else if last.IsZero() {
		return "Never"
	}
	return record.Stamp(last) + ", " + words.Span(profile.Env.Estate.Now().Sub(last)) + " ago"
}

func (c *Console) checkForUpdate(r *http.Request) (template.HTML, error) {
	env := c.Current().Env
	update, err := version.Check(r.Context(), env.Transport, env.Config.Surface == config.Extension)
	if err != nil {
		return "", err
	}
	return render(r, "said", update.String())
}
