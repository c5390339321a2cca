// Package markdown turns a model's reply into HTML that runs nothing and loads nothing.
package markdown

import (
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// The parser has no rule for HTML, which therefore stays text: a device may well be named <core>.
var converter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200), util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	// The content policy allows no style attribute. Strikethrough is left out, since ~ is how models write "about".
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(addresses{}, 0))),
)

// HTML accepts any text, a half-written reply included.
func HTML(text string) template.HTML {
	var out strings.Builder
	_ = converter.Convert([]byte(text), &out) // Only the writer could fail.
	return template.HTML(out.String())
}

// addresses writes the two nodes that hold one.
type addresses struct{}

func (addresses) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindImage, image)
	registry.Register(ast.KindLink, link)
}

func image(out util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
	text := "]"
	if entering {
		text = "[image not loaded: "
	}
	_, err := out.WriteString(text)
	return ast.WalkContinue, err
}

// link keeps only web addresses, and names the host, since a record's text can talk a model into a link that carries data away.
func link(out util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	address, err := url.Parse(string(util.URLEscape(node.(*ast.Link).Destination, true)))
	if web := err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http"); !web {
		return ast.WalkContinue, nil
	}
	text := "</a> (" + template.HTMLEscapeString(address.Hostname()) + ")"
	if entering {
		text = `<a href="` + template.HTMLEscapeString(address.String()) + `" target="_blank" rel="noopener noreferrer">`
	}
	_, err = out.WriteString(text)
	return ast.WalkContinue, err
}
