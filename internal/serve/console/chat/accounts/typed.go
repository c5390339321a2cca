package accounts

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"unicode"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
)

const (
	maxKeyBytes     = 2 << 10
	maxAddressBytes = 500
	maxModelBytes   = 200
)

// unwrapped drops the spaces, quotes and invisible marks that come along with a paste.
func unwrapped(typed string) string {
	return strings.TrimFunc(typed, func(r rune) bool {
		return unicode.IsSpace(r) || r == '`' || unicode.In(r, unicode.Quotation_Mark, unicode.Cf)
	})
}

func parseKey(typed string) (string, error) {
	key := unwrapped(typed)
	if _, value, isSetting := strings.Cut(key, "_API_KEY="); isSetting {
		key = unwrapped(value)
	}
	key = strings.TrimPrefix(key, "Bearer ")
	if len(key) > maxKeyBytes || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("That is not a key: it holds a space or an unusual character, or is too long. Copy the whole key again from the provider.")
	}
	return key, nil
}

// parseAddress gives an address one spelling. Plain HTTP to another machine is only for a server without a key.
func parseAddress(maker provider.Maker, typed string, keyed bool) (string, error) {
	typed = cmp.Or(unwrapped(typed), maker.Address)
	bare := !strings.Contains(typed, "://")
	if bare {
		typed = "https://" + typed
	}
	address, err := url.Parse(typed)
	if err != nil || len(typed) > maxAddressBytes || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return "", errors.New("Give the server's address, such as http://localhost:11434/v1 for Ollama or http://localhost:1234/v1 for LM Studio.")
	}
	address.Host = strings.ToLower(address.Host)
	local := config.IsLoopback(address.Hostname())
	switch {
	case address.User != nil || address.RawQuery != "" || address.Fragment != "" || address.ForceQuery:
		return "", errors.New("The address must not hold a user name, a password, a ? or a #. Remove that part; a key has its own field.")
	case address.Scheme == "http" && !local && (keyed || maker.NeedsKey()):
		return "", errors.New("With a key, the address must start with https:, so that the key is not sent in the clear.")
	case bare && local:
		address.Scheme = "http"
	}
	path := strings.TrimRight(address.Path, "/")
	if maker.Kind == provider.Anthropic {
		address.Path = strings.TrimSuffix(strings.TrimSuffix(path, "/messages"), "/v1")
	} else {
		usual, _ := url.Parse(maker.Address)
		address.Path = cmp.Or(strings.TrimSuffix(strings.TrimSuffix(path, "/chat/completions"), "/responses"), usual.Path, "/v1")
	}
	return address.String(), nil
}

func parseModel(typed string) (string, error) {
	model := unwrapped(typed)
	if len(model) > maxModelBytes || strings.ContainsFunc(model, unicode.IsControl) {
		return "", errors.New("That is not a model's name. Choose one from the list, or type its id.")
	}
	return model, nil
}
