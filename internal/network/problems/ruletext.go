package problems

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

const fileVersion = 1

const fileHeading = `# Limits and mutes for lumics-mcp. They change nothing in Lumics itself.
# Edit by hand or with set_rule; list_rules names any mistake.
version: 1
rules:
`

// Mistake is why a rule, or another part of the file, is left out.
type Mistake struct {
	Line int
	Why  string
}

// piece is the lines of one rule or one setting. Each is read by itself, so that a mistake in one spoils no other,
// and an edit leaves the others, and all comments, as they were typed.
type piece struct {
	// first counts from 0.
	first  int
	lines  []string
	isRule bool
}

var (
	ruleStart    = regexp.MustCompile(`^\s*-(\s*(#.*)?$|\s*(\{|["']?\w+["']?\s*:(\s|$)))`)
	settingStart = regexp.MustCompile(`^\s*["']?(version|rules)["']?\s*:`)
	// stray is too far left to go on with a rule, and is no field of one either, as git's marks of a conflict are.
	stray     = regexp.MustCompile(`^ {0,2}[^\s:\]}"'][^:]*$`)
	noContent = regexp.MustCompile(`^\s*(#.*)?$|^(---|\.\.\.)\s*$`)
)

func linesOf(text string) []string {
	return strings.Split(strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n"), "\n")
}

// piecesOf leaves out the comments and blank lines between pieces.
func piecesOf(lines []string) (all []piece) {
	// end is after the last line of the piece that is being gathered, from its end up, or 0.
	end := 0
	for i, line := range slices.Backward(lines) {
		if noContent.MatchString(line) {
			continue
		}
		isRule, alone := ruleStart.MatchString(line), end == 0 && stray.MatchString(line)
		if end = cmp.Or(end, i+1); isRule || alone || settingStart.MatchString(line) {
			all, end = append(all, piece{i, lines[i:end], isRule}), 0
		}
	}
	if end > 0 {
		all = append(all, piece{0, lines[:end], false})
	}
	slices.Reverse(all)
	return all
}

// fields gives the members of the mapping that a piece is.
func (p piece) fields() ([]*ast.MappingValueNode, *Mistake) {
	file, err := parser.ParseBytes([]byte(strings.Join(p.lines, "\n")), 0)
	if placed, is := errors.AsType[yaml.Error](err); is && placed.GetToken() != nil {
		return nil, p.mistake(placed.GetToken(), "%s; check the indent, which takes spaces and no tabs, and put text that has signs in quotes", placed.GetMessage())
	}
	if err == nil && len(file.Docs) == 1 {
		body := file.Docs[0].Body
		if list, is := body.(*ast.SequenceNode); is && len(list.Values) == 1 {
			body = list.Values[0]
		}
		if mapping, is := body.(*ast.MappingNode); is {
			return mapping.Values, nil
		}
	}
	return nil, &Mistake{p.first + 1, `this is no rule; one begins like "- issue: saturated"`}
}

func (p piece) mistake(at *token.Token, format string, args ...any) *Mistake {
	return &Mistake{p.first + min(max(at.Position.Line, 1), len(p.lines)), fmt.Sprintf(format, args...)}
}

// errNoValue keeps a field that was left blank from widening its rule.
var errNoValue = errors.New("has no value")

// textOf gives a scalar as it was typed, so that a port called 1.10 stays that.
func textOf(node ast.Node) (string, error) {
	switch node := node.(type) {
	case *ast.NullNode:
		return "", errNoValue
	case *ast.StringNode:
		if strings.TrimSpace(node.Value) == "" {
			return "", errNoValue
		}
		return node.Value, nil
	case *ast.LiteralNode:
		return strings.TrimSpace(node.Value.Value), nil
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NanNode, *ast.InfinityNode:
		return node.GetToken().Value, nil
	}
	return "", errors.New("must be one value; put text that begins with a sign, such as *WAN*, in quotes")
}

// textsOf takes one value for a list of one.
func textsOf(node ast.Node) (texts []string, _ error) {
	nodes := []ast.Node{node}
	if list, is := node.(*ast.SequenceNode); is {
		nodes = list.Values
	}
	for _, one := range nodes {
		text, err := textOf(one)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	if texts == nil {
		return nil, errors.New("is empty; take it out if the rule is for all devices")
	}
	return texts, nil
}

func (p piece) rule(clock when.Clock) (Rule, *Mistake) {
	fields, mistake := p.fields()
	if mistake != nil {
		return Rule{}, mistake
	}
	r, decides := Rule{Line: p.first + 1}, false
	for _, field := range fields {
		name := strings.ToLower(field.Key.GetToken().Value)
		if err := r.set(name, field.Value, clock); err != nil {
			return r, p.mistake(field.Key.GetToken(), "%s %v", words.Clip(name, 40), err)
		}
		decides = decides || name == "threshold" || name == "mute"
	}
	r, err := r.Checked()
	if err == nil && !decides {
		err = errors.New("it has neither threshold nor mute")
	}
	if err != nil {
		return r, &Mistake{r.Line, err.Error()}
	}
	return r, nil
}

// set gives an error that reads on from the field's name.
func (r *Rule) set(name string, node ast.Node, clock when.Clock) error {
	text, err := textOf(node)
	switch name {
	case "devices", "deviceids":
		r.Devices, err = textsOf(node)
	case "where":
		r.Where, err = textsOf(node)
	case "issue":
		r.Issue = rules.Issue(text)
	case "item":
		r.Item = text
	case "threshold":
		level, unread := strconv.ParseFloat(strings.TrimRight(text, "% "), 64)
		if r.Threshold = &level; unread != nil {
			return errors.New("must be a number, such as 95")
		}
	case "mute":
		var known bool
		if r.Mute, known = words.Truth(text); !known {
			return errors.New("must be true or false")
		}
	case "from":
		r.From, err = fixedTime(text, clock)
	case "until":
		r.Until, err = fixedTime(text, clock)
	// The rest only inform, so none spoils the rule.
	case "reason":
		r.Reason, err = text, nil
	case "by":
		r.By, err = text, nil
	case "at":
		r.At, _ = fixedTime(text, clock)
		err = nil
	default:
		return errors.New("is no field of a rule; those are issue, devices, where, item, threshold, mute, from, until, reason, by and at")
	}
	return err
}

// fixedTime refuses a time such as tomorrow, which would move with each reading of the file.
func fixedTime(text string, clock when.Clock) (time.Time, error) {
	moment, err := clock.Read("", text)
	clock.Now = clock.Now.AddDate(2, 0, 0)
	if later, _ := clock.Read("", text); err != nil || !later.Start.Equal(moment.Start) {
		return time.Time{}, errors.New("must be a date and time that does not move, such as 2026-07-01 22:00")
	}
	return moment.Start.UTC(), nil
}

// ErrNewer is a file that this program must neither apply nor edit.
var ErrNewer = errors.New("it is of a newer version than this lumics-mcp reads, so upgrade this one")

// setting checks a piece that is no rule.
func (p piece) setting() (*Mistake, error) {
	fields, mistake := p.fields()
	for _, field := range fields {
		text, _ := textOf(field.Value)
		list, isList := field.Value.(*ast.SequenceNode)
		switch name := field.Key.GetToken().Value; {
		case name == "version" && text != strconv.Itoa(fileVersion):
			if version, _ := strconv.Atoi(text); version > fileVersion {
				return nil, ErrNewer
			}
			mistake = p.mistake(field.Key.GetToken(), "version must be %d", fileVersion)
		case name == "version", name == "rules" && (field.Value.Type() == ast.NullType || isList && len(list.Values) == 0):
		default:
			mistake = p.mistake(field.Key.GetToken(), `this is no rule; each begins on a line of its own, like "- issue: saturated"`)
		}
	}
	return mistake, nil
}

// Parse gives a file's sound rules, and the mistakes in the rest. Times with no zone are in the clock's.
func Parse(text string, clock when.Clock) (all []Rule, mistakes []Mistake, err error) {
	for _, p := range piecesOf(linesOf(text)) {
		var r Rule
		var mistake *Mistake
		if p.isRule {
			r, mistake = p.rule(clock)
		} else if mistake, err = p.setting(); err != nil {
			return nil, nil, err
		}
		if mistake != nil {
			mistakes = append(mistakes, *mistake)
		} else if p.isRule {
			all = append(all, r)
		}
	}
	return all, mistakes, nil
}

// lines writes a rule. JSON's strings are YAML's too, and keep any text on one line.
func (r Rule) lines(indent string) (lines []string) {
	add := func(has bool, name, value string) {
		if has {
			lines = append(lines, indent+map[bool]string{true: "- ", false: "  "}[lines == nil]+name+": "+value)
		}
	}
	quoted := func(texts ...string) string {
		var all []string
		for _, text := range texts {
			all = append(all, words.Visible(record.JSON(text)))
		}
		return strings.Join(all, ", ")
	}
	add(r.Issue != "", "issue", string(r.Issue))
	add(r.Devices != nil, "devices", "["+quoted(r.Devices...)+"]")
	add(r.Where != nil, "where", "["+quoted(r.Where...)+"]")
	add(r.Item != "", "item", quoted(r.Item))
	add(r.Threshold != nil, "threshold", strconv.FormatFloat(*cmp.Or(r.Threshold, new(0.0)), 'f', -1, 64))
	add(r.Threshold == nil, "mute", strconv.FormatBool(r.Mute))
	add(!r.From.IsZero(), "from", r.From.UTC().Format(time.RFC3339))
	add(!r.Until.IsZero(), "until", r.Until.UTC().Format(time.RFC3339))
	add(r.Reason != "", "reason", quoted(r.Reason))
	add(r.By != "", "by", quoted(r.By))
	add(!r.At.IsZero(), "at", r.At.UTC().Format(time.RFC3339))
	return lines
}

var noRules = regexp.MustCompile(`^(\s*rules\s*:)\s*\[\s*\]`)

// edited takes the rules with an id out of a file's text, and puts another, unless that is nil, in their place or after the last.
// Without a reason of its own, that one gets theirs.
func edited(text, id string, put *Rule, clock when.Clock) (_ string, removed []Rule) {
	if strings.TrimSpace(text) == "" {
		text = fileHeading
	}
	lines, indent := linesOf(text), "  "
	place := -1
	for _, p := range slices.Backward(piecesOf(lines)) {
		if !p.isRule {
			lines[p.first] = noRules.ReplaceAllString(p.lines[0], "$1")
			continue
		}
		if indent, _, _ = strings.Cut(p.lines[0], "-"); place < 0 {
			place = p.first + len(p.lines)
		}
		if r, mistake := p.rule(clock); mistake == nil && r.ID() == id {
			lines, place, removed = slices.Delete(lines, p.first, p.first+len(p.lines)), p.first, append(removed, r)
		}
	}
	if place < 0 {
		place = len(lines)
	}
	if put != nil {
		if removed != nil {
			put.Reason = cmp.Or(put.Reason, removed[0].Reason)
		}
		lines = slices.Insert(lines, place, put.lines(indent)...)
	}
	end := map[bool]string{true: "\r\n", false: "\n"}[strings.Contains(text, "\r\n")]
	return strings.Join(lines, end) + end, removed
}
