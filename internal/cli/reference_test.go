package cli_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/cli/consolecli"
)

var update = flag.Bool("update", false, "rewrite the reference of commands")

func describe(page *strings.Builder, cmd *cobra.Command) {
	if cmd.Runnable() {
		parts := []string{cmd.UseLine(), cmp.Or(cmd.Long, cmd.Short), cmd.Example, cmd.LocalFlags().FlagUsages()}
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		fmt.Fprintf(page, "\n## %s\n\n```text\n%s\n```\n", cmd.CommandPath(), strings.TrimSpace(strings.Join(parts, "\n\n")))
	}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			describe(page, sub)
		}
	}
}

func TestTheReferenceOfCommandsIsCurrent(t *testing.T) {
	const path, marker = "../../docs/commands.md", "-update -->\n"
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(saved), marker)
	var page strings.Builder
	page.WriteString(written + marker)
	describe(&page, cli.NewRoot())
	describe(&page, consolecli.Command())
	if *update {
		err = os.WriteFile(path, []byte(page.String()), 0o644)
	} else if page.String() != string(saved) {
		err = errors.New("docs/commands.md has drifted; run go test ./internal/cli -update")
	}
	if err != nil {
		t.Error(err)
	}
}
