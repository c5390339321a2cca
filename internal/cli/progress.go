package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// progressBar redraws one line on a terminal, and elsewhere writes a line for each quarter.
type progressBar struct {
	out        io.Writer
	redraws    bool
	verb, noun string
	// width is that of the line on the terminal, and quarters how many have been written.
	width, quarters int
}

func newProgressBar(cmd *cobra.Command, verb, noun string) *progressBar {
	return &progressBar{out: cmd.ErrOrStderr(), redraws: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" && os.Getenv("ACCESSIBLE") == "", verb: verb, noun: noun}
}

func (p *progressBar) show(done, total int) {
	const cells = 30
	filled := cells * done / total
	p.draw(fmt.Sprintf("[%s%s] %d of %d %s", strings.Repeat("#", filled), strings.Repeat("-", cells-filled), done, total, p.noun))
	if quarters := 4 * done / total; !p.redraws && quarters > p.quarters {
		p.quarters = quarters
		fmt.Fprintf(p.out, "%s %d of %d %s\n", p.verb, done, total, p.noun)
	}
}

// draw covers the last line with spaces, which needs no escape code.
func (p *progressBar) draw(line string) {
	if p.redraws {
		fmt.Fprintf(p.out, "\r%-*s\r", p.width, line)
		p.width = len(line)
	}
}
