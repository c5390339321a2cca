package chat

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/accounts"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
)

// providerList is the providers that are set up, and what came of the last action. It has no way to a key.
type providerList struct {
	accounts.Saved
	Makers  []provider.Maker
	Failure error
	// Stored means that the form was saved, and Check is what the provider then said.
	Stored bool
	Check  string
}

func (ch *chat) showProviders(name string, list providerList) (template.HTML, error) {
	var unread error
	list.Saved, unread = ch.accounts.Read()
	list.Makers, list.Failure = provider.Makers, cmp.Or(list.Failure, unread)
	return render(name, list)
}

func (ch *chat) settings(*http.Request) (template.HTML, error) {
	return ch.showProviders("providers", providerList{})
}

// changed also ends a conversation whose provider is no longer in use.
func (ch *chat) changed(list providerList) (template.HTML, error) {
	_, unread := ch.inUse()
	list.Failure = cmp.Or(list.Failure, unread)
	return ch.showProviders("provider-list", list)
}

func kindIn(r *http.Request) provider.Kind { return provider.Kind(r.PostFormValue("kind")) }

func (ch *chat) saveProvider(r *http.Request) (template.HTML, error) {
	account, err := ch.accounts.Save(r.Context(), kindIn(r), r.PostFormValue("address"), r.PostFormValue("key"))
	if err != nil {
		return ch.changed(providerList{Failure: err})
	}
	models, err := ch.listModels(r.Context(), account)
	if err != nil {
		return ch.changed(providerList{Stored: true, Failure: fmt.Errorf("Saved, but it does not work yet. %w", err)})
	}
	return ch.changed(providerList{Stored: true, Check: "Saved. It lists " + words.Count(len(models), "model") + "."})
}

func (ch *chat) useProvider(r *http.Request) (template.HTML, error) {
	return ch.changed(providerList{Failure: ch.accounts.Use(r.Context(), kindIn(r), "")})
}

func (ch *chat) removeProvider(r *http.Request) (template.HTML, error) {
	return ch.changed(providerList{Failure: ch.accounts.Remove(r.Context(), kindIn(r))})
}
