package tui

import (
	"context"
	"errors"
	"os"

	"charm.land/huh/v2"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// step is one screen or piece of work. It returns the next, or nil at the end.
type step func() (step, error)

// Options says what a run of the wizard is for.
type Options struct {
	// LoginOnly stops after the credential.
	LoginOnly bool
	// Given are the settings from flags and the environment.
	Given      config.Values
	Accessible bool
}

type wizard struct {
	Options
	ctx context.Context
	// named is the run for the profile that was named, and setup is for the one that the method is saved in.
	named, setup setup.Setup
	terminal     terminal
	answers      setup.Answers
	identity     setup.Identity
	outcome      setup.Outcome
	keyring      func() (struct{}, error)

	// group is the admin group of the user groupOf.
	group   []estate.Member
	groupOf string
	// notice and problem go on the next screen.
	notice, problem string
	// history holds the steps that have asked something, for going back.
	history []step
	asked   bool
}

func open(ctx context.Context, title string, stages, accessible bool) (context.Context, terminal) {
	if accessible || os.Getenv("ACCESSIBLE") != "" || os.Getenv("TERM") == "dumb" {
		return ctx, openLineByLine(title)
	}
	ctx, cancel := context.WithCancel(ctx)
	return ctx, openFullScreen(title, stages, cancel)
}

// Run asks its questions, starting from answers, and applies them. The terminal is restored before it returns.
func Run(ctx context.Context, s setup.Setup, answers setup.Answers, options Options) (setup.Outcome, error) {
	w := &wizard{Options: options, named: s, setup: s, answers: answers}
	title := "lumics-mcp setup"
	if options.LoginOnly {
		title = "lumics-mcp login"
	}
	w.ctx, w.terminal = open(ctx, title, !options.LoginOnly, options.Accessible)
	defer w.terminal.close()
	w.named.Agree = func(text string) error {
		return askToEndMaintenance(text, func(question screen) error { return w.ask(applyStage, question) })
	}
	w.setup.Agree = w.named.Agree
	w.keyring = task.Start(func() (struct{}, error) {
		if answers.Store != config.Keyring {
			return struct{}{}, nil
		}
		return struct{}{}, credential.ProbeKeyring(w.ctx)
	})
	for current := step(w.offerImport); current != nil; {
		w.asked = false
		next, err := current()
		switch {
		case w.ctx.Err() != nil && w.outcome == nil:
			return nil, ErrCancelled
		case errors.Is(err, errBack) && len(w.history) == 0:
		case errors.Is(err, errBack):
			current = w.history[len(w.history)-1]
			w.history = w.history[:len(w.history)-1]
		case err != nil:
			return nil, err
		default:
			if w.asked {
				w.history = append(w.history, current)
			}
			current = next
		}
	}
	return w.outcome, nil
}

func (w *wizard) ask(at stage, question screen) error {
	question.stage = at
	question.notice = w.notice
	question.problem = w.problem
	w.notice = ""
	w.problem = ""
	w.asked = true
	return w.terminal.ask(w.ctx, question)
}

// Confirm shows a change and asks whether to make it.
func Confirm(ctx context.Context, title, text string, accessible bool) error {
	ctx, terminal := open(ctx, title, false, accessible)
	defer terminal.close()
	agreed := true
	if err := terminal.ask(ctx, yesOrNo("Make these changes?", &agreed, "Apply", "Cancel").withText(text)); err != nil || !agreed {
		return ErrCancelled
	}
	return nil
}

// ConfirmUninstall shows a removal and asks whether to make it. If asked to, it first asks whether the records go too.
func ConfirmUninstall(ctx context.Context, removal setup.Removal, withRecords, askAboutRecords, accessible bool) (bool, error) {
	ctx, terminal := open(ctx, "lumics-mcp uninstall", false, accessible)
	defer terminal.close()
	if askAboutRecords && removal.HasRecords() {
		question := choose("Remove the journal, the local copy and your rules and notes too?", &withRecords, huh.NewOption("No, keep them", false), huh.NewOption("Yes, remove them", true))
		if terminal.ask(ctx, question.withText("The journal lets changes be undone, and the local copy holds the history of your inventory. Neither can be read from Lumics again.")) != nil {
			return false, ErrCancelled
		}
	}
	text, cancel := removal.Describe(), true
	if withRecords && removal.HasRecords() {
		text += "\n- the journal, the local copy and your rules and notes"
	}
	if terminal.ask(ctx, yesOrNo("Remove all this?", &cancel, "No, change nothing", "Yes, remove it").withText(text)) != nil || cancel {
		return false, ErrCancelled
	}
	return withRecords, nil
}

// AgreeToEndMaintenance is a setup.Setup's Agree for a command that has no wizard.
func AgreeToEndMaintenance(ctx context.Context, title string) func(text string) error {
	return func(text string) error {
		ctx, terminal := open(ctx, title, false, false)
		defer terminal.close()
		if askToEndMaintenance(text, func(question screen) error { return terminal.ask(ctx, question) }) != nil {
			return ErrCancelled
		}
		return nil
	}
}

func askToEndMaintenance(text string, ask func(screen) error) error {
	cancel := true
	err := ask(yesOrNo("End this maintenance now?", &cancel, "No, change nothing", "Yes, end it and go on").withText(text))
	if err == nil && cancel {
		return ErrCancelled
	}
	return err
}

// Offer asks a question whose answer is no unless the person chooses yes.
func Offer(ctx context.Context, title, question, text string) (agreed bool) {
	ctx, terminal := open(ctx, title, false, false)
	defer terminal.close()
	err := terminal.ask(ctx, choose(question, &agreed, huh.NewOption("No", false), huh.NewOption("Yes", true)).withText(text))
	return err == nil && agreed
}
