// Package chat is the console's Chat page, and its section of Settings.
package chat

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/accounts"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/conversation"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
)

//go:embed static templates
var files embed.FS

// chat has one conversation, which every tab shows.
type chat struct {
	console  *console.Console
	accounts accounts.Store

	mu      sync.Mutex
	current *conversation.Conversation
	// sentTo is the provider that the conversation began with. No other gets to see it.
	sentTo destination
	// draft is the question that the last conversation left unanswered.
	draft string
	// switches counts those of the profile, so that a page knows to drop what was typed for another.
	switches int
}

// AddTo gives a console its chat.
func AddTo(c *console.Console) {
	ch := &chat{console: c, accounts: accounts.Store{Folder: c.Folder()}}
	ch.clear()
	c.OnSwitch(func(*console.Profile) {
		ch.mu.Lock()
		ch.switches++
		ch.mu.Unlock()
		ch.clear()
	})

	static, _ := fs.Sub(files, "static") // The name is valid.
	c.AddStatic("chat", static)
	c.AddPage(console.Page{Path: "/chat", Title: "Chat", Order: 20, Scripts: []string{"/static/chat/chat.js"}, Styles: []string{"/static/chat/chat.css"}, Body: ch.page})
	c.Handle("GET /chat/models", console.Fragment(ch.models))
	c.Handle("GET /chat/state", ch.state)
	c.Handle("GET /chat/{conversation}/{entry}/chart", ch.chart)
	c.Handle("GET /chat/{conversation}/{entry}/file", ch.file)
	c.Handle("POST /chat/ask", ch.action(ch.ask))
	c.Handle("POST /chat/model", ch.action(ch.choose))
	c.Handle("POST /chat/resume", ch.action(ch.resume))
	c.Handle("POST /chat/decide", ch.action(ch.decide))
	c.Handle("POST /chat/stop", ch.action(ch.stop))
	c.Handle("POST /chat/clear", ch.action(ch.startAgain))

	c.AddSettings(console.Section{ID: "providers", Title: "Chat providers", Scripts: []string{"/static/chat/settings.js"}, Body: ch.settings})
	c.Handle("POST /chat/providers", console.Fragment(ch.saveProvider))
	c.Handle("POST /chat/providers/use", console.Fragment(ch.useProvider))
	c.Handle("POST /chat/providers/remove", console.Fragment(ch.removeProvider))
}

// clear also forgets an unanswered question, which only a change of provider hands on.
func (ch *chat) clear() {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.replace()
	ch.draft = ""
}

// replace needs the lock.
func (ch *chat) replace() {
	if ch.current != nil {
		ch.draft = ch.current.Close()
	}
	profile := ch.console.Current()
	ch.current, ch.sentTo = conversation.New(profile.Env, profile.Log), destination{}
}

func (ch *chat) conversation() (*conversation.Conversation, composer) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	return ch.current, composer{ch.draft, ch.switches}
}

// inUse reads the provider in use, which has no Kind if there is none. It clears a conversation that began with another.
func (ch *chat) inUse() (accounts.Account, error) {
	saved, err := ch.accounts.Read()
	if err != nil {
		return accounts.Account{}, err
	}
	account := saved.Accounts[saved.InUse]
	ch.mu.Lock()
	defer ch.mu.Unlock()
	if ch.sentTo != (destination{}) && ch.sentTo != destinationOf(account) {
		ch.replace()
	}
	return account, nil
}

// named is inUse, for a request that would send it something.
func (ch *chat) named(r *http.Request) (accounts.Account, error) {
	account, err := ch.inUse()
	return account, cmp.Or(err, destinationOf(account).checkNamed(r))
}

// opener waits for the keyring only when it is called.
func (ch *chat) opener(account accounts.Account) func(context.Context) (provider.Provider, error) {
	return func(ctx context.Context) (provider.Provider, error) { return ch.accounts.Open(ctx, account) }
}

var errCleared = errors.New("The conversation has been cleared since this page showed it, so nothing was done. Check the profile and the provider, and try again.")

// chosen is named, with the model that the page has chosen, which it remembers.
func (ch *chat) chosen(r *http.Request) (accounts.Account, error) {
	account, err := ch.named(r)
	model := r.PostFormValue("model")
	if err != nil || account.Kind == "" || model == "" || model == account.Model {
		return account, err
	}
	if err := ch.accounts.Use(r.Context(), account.Kind, model); err != nil {
		return account, err
	}
	return ch.named(r)
}

// start begins a turn of talk with the provider and the model that the page names.
func (ch *chat) start(r *http.Request, talk *conversation.Conversation, begin func(conversation.Model) error) error {
	account, err := ch.chosen(r)
	ch.mu.Lock()
	defer ch.mu.Unlock()
	switch {
	case err != nil:
		return err
	case talk != ch.current:
		return errCleared
	case account.Kind == "":
		return errors.New("No provider is in use. Add one in Settings.")
	case account.Model == "":
		return errors.New("Choose a model first, above.")
	}
	ch.sentTo, ch.draft = destinationOf(account), ""
	return begin(conversation.Model{Name: account.Model, Open: ch.opener(account)})
}
