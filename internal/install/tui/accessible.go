package tui

import (
	"context"
	"fmt"
	"os"

	"charm.land/huh/v2"
	"golang.org/x/term"
)

// lineByLine is Huh's accessible mode: numbered choices and no redrawing.
type lineByLine struct {
	input   *watchedInput
	restore func()
}

// watchedInput notices the end of input, which Huh would take for accepting every default.
type watchedInput struct {
	*os.File
	ended bool
}

func (w *watchedInput) Read(buffer []byte) (int, error) {
	n, err := w.File.Read(buffer)
	w.ended = w.ended || err != nil
	return n, err
}

func openLineByLine(title string) lineByLine {
	fmt.Println(title)
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	return lineByLine{&watchedInput{File: os.Stdin}, func() {
		if err == nil {
			_ = term.Restore(fd, state) // A cancelled password prompt leaves echo off.
		}
	}}
}

func (l lineByLine) ask(ctx context.Context, question screen) error {
	fmt.Println()
	for _, text := range []string{question.notice, question.problem, question.text} {
		if text != "" {
			fmt.Println(withoutControls(text))
		}
	}
	answered := make(chan error, 1)
	go func() {
		answered <- question.field.WithTheme(huh.ThemeFunc(huh.ThemeBase)).RunAccessible(os.Stdout, l.input)
	}()
	select {
	case err := <-answered:
		if err == nil && !l.input.ended {
			return nil
		}
	case <-ctx.Done():
	}
	return ErrCancelled
}

func (lineByLine) wait(label string) { fmt.Println(label) }

func (l lineByLine) close() { l.restore() }
