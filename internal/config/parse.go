package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Errors in this file follow the setting's name, and never repeat a value
// that may be a secret, or a secret pasted into the wrong field.

var (
	tokenLabel = regexp.MustCompile(`(?i)^(authorization\s*:\s*)?(bearer(\s+|$))?`)
	tokenText  = regexp.MustCompile(`^[\x21-\x7e]+$`)
	objectID   = regexp.MustCompile(`^[0-9a-fA-F]{24}$`)
)

const quotes = "\"'`“”‘’ \t\r\n\ufeff"

// CleanToken finds the token in what a person pasted.
func CleanToken(pasted string) (string, error) {
	token := strings.Trim(pasted, quotes)
	if strings.HasPrefix(token, "{") {
		var reply struct{ Token string }
		if json.Unmarshal([]byte(token), &reply) != nil || reply.Token == "" {
			return "", errors.New(`looks like JSON but has no readable "token": paste the whole reply, or the token alone`)
		}
		token = reply.Token
	}
	token = strings.Trim(tokenLabel.ReplaceAllString(token, ""), quotes)
	token = strings.NewReplacer("\r", "", "\n", "").Replace(token)
	if !tokenText.MatchString(token) {
		return "", errors.New("is empty or holds spaces or unusual characters: copy the token again, whole")
	}
	return token, nil
}

// IsID reports whether text has the form of a Lumics id.
func IsID(text string) bool { return objectID.MatchString(text) }

func ParseCompanyID(value string) (string, error) {
	value = strings.Trim(value, quotes)
	if !IsID(value) {
		return "", errors.New("must be 24 hexadecimal digits; leave it unset to use the token's own company")
	}
	return strings.ToLower(value), nil
}

// IsLoopback reports whether a host name is one of the three that may be spoken to in the clear.
func IsLoopback(host string) bool {
	return host == "127.0.0.1" || host == "localhost" || host == "::1"
}

// ParseBaseURL checks the API's address and gives it one spelling.
func ParseBaseURL(value string) (string, error) {
	address, err := url.Parse(strings.Trim(value, quotes))
	if err != nil || address.Hostname() == "" || (address.Scheme != "https" && address.Scheme != "http") {
		return "", errors.New("must be a URL such as " + DefaultBaseURL)
	}
	address.Host = strings.ToLower(address.Host)
	switch {
	case address.Scheme == "http" && !IsLoopback(address.Hostname()):
		return "", errors.New("must start with https:, so that the token is not sent in the clear (http: is only for 127.0.0.1, localhost and [::1])")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "" || address.ForceQuery:
		return "", errors.New("must not hold a user name, a password, a ? or a #: remove that part")
	}
	return strings.TrimRight(address.String(), "/"), nil
}

// ParseProxy reads a proxy's URL; a bare host and port is an HTTP proxy.
func ParseProxy(value string) (*url.URL, error) {
	value = strings.Trim(value, quotes)
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	proxy, err := url.Parse(value)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("must be a URL such as http://proxy.example.com:8080")
	}
	return proxy, nil
}

// placeholder matches what a shell or a client would have expanded in a path. $NAME and %NAME% count only at its start, since folders may be called so.
var placeholder = regexp.MustCompile(`\$\{(?:env:)?([^}]*)\}|^\$(?:env:)?(\w+)|^%([\w()]+)%|^(~)(?:$|[/\\])`)

// ParsePath makes a path absolute. It drops the quotes that Windows's "Copy as
// path" adds, and expands ~ and variables, which no shell does in a client's config.
func ParsePath(value string) (_ string, err error) {
	value = placeholder.ReplaceAllStringFunc(strings.Trim(value, `"`), func(written string) string {
		name := cmp.Or(placeholder.FindStringSubmatch(written)[1:]...)
		expanded := os.Getenv(name)
		if name == "~" || name == "userHome" || name == "HOME" && expanded == "" {
			expanded, _ = os.UserHomeDir()
		}
		if expanded == "" {
			err = fmt.Errorf("holds %.40s, which has no value here: give the whole path", written)
		}
		if name == "~" {
			return expanded + written[1:]
		}
		return expanded
	})
	if err != nil {
		return "", err
	}
	return filepath.Abs(value)
}

// ParseBool reads 1/0, true/false, yes/no or on/off, in any case.
func ParseBool(value string) (bool, error) {
	if truth, known := words.Truth(value); known {
		return truth, nil
	}
	return false, errors.New("must be true or false (or 1/0, yes/no, on/off)")
}

func integer(least, most int) func(string) (int, error) {
	return func(value string) (int, error) {
		n, err := strconv.Atoi(value)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d, in digits alone", least, most)
		}
		return n, nil
	}
}

func decimal(least, most float64) func(string) (float64, error) {
	return func(value string) (float64, error) {
		if n, err := strconv.ParseFloat(value, 64); err == nil && n >= least && n <= most {
			return n, nil
		}
		return 0, fmt.Errorf("must be a number from %v to %v", least, most)
	}
}

func milliseconds(least, most int) func(string) (time.Duration, error) {
	return func(value string) (time.Duration, error) {
		n, err := integer(least, most)(value)
		return time.Duration(n) * time.Millisecond, err
	}
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(value string) (T, error) {
		if choice := T(strings.ToLower(value)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("must be one of %s", Join(choices, ", "))
	}
}

// Join is strings.Join for named string types.
func Join[T ~string](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, separator)
}

// SplitList reads a list that is separated by commas or spaces.
func SplitList(value string) []string {
	return strings.Fields(strings.ReplaceAll(value, ",", " "))
}

func toolsetNames() string { return "`" + Join(AllToolsets, "`, `") + "`" }

func parseToolsets(value string) ([]Toolset, error) {
	var chosen []Toolset
	for _, name := range SplitList(strings.ToLower(value)) {
		switch toolset := Toolset(name); {
		case name == "all":
			chosen = append(chosen, AllToolsets...)
		case slices.Contains(AllToolsets, toolset):
			chosen = append(chosen, toolset)
		default:
			return nil, fmt.Errorf("has no toolset %.20q: choose from %s, or all", name, Join(AllToolsets, ", "))
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("names no toolset: choose from %s, or all", Join(AllToolsets, ", "))
	}
	return chosen, nil
}

func parseLogLevel(value string) (slog.Level, error) {
	name, err := oneOf("debug", "info", "warn", "error", "silent")(value)
	if err != nil || name == "silent" {
		return slog.LevelError + 1, err
	}
	var level slog.Level
	err = level.UnmarshalText([]byte(name))
	return level, err
}
