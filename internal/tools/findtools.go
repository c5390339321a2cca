package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const toolsFound = 4

// sameAs maps the words that people use to those in the tools' names.
var sameAs = map[string]string{
	"add": "create", "new": "create", "make": "create", "onboard": "import", "remove": "delete", "release": "delete", "retire": "decommission", "close": "decommission",
	"edit": "update", "set": "update", "move": "update", "rename": "update", "modify": "update", "bulk": "many", "mass": "many", "all": "many", "show": "list",
	"ip": "address", "vlan": "subnet", "network": "subnet", "prefix": "subnet", "reserve": "allocate", "assign": "allocate", "revert": "undo", "rollback": "undo",
	"interface": "component", "port": "component", "switch": "device", "router": "device", "host": "device", "poller": "collector", "folder": "group",
	"csv": "export", "excel": "export", "xlsx": "export", "spreadsheet": "import", "arp": "reconcile", "lease": "reconcile", "pdf": "report", "history": "change", "serie": "metric",
	"uptime": "availability", "sla": "availability", "percentile": "usage", "billing": "usage", "idle": "usage", "unused": "usage", "mute": "rule", "threshold": "rule", "why": "problem",
}

// stems splits text into lower-case words without their plural, and "ipsubnet" and the like into two.
func stems(text string) (all []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if word = strings.Replace(word, "addresses", "address", 1); !strings.HasSuffix(word, "address") {
			word = strings.TrimSuffix(word, "s")
		}
		if len(word) > len("ipam") {
			word = strings.TrimPrefix(word, "ip")
		}
		if len(word) > 1 && !slices.Contains(strings.Fields("the an of in to for and or by with lumic"), word) {
			all = append(all, word)
		}
	}
	return all
}

// relevance favours a tool whose name the words cover, then one whose description and arguments have them.
func (t Tool) relevance(query []string) (score float64) {
	name, about := stems(t.Name), stems(t.Description+" "+t.signature(false))
	for _, word := range query {
		switch {
		case slices.Contains(name, word):
			score += 3 + 2/float64(len(name))
		case slices.Contains(name, sameAs[word]):
			score += 2.5 + 2/float64(len(name))
		case slices.Contains(about, word):
			score++
		}
	}
	return score
}

// signature gives a tool's arguments in one line, with * for a required one and [] for a list.
func (t Tool) signature(withCompany bool) string {
	t.withoutCompany = !withCompany
	var arguments []string
	for _, p := range t.Parameters() {
		text := p.Name + map[string]string{"array": "[]", "boolean": ":bool", "integer": ":int", "number": ":number"}[p.Type()]
		if p.Required {
			text += "*"
		}
		if about := cmp.Or(strings.Join(p.Enum, "|"), p.Doc); about != "" && p.Name != "dryRun" {
			text += " (" + about + ")"
		}
		arguments = append(arguments, text)
	}
	return strings.Join(arguments, "; ")
}

type findToolsArgs struct {
	Query string `json:"query" doc:"A few words, or a tool's name"`
}

type foundTool struct {
	Tool        string `json:"tool"`
	RunWith     string `json:"runWith,omitzero"`
	Description string `json:"description,omitzero"`
	Arguments   string `json:"arguments,omitzero"`
	HiddenBy    string `json:"hiddenBy,omitzero"`
}

func findTools(ctx context.Context, env Env, args findToolsArgs) (*document.Document, error) {
	query, scores := stems(args.Query), map[string]float64{}
	candidates := slices.DeleteFunc(slices.Clone(All()), func(t Tool) bool { return t.Gate != nil && t.Gate.Setting == leanGate.Setting })
	for _, tool := range candidates {
		if scores[tool.Name] = tool.relevance(query); slices.Contains(strings.Fields(strings.NewReplacer(Prefix, "", ",", " ").Replace(args.Query)), tool.Name) {
			scores[tool.Name] += 100
		}
	}
	slices.SortStableFunc(candidates, func(a, b Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	var found []foundTool
	for _, tool := range candidates[:toolsFound] {
		row := foundTool{Tool: tool.Name, Description: tool.Description, HiddenBy: env.Config.Reword(tool.HiddenBy(env.Config))}
		if row.HiddenBy != "" && env.Config.Surface == config.Extension {
			caveat.Add(ctx, caveat.State.About(row.HiddenBy, "A tool with hiddenBy is %s", env.Config.TurnedOff(tool.HiddenBy(env.Config))))
		}
		if row.HiddenBy == "" {
			row.RunWith, row.Arguments = Prefix+tool.runner(), tool.signature(env.Config.AllowCrossCompany)
		}
		if scores[tool.Name] > scores[candidates[0].Name]/2 {
			found = append(found, row)
		}
	}
	if found != nil {
		return document.List(words.Count(len(found), "tool")+"; * is required", document.TableOf("", found)), nil
	}
	caveat.Add(ctx, caveat.Method.About("tools", "These are all the tools. Ask with a name for its arguments."))
	for _, tool := range candidates {
		if tool.HiddenBy(env.Config) == "" {
			found = append(found, foundTool{Tool: tool.Name})
		}
	}
	return document.List(words.Count(len(found), "tool"), document.TableOf("", found)), nil
}
