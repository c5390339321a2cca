package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Surface is what the person has in front of them, and so where a remedy must send them.
type Surface int

const (
	// Variables is a terminal, or a client whose entry they or setup wrote.
	Variables Surface = iota
	// Extension is the bundle in Claude Desktop, which has a form and puts no command on the PATH.
	Extension
	Console
)

// FormPlace is where the extension's form is.
const FormPlace = "the extension's settings (Claude Desktop: Settings > Extensions > Lumics network monitoring > Configure)"

func formOf(setting string) (_ Form, has bool) {
	for _, field := range FormSettings() {
		if field.Name == setting {
			return field.Form, true
		}
	}
	return Form{}, false
}

// Name is what the person calls a setting: its field in the extension's form, or else its variable.
func (c Config) Name(setting string) string {
	if form, has := formOf(setting); has && c.Surface == Extension {
		return `"` + form.Title + `" in the extension's settings`
	}
	return Prefix + setting
}

// Reword puts what the person calls each setting in place of its variable.
func (c Config) Reword(text string) string {
	return variable.ReplaceAllStringFunc(text, func(name string) string { return c.Name(strings.TrimPrefix(name, Prefix)) })
}

var variable = regexp.MustCompile(Prefix + `[A-Z_]+`)

// Offers reports whether the person has a way to change a setting.
func (c Config) Offers(setting string) bool {
	_, has := formOf(setting)
	return has || c.Surface != Extension
}

// setupFlags are the flags of setup that open a gate.
var setupFlags = map[string]string{"READ_ONLY": "--allow-writes", "ENABLE_BATCH_UPDATE": "--allow-writes --allow-bulk", "TOOLSETS": "--toolsets all"}

// ConsoleGates are those that the console's Settings can open and close.
var ConsoleGates = []string{"READ_ONLY", "ENABLE_BATCH_UPDATE", "ALLOW_CROSS_COMPANY"}

// TurnedOff ends a sentence that begins "X is", about something that a gate keeps from being done, and says how the person opens that.
// closed is the gate's variable, or words for one that is no setting.
func (c Config) TurnedOff(closed string) string {
	gate := strings.TrimPrefix(closed, Prefix)
	const only = "Only the user can change that"
	switch form, inForm := formOf(gate); {
	case inForm && c.Surface == Extension:
		turn := map[bool]string{true: "off", false: "on"}[form.On]
		return fmt.Sprintf(`turned off. %s, by turning "%s" %s in %s.`, only, form.Title, turn, FormPlace)
	case c.Surface == Console && c.Saved != nil && !c.Given[gate] && slices.Contains(ConsoleGates, gate):
		return "turned off for this profile, under Mode in Settings."
	case c.Saved != nil && setupFlags[gate] != "" && c.Transport == Stdio && !c.Given[gate]:
		return fmt.Sprintf("turned off by %s%s. %s, by running `%s %s` in a terminal and restarting the client.", Prefix, gate, only, c.Command("setup"), setupFlags[gate])
	}
	return "turned off by " + closed + ". Only the operator can change that, in this server's settings."
}

// UsualLifetime is how long a token lasts that is got from an address which we give unasked.
const UsualLifetime = 30 * 24 * time.Hour

// TokenPage is where someone who is signed in to Lumics in a browser sees a new token.
func TokenPage(baseURL string, lifetime time.Duration) string {
	return fmt.Sprintf("%s/me/token?expiresIn=%d", baseURL, int(lifetime.Seconds()))
}

// Command writes a command of ours as it must be typed to reach this profile.
func (c Config) Command(name string) string {
	command := "lumics-mcp " + name
	if c.Profile != DefaultProfile {
		command += " --profile " + c.Profile
	}
	if c.ConfigDir != "" && c.ConfigDir != DefaultFolder() {
		command += " --config-dir " + shellWord(string(c.ConfigDir))
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./:\\-]+$`)

func shellWord(text string) string {
	switch {
	case plainWord.MatchString(text):
		return text
	case filepath.Separator == '\\':
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
