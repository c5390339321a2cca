package chat

import (
	"context"
	"encoding/json"
	"html/template"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/accounts"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/conversation"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/markdown"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
)

const (
	// pollWait is how long a request for the state waits for a change.
	pollWait   = 25 * time.Second
	modelsWait = 30 * time.Second
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"markdown": markdown.HTML,
	"plan":     console.Plan,
	"warnings": console.Warnings,
	"visible":  words.Visible,
	"maker":    func(kind provider.Kind) provider.Maker { maker, _ := provider.MakerOf(kind); return maker },
}).ParseFS(files, "templates/*.html"))

func render[Data any](name string, data Data) (template.HTML, error) {
	var out strings.Builder
	err := templates.ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

func (ch *chat) page(*http.Request) (template.HTML, error) {
	account, err := ch.inUse()
	return render("chat", struct {
		accounts.Account
		Provider string
		Failure  error
		// These are for an attachment.
		Types    string
		MaxBytes int
		TooLarge error
	}{account, destinationOf(account).String(), err, strings.Join(conversation.AttachmentTypes, ","), conversation.MaxAttachmentBytes, conversation.ErrLargeAttachment})
}

func listModels(ctx context.Context, open func(context.Context) (provider.Provider, error)) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, modelsWait)
	defer cancel()
	opened, err := open(ctx)
	if err != nil {
		return nil, err
	}
	return opened.Models(ctx)
}

// models is the list to choose from, or failing that a field to type in.
func (ch *chat) models(r *http.Request) (template.HTML, error) {
	account, err := ch.named(r)
	if err != nil || account.Kind == "" {
		return "", err
	}
	models, err := listModels(r.Context(), ch.opener(account))
	if models != nil && account.Model != "" && !slices.Contains(models, account.Model) {
		models = append(models, account.Model)
	}
	return render("models", struct {
		Models  []string
		Chosen  string
		Failure error
	}{models, account.Model, err})
}

// pageState is what chat.js shows.
type pageState struct {
	Conversation string      `json:"conversation"`
	Profile      string      `json:"profile"`
	Revision     int         `json:"revision"`
	Entries      []pageEntry `json:"entries"`
	Busy         bool        `json:"busy"`
	Waiting      bool        `json:"waiting"`
	Unfinished   bool        `json:"unfinished"`
	Tokens       string      `json:"tokens"`
	composer
}

// composer is what the box for a question needs to know.
type composer struct {
	Draft    string `json:"draft"`
	Switches int    `json:"switches"`
}

type pageEntry struct {
	ID   int           `json:"id"`
	HTML template.HTML `json:"html"`
}

// state gives what has changed since the page's revision, once something has.
func (ch *chat) state(w http.ResponseWriter, r *http.Request) {
	since, _ := strconv.Atoi(r.FormValue("revision")) // A page without one needs everything.
	if talk, _ := ch.conversation(); talk.ID == r.FormValue("conversation") {
		if view, changed := talk.View(since); view.Revision == since {
			select {
			case <-changed:
			case <-time.After(pollWait):
			case <-r.Context().Done():
			}
		}
	}
	talk, box := ch.conversation()
	if err := ch.talkingTo().checkNamed(r); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	if talk.ID != r.FormValue("conversation") {
		since = 0
	}
	view, _ := talk.View(since)
	state := pageState{talk.ID, ch.console.Current().Name, view.Revision, []pageEntry{}, view.Busy, view.Waiting, view.Unfinished, tokensOf(view), box}
	for _, entry := range view.Entries {
		html, err := render("entry", struct {
			conversation.Entry
			Conversation string
		}{entry, talk.ID})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		state.Entries = append(state.Entries, pageEntry{entry.ID, html})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(state) // A browser that has left needs nothing more.
}

func tokensOf(view conversation.View) string {
	counts := message.NewPrinter(language.English).Sprintf("%d in, %d out", view.Tokens.Input, view.Tokens.Output)
	switch {
	case !view.Uncounted:
		return "Tokens: " + counts
	case view.Tokens == provider.Usage{}:
		return "Tokens: not reported"
	}
	return "Tokens: at least " + counts
}

// attached gives the entry of an address of a chart or a file. It is empty if there is none.
func (ch *chat) attached(r *http.Request) (talk *conversation.Conversation, entry conversation.Entry) {
	talk, _ = ch.conversation()
	if id, err := strconv.Atoi(r.PathValue("entry")); err == nil && talk.ID == r.PathValue("conversation") {
		entry, _ = talk.Entry(id)
	}
	return talk, entry
}

const gone = "That was part of a conversation that has been cleared. Ask for it again."

func (ch *chat) chart(w http.ResponseWriter, r *http.Request) {
	_, entry := ch.attached(r)
	if entry.Chart == nil {
		http.Error(w, gone, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "image/png")
	_, _ = w.Write(entry.Chart)
}

// file never lets a browser show the file, since a report is HTML.
func (ch *chat) file(w http.ResponseWriter, r *http.Request) {
	talk, entry := ch.attached(r)
	if entry.File == nil {
		http.Error(w, gone, http.StatusNotFound)
		return
	}
	content, err := talk.Download(entry.File)
	if err != nil {
		http.Error(w, "The file cannot be downloaded ("+err.Error()+"). Open the tool call to see where it was saved.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": entry.File.Name}))
	_, _ = w.Write(content)
}
