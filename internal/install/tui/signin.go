package tui

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"charm.land/huh/v2"
	"github.com/pkg/browser"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
)

// Choices of the first screen that lead to a method.
const (
	viaBrowser setup.Method = "browser"
	advanced   setup.Method = "advanced"
)

// Choices on the lifetime screen that are not a length of time.
const (
	staySignedIn time.Duration = -1
	otherLength  time.Duration = -2
)

const day = 24 * time.Hour

func (w *wizard) baseURL() string {
	return cmp.Or(w.answers.Settings.Get("BASE_URL"), config.DefaultBaseURL)
}

func (w *wizard) offerImport() (step, error) {
	legacy := w.setup.FindLegacy(clients.All)
	if w.LoginOnly || legacy == nil {
		return w.askMethod, nil
	}
	wanted := !w.named.Exists
	err := w.ask(signInStage, yesOrNo("Import it?", &wanted, "Import its settings and token, and replace it", "Start afresh").withText(fmt.Sprintf(
		"%s has an entry for the TypeScript server, %q. Importing moves its token out of that plain-text file.", legacy[0].Client.Name, legacy[0].Entry.Name)))
	if err != nil {
		return nil, err
	}
	if !wanted {
		if w.answers.Replaces != nil {
			w.answers = w.named.Defaults(w.Given)
		}
		return w.askMethod, nil
	}
	w.answers.Import(legacy, w.Given)
	if w.answers.Method != setup.Token {
		return w.askMethod, nil
	}
	return func() (step, error) {
		if err := w.useMethod(setup.Token); err != nil {
			return nil, err
		}
		next, err := w.signIn(w.askMethod)
		if w.problem != "" {
			w.problem = "The imported token does not work. " + w.problem
			w.answers.Method = setup.Password
			w.answers.Token = ""
		}
		return next, err
	}, nil
}

func (w *wizard) askMethod() (step, error) {
	options := []huh.Option[setup.Method]{
		huh.NewOption("Email and password", setup.Password),
		huh.NewOption("Paste a token", setup.Token),
		huh.NewOption("Open the page that shows a token, then paste it (for single sign-on)", viaBrowser),
	}
	if !w.LoginOnly {
		options = append(options, huh.NewOption("Try the demo, without an account", setup.Demo))
		if w.named.Saved.Credential.ID != "" {
			options = slices.Insert(options, 0, huh.NewOption("Keep the saved sign-in", setup.Keep))
		}
	}
	choice := w.answers.Method
	options = append(options, huh.NewOption("Advanced: URL, proxy, certificates", advanced))
	if err := w.ask(signInStage, choose("How will you sign in?", &choice, options...).withText("Connect your AI assistant to Lumics at "+w.baseURL())); err != nil {
		return nil, err
	}
	if choice == advanced {
		return w.askSetting("BASE_URL", "The API's URL", "Leave it empty for "+config.DefaultBaseURL,
			w.askSetting("PROXY", "Proxy", "Such as http://proxy.example.com:8080. Leave it empty for none.",
				w.askSetting("CA_FILE", "Certificate authority file", "A PEM file, if your network inspects TLS. Leave it empty for none.", w.askMethod))), nil
	}
	if err := w.useMethod(choice); err != nil {
		return nil, err
	}
	switch choice {
	case setup.Password:
		return w.askEmail, nil
	case viaBrowser:
		return w.askLifetime(w.openTokenPage), nil
	case setup.Token:
		return w.askLifetime(w.askToken), nil
	}
	return func() (step, error) { return w.signIn(nil) }, nil
}

func (w *wizard) useMethod(method setup.Method) (err error) {
	if w.answers.Method = method; method == viaBrowser {
		w.answers.Method = setup.Token
	}
	w.setup, w.answers, err = w.named.For(w.answers)
	return err
}

func (w *wizard) askSetting(name, title, help string, next step) step {
	return func() (step, error) {
		value := w.answers.Settings.Get(name)
		check := func(text string) error {
			if _, err := config.Parse(config.Values{name: text}); err != nil {
				return errors.New("It" + strings.TrimPrefix(err.Error(), config.Prefix+name) + ".")
			}
			return nil
		}
		question := enterText(title, &value, check)
		if strings.Contains(value, "@") {
			question = enterSecret(title, &value, check)
		}
		err := w.ask(signInStage, question.withText(help))
		if check(value) == nil {
			w.answers.Settings[name] = value
		}
		return next, err
	}
}

func required(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("This cannot be empty.")
	}
	return nil
}

func (w *wizard) askEmail() (step, error) {
	return w.askPassword, w.ask(signInStage, enterText("Email", &w.answers.Username, required).withText("The one that you sign in to Lumics with."))
}

func (w *wizard) askPassword() (step, error) {
	_, err := w.askPasswordAgain()
	return w.askLifetime(func() (step, error) { return w.signIn(nil) }), err
}

// askPasswordAgain goes straight on to the sign-in, since the lifetime has been chosen.
func (w *wizard) askPasswordAgain() (step, error) {
	return func() (step, error) { return w.signIn(nil) },
		w.ask(signInStage, enterSecret("Password", &w.answers.Password, required).withText("For "+w.answers.Username+". It is not kept unless you ask for that."))
}

func (w *wizard) askLifetime(next step) step {
	return func() (step, error) {
		a := &w.answers
		options := []huh.Option[time.Duration]{huh.NewOption("A day", day), huh.NewOption("A week", 7*day), huh.NewOption("30 days", 30*day)}
		choice := a.Lifetime
		if !slices.Contains([]time.Duration{day, 7 * day, 30 * day}, choice) {
			choice = otherLength
		}
		options = append(options, huh.NewOption("Another length", otherLength))
		if a.Method == setup.Password && w.hasKeyring() {
			options = append(options, huh.NewOption("Stay signed in: keep my password in the keyring", staySignedIn))
			if a.StaySignedIn {
				choice = staySignedIn
			}
		}
		text := "Keep it as short as is workable. When it ends, run: " + w.setup.Config.Command("login")
		if a.Method == setup.Token {
			text += "\nThe next screen gives the address of a token that lasts this long, and takes the token. If you have one already, press Enter."
		}
		err := w.ask(signInStage, choose("How long should the token last?", &choice, options...).withText(text))
		a.StaySignedIn = choice == staySignedIn
		if choice > 0 {
			a.Lifetime = choice
		}
		if choice == otherLength {
			return w.askOtherLength(next), err
		}
		return next, err
	}
}

func (w *wizard) hasKeyring() bool {
	_, err := w.keyring()
	return w.answers.Store == config.Keyring && err == nil
}

func (w *wizard) askOtherLength(next step) step {
	text := fmt.Sprintf("%gh", w.answers.Lifetime.Hours())
	return func() (step, error) {
		err := w.ask(signInStage, enterText("Lifetime", &text, func(text string) (err error) {
			if _, err = when.ParseLength(text); err != nil {
				err = fmt.Errorf("That %w.", err)
			}
			return err
		}).withText("Such as 8h, 14d or 2w."))
		if err != nil {
			return nil, err
		}
		w.answers.Lifetime, _ = when.ParseLength(text)
		if w.answers.Lifetime <= setup.LongLifetime {
			return next, nil
		}
		return func() (step, error) {
			sure := false
			if err := w.ask(signInStage, yesOrNo("Keep it that long?", &sure, "Yes", "Choose a shorter one").withText("! "+setup.LongLifetimeWarning)); err != nil || !sure {
				return nil, cmp.Or(err, errBack)
			}
			return next, nil
		}, nil
	}
}

func (w *wizard) openTokenPage() (step, error) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	go func() { _ = browser.OpenURL(config.TokenPage(w.baseURL(), w.answers.Lifetime)) }() // The next screen shows the address too.
	return w.askToken, nil
}

func (w *wizard) askToken() (step, error) {
	question := enterSecret("Token", &w.answers.Token, func(text string) (err error) {
		if _, err = config.CleanToken(text); err != nil {
			err = fmt.Errorf("The token %w.", err)
		}
		return err
	})
	return func() (step, error) { return w.signIn(nil) }, w.ask(signInStage, question.withText(
		"Sign in to Lumics in your browser, open this page, and paste all that it shows:\n"+config.TokenPage(w.baseURL(), w.answers.Lifetime)))
}

// signIn tests the credential. A refusal returns to the secret's question, and any other failure to
// the first screen, where the URL can be changed. When onFailure is set, every failure goes there instead.
func (w *wizard) signIn(onFailure step) (_ step, err error) {
	w.terminal.wait("Signing in...")
	if w.identity, err = w.setup.SignIn(w.ctx, w.answers); err == nil {
		return w.checkCompany, nil
	}
	w.problem = setup.Explain(err)
	switch refused := fault.Is(err, fault.Unauthorized); {
	case onFailure != nil:
		return onFailure, nil
	case refused && w.answers.Method == setup.Password:
		w.answers.Password = ""
		w.history = []step{w.askMethod, w.askEmail}
		return w.askPasswordAgain, nil
	case refused && w.answers.Method == setup.Token:
		w.answers.Token = ""
		w.history = []step{w.askMethod}
		return w.askToken, nil
	case refused:
		w.answers.Method = setup.Password
	}
	w.history = nil
	return w.askMethod, nil
}

func (w *wizard) checkCompany() (step, error) {
	if w.identity.Company == "" && w.answers.Settings.Get("COMPANY_ID") == "" {
		return w.askCompany, nil
	}
	w.terminal.wait("Checking the company...")
	identity, err := w.setup.CheckCompany(w.ctx, w.answers, w.identity)
	if err != nil {
		w.problem = setup.Explain(err)
		return w.askCompany, nil
	}
	w.identity = identity
	w.notice = "Signed in as " + identity.String()
	next := w.offerCompanies
	if w.LoginOnly {
		next = w.chooseStore
	}
	if w.answers.Method == setup.Token && w.setup.CanRenew(w.ctx, w.answers, identity) {
		return w.askToStay(next), nil
	}
	if w.answers.Method == setup.Token && w.answers.RenewsFor > 0 {
		w.problem = "Lumics does not renew this token, so it lasts only until it expires."
		w.answers.RenewsFor = 0
	}
	return next, nil
}

// askToStay is for a pasted token that Lumics has just been seen to renew.
func (w *wizard) askToStay(next step) step {
	return func() (step, error) {
		a, no := &w.answers, "No: I will paste another when it ends"
		if !w.identity.Expires.IsZero() {
			no += ", on " + w.identity.Expires.Local().Format("2 Jan 2006 at 15:04")
		}
		options := []huh.Option[time.Duration]{huh.NewOption(no, time.Duration(0))}
		for _, length := range []time.Duration{setup.LongLifetime, a.Lifetime, a.RenewsFor} {
			if !slices.ContainsFunc(options, func(o huh.Option[time.Duration]) bool { return o.Value == length }) {
				options = append(options, huh.NewOption("Yes, "+setup.WhileUsed(length), length))
			}
		}
		return next, w.ask(signInStage, choose("Stay signed in?", &a.RenewsFor, options...).withText(
			"Lumics renews this token, so the server can exchange it for a new one as it works. No password is kept.\n"+
				"A longer gap means a longer-lived token on this machine."))
	}
}

func (w *wizard) askCompany() (step, error) {
	id := w.answers.Settings.Get("COMPANY_ID")
	if members := w.members(); len(members) > 0 && w.problem == "" {
		var options []huh.Option[string]
		for _, m := range members {
			options = append(options, huh.NewOption(words.Clip(words.Visible(words.Count(m.Devices, "device")+": "+words.Some(m.Collectors, 2)), 70), m.ID))
		}
		err := w.ask(signInStage, choose("Which company is meant when none is named?", &id, options...).withText("Lumics names none for "+w.identity.User+", whose admin group has these."))
		if err == nil {
			w.answers.Settings["COMPANY_ID"], w.identity.Company = id, ""
		}
		return w.checkCompany, err
	}
	err := w.ask(signInStage, enterText("Company id", &id, func(text string) error {
		if _, err := config.ParseCompanyID(text); err != nil {
			return errors.New("A company id is 24 hexadecimal digits.")
		}
		return nil
	}).withText("Which company should "+w.identity.User+" work in? Your Lumics administrator has its 24-digit id."))
	if err == nil {
		w.answers.Settings["COMPANY_ID"] = id
		w.identity.Company = ""
	}
	return w.checkCompany, err
}
