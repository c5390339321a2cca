package cli

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func newCall(flags *globalFlags) *cobra.Command {
	var output outputFlags
	var image string
	var check bool
	cmd := &cobra.Command{
		Use:   "call TOOL [name=value ...]",
		Short: "Run one tool and print its result",
		Long: "Run one tool, as an assistant would, and print its result. `lumics-mcp tools TOOL` shows its arguments.\n" +
			"Repeat a name to give a list.\n" +
			"name=@FILE reads a value from a file, and name=@- from standard input. Write @@ for a value that starts with @.\n" +
			"It exits 1 if the tool fails, or if a change is not wholly as asked.",
		Example: "  lumics-mcp call list_devices where=location=Dallas where=name~core --demo\n" +
			"  lumics-mcp call get_metric_summary moduleType=snmp sortBy=Calculated.cpu.avg topN=5 --demo\n" +
			"  lumics-mcp call list_devices --all --format csv --demo > devices.csv",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeCall,
		RunE: func(cmd *cobra.Command, args []string) error {
			return toolCall{tool: args[0], output: output, canAsk: isTerminal(os.Stdin), image: image, check: check}.printWith(cmd, *flags, args[1:])
		},
	}
	output.register(cmd)
	cmd.Flags().StringVar(&image, "image", "", "save the result's chart in this PNG file")
	cmd.Flags().BoolVar(&check, "check", false, "exit 3 if the answer has a problem, or else 4 if it is incomplete")
	return cmd
}

// toolCall is a command that runs one tool.
type toolCall struct {
	tool      string
	arguments map[string]any
	// settings win over all others.
	settings config.Values
	output   outputFlags
	// canAsk means that questions are put to whoever runs the command.
	canAsk bool
	// image is the file for a chart, if one is wanted.
	image string
	// check has the exit status tell of the answer.
	check bool
}

// printWith takes the arguments as they were typed.
func (c toolCall) printWith(cmd *cobra.Command, flags globalFlags, pairs []string) error {
	tool, err := findTool(c.tool)
	if err == nil {
		c.arguments, err = parseArguments(tool, pairs, cmd.InOrStdin())
	}
	if err != nil {
		return c.output.fail(cmd, fault.InvalidInput, err)
	}
	return c.print(cmd, flags)
}

func (c toolCall) print(cmd *cobra.Command, flags globalFlags) error {
	asked, err := c.output.asked()
	if err != nil {
		return c.output.fail(cmd, fault.InvalidInput, err)
	}
	if asked == asJSON {
		c.settings = config.Values{"OUTPUT_FORMAT": string(config.JSON)}.With(c.settings)
	}
	cfg, err := flags.settings(c.settings)
	if err != nil {
		return c.output.fail(cmd, fault.NotConfigured, err)
	}
	app, err := Open(cfg, cmd.ErrOrStderr(), time.Now)
	if err != nil {
		return c.output.fail(cmd, fault.NotConfigured, err)
	}
	defer app.Close()
	app.env.Files = app.env.Files.AndAnyNamed()
	as := c.output.chosen(cfg)
	reply := c.invoke(cmd, app.Invoker(), as == asTable || as == asCSV || as == asJSON && c.output.all)
	if reply.Failure == fault.NotFound && cfg.Demo && slices.ContainsFunc([]string{"changeId", "problemId", "problemIds", "ruleId"}, func(name string) bool { return c.arguments[name] != nil }) {
		reply.Text += " The demo starts afresh with each command: `lumics-mcp demo api` keeps one running."
	}
	if reply.Failure != "" {
		c.output.printFailure(cmd, reply.Failure, reply.Text)
		fmt.Fprintln(cmd.ErrOrStderr(), printable(reply.Text))
		return errReported
	}
	if reply.Book != nil {
		err = printBook(cmd, *reply.Book, as)
	} else {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(reply.Text))
	}
	switch {
	case err != nil:
		return err
	case reply.Unapplied:
		return errReported
	case c.image != "" && reply.PNG == nil:
		return fmt.Errorf("this result has no chart, so %s was not written; analyze_metric draws one", c.image)
	case c.image != "":
		if err := os.WriteFile(c.image, reply.PNG, 0o644); err != nil {
			return err
		}
	}
	switch {
	case c.check && reply.Document.Troubled:
		return foundProblem
	case c.check && !reply.Document.Complete():
		return foundIncomplete
	}
	return nil
}

// invoke runs the call, and puts its questions to the person.
func (c toolCall) invoke(cmd *cobra.Command, invoker *tools.Invoker, asBook bool) tools.Reply {
	tool, err := findTool(c.tool)
	if err != nil {
		return invoker.Fail(err)
	}
	call, answers := tools.Call{Tool: tool, Arguments: []byte(record.JSON(c.arguments)), CanAsk: c.canAsk, ToEnd: true, All: c.output.all, AsBook: asBook}, bufio.NewReader(cmd.InOrStdin())
	bar := newProgressBar(cmd, "Sent", "changes")
	if tool.Class == tools.Read {
		bar = newProgressBar(cmd, "Read", "companies")
	}
	if bar.redraws {
		call.Progress = bar.show
	}
	for {
		reply := invoker.Invoke(cmd.Context(), call)
		if bar.width > 0 {
			bar.draw("")
		}
		if reply.Question == nil {
			return reply
		}
		call.Ticket, call.Answer = reply.Question.Ticket, ask(cmd, answers, reply.Question.Text)
	}
}

func ask(cmd *cobra.Command, answers *bufio.Reader, question string) tools.Answer {
	fmt.Fprintf(cmd.ErrOrStderr(), "%s\n\nGo ahead? [y/N] ", printable(question))
	typed := make(chan string, 1)
	go func() {
		line, _ := answers.ReadString('\n') // The end of the input is no yes.
		typed <- line
	}()
	line := ""
	select {
	case line = <-typed:
	case <-cmd.Context().Done():
	}
	if word := strings.ToLower(strings.TrimSpace(line)); word == "y" || word == "yes" {
		return tools.Approved
	}
	if line == "" && cmd.Flags().Lookup("yes") != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "\nNo answer came. To go ahead without being asked, add --yes.")
	}
	return tools.Declined
}

// printable keeps a record's text from steering the terminal. The escapes are those of JSON.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
