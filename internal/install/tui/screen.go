// Package tui is the wizard's screens, on Bubble Tea and Huh.
package tui

import (
	"context"
	"errors"

	"charm.land/huh/v2"
)

// ErrCancelled means that the user left before anything was changed.
var ErrCancelled = errors.New("cancelled; nothing was changed")

// errBack asks for the previous screen.
var errBack = errors.New("back")

// stage is a part of the wizard, as the header shows it.
type stage int

const (
	signInStage stage = iota
	accessStage
	clientsStage
	applyStage
)

var stageNames = []string{"Sign in", "Access", "Clients", "Apply"}

// screen is one question.
type screen struct {
	stage stage
	// notice is good news from the step before, and problem is why the question is asked again.
	notice, problem string
	// text explains the question. When it is too long it is shown a page at a time.
	text  string
	field huh.Field
	// keys names the field's own keys.
	keys string
}

// terminal is a way to ask: full screen, or line by line for a screen reader.
type terminal interface {
	// ask returns nil once the field has its answer, or errBack or ErrCancelled.
	ask(ctx context.Context, question screen) error
	// wait says what is being done, until the next question.
	wait(label string)
	close()
}

func choose[T comparable](title string, value *T, options ...huh.Option[T]) screen {
	return screen{field: huh.NewSelect[T]().Title(title).Options(options...).Value(value), keys: "↑/↓ choose"}
}

func chooseMany[T comparable](title string, values *[]T, options ...huh.Option[T]) screen {
	field := huh.NewMultiSelect[T]().Title(title).Options(options...).Value(values).Filterable(false).Height(len(options) + 1)
	return screen{field: field, keys: "↑/↓ move · space tick"}
}

// enterText asks for text. In accessible mode an empty line keeps the current value, so that is what gets checked.
func enterText(title string, value *string, check func(string) error) screen {
	return screen{field: huh.NewInput().Title(title).Value(value).Validate(func(text string) error {
		if text == "" {
			text = *value
		}
		return check(text)
	})}
}

func enterSecret(title string, value *string, check func(string) error) screen {
	return screen{field: huh.NewInput().Title(title).Value(value).Validate(check).EchoMode(huh.EchoModePassword)}
}

func (s screen) withText(text string) screen {
	s.text = text
	return s
}

func yesOrNo(title string, value *bool, yes, no string) screen {
	return choose(title, value, huh.NewOption(yes, true), huh.NewOption(no, false))
}
