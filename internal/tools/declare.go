package tools

import (
	"context"
	"reflect"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

// reader is a read handler. It gets one permitted company, so no tool can forget the pin.
type reader[A any] func(context.Context, *estate.Company, A) (*document.Document, error)

type (
	none       struct{}
	companyArg struct {
		CompanyID string `json:"companyId" doc:"Name, if many"`
	}
	dryRunArg struct {
		DryRun bool `json:"dryRun" doc:"Preview only"`
	}
	confirmArg struct {
		Confirm bool `json:"confirm" doc:"Must be true, once the user has agreed"`
	}
)

func typesOf(targets ...any) (types []reflect.Type) {
	for _, target := range targets {
		types = append(types, reflect.TypeOf(target).Elem())
	}
	return types
}

// unscoped declares a Read tool that belongs to no company.
func unscoped[A any](name, description string, handle func(context.Context, Env, A) (*document.Document, error)) Tool {
	run := func(ctx context.Context, env Env, raw []byte) (*document.Document, error) {
		var args A
		if err := argument.Decode(raw, &args); err != nil {
			return nil, err
		}
		return handle(ctx, env, args)
	}
	return Tool{Name: name, Description: description, Class: Read, arguments: typesOf(new(A)), run: run}
}

// read declares a Read tool.
func read[A any](name, description string, handle reader[A]) Tool {
	return readWithEnv(name, description, func(ctx context.Context, _ Env, company *estate.Company, args A) (*document.Document, error) {
		return handle(ctx, company, args)
	})
}

// readWithEnv declares a Read tool that also uses what this machine keeps, such as the journal.
func readWithEnv[A any](name, description string, handle func(context.Context, Env, *estate.Company, A) (*document.Document, error)) Tool {
	run := func(ctx context.Context, env Env, raw []byte) (*document.Document, error) {
		var call readCall[A]
		if err := argument.Decode(raw, call.targets()...); err != nil {
			return nil, err
		}
		company, err := env.Estate.Company(ctx, call.CompanyID)
		if err != nil {
			return nil, err
		}
		doc, err := call.within(ctx, func(ctx context.Context) (*document.Document, error) { return handle(ctx, env, company, call.own) })
		return doc, call.sayWhose(ctx, env, company, err)
	}
	return Tool{Name: name, Description: description, Class: Read, arguments: typesOf(new(readCall[A]).targets()...), run: run}
}

// readCall is the arguments of a read.
type readCall[A any] struct {
	own A
	zoneArg
	companyArg
}

func (r *readCall[A]) targets() []any {
	return slices.Concat([]any{&r.own}, r.beside(r.own), []any{&r.companyArg})
}

// local declares a Local tool. With preview, its handler must keep nothing.
func local[A any](name, description string, handle func(ctx context.Context, env Env, company *estate.Company, args A, preview bool) (*document.Document, error)) Tool {
	run := func(ctx context.Context, env Env, raw []byte) (*document.Document, error) {
		var call readCall[A]
		var terms dryRunArg
		if err := argument.Decode(raw, append(call.targets(), &terms)...); err != nil {
			return nil, err
		}
		preview := terms.DryRun || env.Config.DryRun
		company, err := call.toChange(ctx, &env, call.own)
		if err != nil {
			return nil, err
		}
		noteCompany(ctx, env, company)
		caveat.Add(ctx, caveat.Consequence.Of("local", note.OnlyHere{}))
		doc, err := call.within(ctx, func(ctx context.Context) (*document.Document, error) {
			return handle(ctx, env, company, call.own, preview)
		})
		if err == nil && preview {
			doc.Summary = "Dry run, so nothing was kept. " + doc.Summary
		}
		return doc, err
	}
	return Tool{Name: name, Description: description, Class: Local, arguments: typesOf(append(new(readCall[A]).targets(), new(dryRunArg))...), run: run}
}
