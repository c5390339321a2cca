package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// arguments are a tool's, which are open JSON.
type arguments map[string]any

// with adds more, and leaves out the empty texts.
func (a arguments) with(more arguments) arguments {
	all := maps.Clone(a)
	maps.Copy(all, more)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == "" })
	return all
}

// windowOf is the request's window, or else the usual one.
func windowOf(r *http.Request, usual string) arguments {
	if r.FormValue("from") != "" {
		return arguments{"from": r.FormValue("from"), "to": r.FormValue("to")}
	}
	return arguments{"lookback": cmp.Or(r.FormValue("lookback"), usual)}
}

// whereOf is the request's site and type, as conditions on devices.
func whereOf(r *http.Request) (conditions []string) {
	for _, by := range [][2]string{{"site", "location"}, {"type", "deviceType"}} {
		if value := r.FormValue(by[0]); value != "" {
			conditions = append(conditions, by[1]+"="+value)
		}
	}
	return conditions
}

// reading is the one way for a part of a page to call a tool. It keeps every document, so that the part's notes are those of all.
type reading struct {
	ctx     context.Context
	profile *Profile
	company string
	docs    []*document.Document
}

func (c *Console) reading(r *http.Request) *reading {
	return &reading{ctx: r.Context(), profile: c.Current(), company: viewerOf(r).company()}
}

func (in *reading) read(name string, args arguments) (*document.Document, error) {
	reply := in.call(name, args, tools.Call{AsDocument: true})
	return reply.Document, failureOf(reply)
}

// readAll is read with no paging or shortening.
func (in *reading) readAll(name string, args arguments) (*document.Document, error) {
	reply := in.call(name, args, tools.Call{All: true, AsDocument: true})
	return reply.Document, failureOf(reply)
}

func (in *reading) call(name string, args arguments, terms tools.Call) tools.Reply {
	terms.Tool, _ = tools.Named(name)
	terms.Arguments = []byte(record.JSON(arguments{"companyId": in.company}.with(args)))
	reply := in.profile.invoker.Invoke(in.ctx, terms)
	if reply.Document != nil {
		in.docs = append(in.docs, reply.Document)
	}
	return reply
}

func (in *reading) notes() notes { return notesOf(in.docs...) }

func failureOf(reply tools.Reply) error {
	if reply.Failure == "" {
		return nil
	}
	return fault.New(reply.Failure, "%s", reply.Brief)
}
