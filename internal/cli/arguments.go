package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

func parameterOf(tool tools.Tool, name string) (argument.Parameter, bool) {
	parameters := tool.Parameters()
	if at := slices.IndexFunc(parameters, func(p argument.Parameter) bool { return p.Name == name }); at >= 0 {
		return parameters[at], true
	}
	return argument.Parameter{}, false
}

// parseArguments leaves values as text, which the server reads as it does any client's. A repeated name makes a list.
// A value of @FILE or @- is read from there, a list's by the line.
func parseArguments(tool tools.Tool, pairs []string, stdin io.Reader) (map[string]any, error) {
	lists := map[string][]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("%q is not name=value; quote a value that holds spaces, < or >", pair)
		}
		source, refers := strings.CutPrefix(value, "@")
		switch {
		case !refers || isMention(source):
			lists[name] = append(lists[name], value)
			continue
		case source[0] == '@':
			lists[name] = append(lists[name], source)
			continue
		case source == "-" && stdin == nil:
			return nil, errors.New("only one value can be @-; put the other in a file")
		}
		text, err := readValue(source, stdin)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pair, err)
		}
		if source == "-" {
			stdin = nil
		}
		if p, known := parameterOf(tool, name); known && p.Type() == "array" && !strings.HasPrefix(strings.TrimSpace(text), "[") {
			lists[name] = append(lists[name], strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })...)
		} else {
			lists[name] = append(lists[name], text)
		}
	}
	arguments := map[string]any{}
	for name, values := range lists {
		arguments[name] = values
		if len(values) == 1 {
			arguments[name] = values[0]
		}
	}
	return arguments, nil
}

var pathLike = regexp.MustCompile(`^[-@./~\\]|^\S+[/\\]\S+$|\.\w{1,4}$`)

// isMention tells text such as "@noc" from a file's name. What looks like a path is never text, so that a mistyped one is not sent.
func isMention(source string) bool {
	info, err := os.Stat(source)
	return (err != nil || info.IsDir()) && !pathLike.MatchString(source)
}

// readValue refuses an empty source, which as a scope would stand for every device.
func readValue(source string, stdin io.Reader) (string, error) {
	if source != "-" {
		file, err := os.Open(source)
		if errors.Is(err, fs.ErrNotExist) {
			return "", errors.New("there is no such file; for a value that starts with @, write @@")
		} else if err != nil {
			return "", err
		}
		defer file.Close()
		stdin = file
	}
	text, err := disk.Text(stdin, argument.MaxLongTextBytes)
	switch {
	case err != nil:
		return "", err
	case !utf8.Valid(text) || slices.Contains(text, 0):
		return "", errors.New("it is not UTF-8 text; save it as that, or give a workbook as file=NAME")
	case strings.TrimSpace(string(text)) == "":
		return "", errors.New("it is empty; give it a value, or leave the argument out")
	}
	return string(text), nil
}

func completeCall(_ *cobra.Command, args []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		tool, _ := tools.Named(args[0])
		return completeArgument(tool, typed)
	}
	for _, tool := range tools.All() {
		name := tool.Name
		if strings.HasPrefix(typed, "lu") {
			name = tools.Prefix + name
		}
		choices = append(choices, cobra.CompletionWithDesc(name, tool.Title()))
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}

// completeArgument gives names, and after a name the values that it can have.
func completeArgument(tool tools.Tool, typed string) (choices []string, _ cobra.ShellCompDirective) {
	name, _, named := strings.Cut(typed, "=")
	if !named {
		for _, p := range tool.Parameters() {
			choices = append(choices, cobra.CompletionWithDesc(p.Name+"=", p.Doc))
		}
		return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	p, known := parameterOf(tool, name)
	values := p.Enum
	switch {
	case known && p.Type() == "boolean":
		values = []string{"true", "false"}
	case known && name == "tool":
		for _, other := range tools.All() {
			if tool.Name != "export_data" || other.Exportable() {
				values = append(values, other.Name)
			}
		}
	}
	for _, value := range values {
		choices = append(choices, name+"="+value)
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
