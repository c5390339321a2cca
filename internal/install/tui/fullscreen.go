package tui

import (
	"context"
	"fmt"
	"os"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
)

const (
	margin   = 2
	maxWidth = 100
)

// fullScreen is one Bubble Tea program that shows each question in turn.
type fullScreen struct {
	program *tea.Program
	ended   chan struct{}
}

func openFullScreen(title string, stages bool, cancel context.CancelFunc) *fullScreen {
	m := &model{title: title, stages: stages, cancel: cancel, width: 80, height: 24, spinner: spinner.New(spinner.WithSpinner(spinner.Line))}
	f := &fullScreen{tea.NewProgram(m, tea.WithInput(os.Stdin), tea.WithoutSignalHandler()), make(chan struct{})}
	go func() {
		defer close(f.ended)
		defer cancel()
		if _, err := f.program.Run(); err != nil {
			fmt.Fprintln(os.Stderr, "The terminal failed:", err)
		}
	}()
	return f
}

func (f *fullScreen) ask(ctx context.Context, question screen) error {
	answered := make(chan error, 1)
	f.program.Send(&prompt{screen: question, answered: answered})
	select {
	case err := <-answered:
		return err
	case <-ctx.Done():
		return ErrCancelled
	}
}

func (f *fullScreen) wait(label string) { f.program.Send(waiting(label)) }

func (f *fullScreen) close() {
	f.program.Quit()
	<-f.ended
}

type (
	waiting string
	prompt  struct {
		screen
		answered chan<- error
		page     int
	}
)

type model struct {
	title         string
	stages        bool
	cancel        context.CancelFunc
	width, height int
	spinner       spinner.Model

	prompt *prompt
	// open is false between an answer and the next question, and typedAhead holds what was typed then.
	// Keys typed during work are dropped: they could answer a question that the user has not seen.
	open       bool
	typedAhead []tea.Msg
	waiting    waiting
}

func (m *model) Init() tea.Cmd { return m.spinner.Tick }

func (m *model) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
		}
	case spinner.TickMsg:
		m.spinner, cmd = m.spinner.Update(msg)
	case waiting:
		m.waiting = msg
		m.typedAhead = nil
	case *prompt:
		cmd = m.show(msg)
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		cmd = m.press(tea.PasteMsg{Content: strings.NewReplacer("\r", "", "\n", "").Replace(msg.Content)})
	default:
		if m.open {
			_, cmd = m.prompt.field.Update(msg)
		}
	}
	return m, cmd
}

func (m *model) show(next *prompt) tea.Cmd {
	keys := huh.NewDefaultKeyMap()
	keys.Select.Filter, keys.MultiSelect.Filter = key.NewBinding(), key.NewBinding()
	next.field.WithTheme(huh.ThemeFunc(theme)).WithKeyMap(keys).WithWidth(m.textWidth())
	m.prompt = next
	m.open = true
	m.waiting = ""
	cmds := []tea.Cmd{next.field.Init(), next.field.Focus()}
	typedAhead := m.typedAhead
	m.typedAhead = nil
	for _, typed := range typedAhead {
		cmds = append(cmds, m.press(typed))
	}
	return tea.Batch(cmds...)
}

// press settles Enter at once, not through Huh's own messages, so that the next key reaches the next question.
func (m *model) press(typed tea.Msg) (cmd tea.Cmd) {
	name := ""
	if pressed, isKey := typed.(tea.KeyPressMsg); isKey {
		name = pressed.String()
		if name == "ctrl+j" {
			name = "enter"
			typed = tea.KeyPressMsg{Code: tea.KeyEnter}
		}
	}
	switch {
	case name == "ctrl+c":
		m.cancel()
	case m.waiting != "":
	case !m.open:
		m.typedAhead = append(m.typedAhead, typed)
	case name == "esc" || name == "shift+tab":
		m.open = false
		m.prompt.answered <- errBack
	case (name == "space" || name == "pgdown") && len(m.pages()) > 1:
		m.prompt.page++
	default:
		_, cmd = m.prompt.field.Update(typed)
		if name == "enter" && m.prompt.field.Error() == nil {
			m.open = false
			m.prompt.answered <- nil
			return nil
		}
	}
	return cmd
}

func (m *model) textWidth() int { return max(20, min(m.width, maxWidth)-2*margin) }

func (m *model) wrap(style lipgloss.Style, text string) (lines []string) {
	for line := range strings.SplitSeq(lipgloss.Wrap(withoutControls(text), m.textWidth(), ""), "\n") {
		lines = append(lines, style.Render(line))
	}
	return lines
}

// frame gives the lines above and below the question's text.
func (m *model) frame() (above, below []string) {
	header := []string{strong.Render(m.title)}
	for i, name := range stageNames {
		if m.stages && m.prompt != nil {
			style := faint
			if stage(i) == m.prompt.stage {
				style = accent
				name = "[" + name + "]"
			}
			header = append(header, style.Render(name))
		}
	}
	above = []string{strings.Join(header, "   "), faint.Render(strings.Repeat("─", m.textWidth()))}
	if m.waiting != "" || m.prompt == nil {
		return append(above, "", accent.Render(m.spinner.View())+" "+string(m.waiting)), nil
	}
	p := m.prompt
	if p.notice != "" {
		above = append(above, m.wrap(good, "✓ "+p.notice)...)
	}
	if p.problem != "" {
		above = append(above, m.wrap(bad, "✗ "+p.problem)...)
	}
	below = strings.Split(strings.TrimRight(p.field.View(), " \n"), "\n")
	if err := p.field.Error(); err != nil {
		below = append(below, m.wrap(bad, "✗ "+err.Error())...)
	}
	keys := strings.TrimPrefix(p.keys+" · enter continue · esc back · ctrl+c cancel", " · ")
	return append(above, ""), append(below, "", faint.Render(keys))
}

func (m *model) pages() (pages [][]string) {
	if m.prompt == nil || m.waiting != "" || m.prompt.text == "" {
		return nil
	}
	var lines []string
	for line := range strings.SplitSeq(m.prompt.text, "\n") {
		lines = append(lines, m.wrap(coloured(line), line)...)
	}
	above, below := m.frame()
	room := max(3, m.height-len(above)-len(below)-1)
	if len(lines) <= room {
		return [][]string{append(lines, "")}
	}
	count := (len(lines) + room - 1) / room
	for i := range count {
		page := make([]string, room, room+1)
		copy(page, lines[i*room:])
		pages = append(pages, append(page, accent.Render(fmt.Sprintf("page %d of %d · space for the next", i+1, count))))
	}
	return pages
}

func (m *model) View() tea.View {
	lines, below := m.frame()
	if pages := m.pages(); pages != nil {
		lines = append(lines, pages[m.prompt.page%len(pages)]...)
	}
	view := tea.NewView(plain.PaddingLeft(margin).Render(strings.Join(append(lines, below...), "\n")))
	view.AltScreen = true
	return view
}
