package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/output/sheet"
)

// format is how a result is printed. The zero format is the compact text that an assistant gets.
type format string

const (
	asTable format = "table"
	asCSV   format = "csv"
	asJSON  format = "json"
)

func (f *format) String() string { return string(*f) }

func (f *format) Type() string { return "table|csv|json" }

func (f *format) Set(text string) error {
	if *f = format(strings.ToLower(text)); *f != asTable && *f != asCSV && *f != asJSON {
		return errors.New("it must be table, csv or json; call export_data writes a workbook")
	}
	return nil
}

type outputFlags struct {
	all, json bool
	format    format
}

func (o *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.all, "all", false, "print every row, with no paging or shortening")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result, or the error, as JSON")
	cmd.Flags().Var(&o.format, "format", "how to print the result (default: table on a terminal, else as an assistant gets it)")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(strings.Split(o.format.Type(), "|"), cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

// asked is the format that the flags name, if they name one.
func (o outputFlags) asked() (format, error) {
	if !o.json {
		return o.format, nil
	}
	if o.format != "" && o.format != asJSON {
		return asJSON, fmt.Errorf("--json and --format %s disagree; give one", o.format)
	}
	return asJSON, nil
}

// chosen is the format to use. cfg has the flags' own on top.
func (o outputFlags) chosen(cfg config.Config) format {
	switch {
	case o.format != "":
		return o.format
	case cfg.OutputFormat == config.JSON:
		return asJSON
	case isTerminal(os.Stdout):
		return asTable
	}
	return ""
}

// fail reports an error that no tool gave. In JSON it also goes to standard output, for the program that reads that.
func (o outputFlags) fail(cmd *cobra.Command, code fault.Code, err error) error {
	o.printFailure(cmd, code, credential.Redact(err.Error()))
	return err
}

func (o outputFlags) printFailure(cmd *cobra.Command, code fault.Code, message string) {
	if asked, _ := o.asked(); asked == asJSON {
		failure := record.Of(record.Set("code", code), record.Set("message", strings.TrimPrefix(message, string(code)+": ")))
		fmt.Fprintln(cmd.OutOrStdout(), words.Visible(record.Of(record.Set("error", failure)).String()))
	}
}

func printBook(cmd *cobra.Command, book sheet.Book, as format) error {
	if book.More {
		book.Notes = append(book.Notes, "Add --all for every row.")
	}
	out, width := cmd.OutOrStdout(), 0
	if isTerminal(os.Stdout) {
		width, _, _ = term.GetSize(int(os.Stdout.Fd())) // An unknown width is 0, which is any.
	}
	switch as {
	case asJSON:
		return book.WriteJSON(out)
	case asTable:
		return book.WriteTables(out, width)
	}
	var err error
	if isTerminal(os.Stdout) {
		var text strings.Builder
		_ = book.WriteCSV(&text) // A strings.Builder cannot fail.
		_, err = fmt.Fprint(out, printable(text.String()))
	} else {
		err = book.WriteCSV(out)
	}
	// CSV has no place for these, and they must not go unsaid.
	fmt.Fprintln(cmd.ErrOrStderr(), strings.Join(append([]string{book.Heading()}, book.Notes...), "\nnote: "))
	return err
}
