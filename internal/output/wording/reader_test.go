package wording_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

// nodesIn gives the nodes of one type in a package's files, without its tests.
func nodesIn[N ast.Node](t *testing.T, folder string) (found []N) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, nodesUnder[N](file)...)
	}
	if found == nil {
		t.Fatalf("nothing was found in %s", folder)
	}
	return found
}

func nodesUnder[N ast.Node](root ast.Node) (found []N) {
	for node := range ast.Preorder(root) {
		if wanted, is := node.(N); is {
			found = append(found, wanted)
		}
	}
	return found
}

func TestEveryNoteHasOneWordingThatCaveatReaches(t *testing.T) {
	functions := nodesIn[*ast.FuncDecl](t, ".")
	listed := map[string]bool{}
	for _, name := range nodesUnder[*ast.Ident](functions[slices.IndexFunc(functions, func(f *ast.FuncDecl) bool { return f.Name.Name == "Caveat" })]) {
		listed[name.Name] = true
	}
	wordings := map[string]int{}
	for _, function := range functions {
		for _, clause := range nodesUnder[*ast.CaseClause](function) {
			for _, worded := range clause.List {
				if name, qualified := worded.(*ast.SelectorExpr); qualified && listed[function.Name.Name] {
					wordings[name.Sel.Name]++
				}
			}
		}
	}
	for _, declared := range nodesIn[*ast.TypeSpec](t, "../../base/note") {
		fields, isStruct := declared.Type.(*ast.StructType)
		isNote := isStruct && slices.ContainsFunc(fields.Fields.List, func(field *ast.Field) bool {
			embedded, named := field.Type.(*ast.Ident)
			return named && field.Names == nil && embedded.Name == "is"
		})
		if name := declared.Name.Name; isNote && wordings[name] != 1 {
			t.Errorf("note.%s has %d wordings in the functions that Reader.Caveat lists", name, wordings[name])
		}
	}
}

func TestAPersonIsToldOfNoCodeOrField(t *testing.T) {
	person := wording.Reader{Person: true, Time: func(at time.Time) string { return at.Format("2 Jan") }}
	for _, c := range []struct {
		note              note.Note
		assistant, person string
	}{
		{note.Missing{What: "the devices", Why: fault.New(fault.Forbidden, "No.")}, "Missing: the devices. forbidden: No.", "Missing: the devices (access was refused)."},
		{
			note.NoEarlierLook{Kinds: []string{"devices"}, First: time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)},
			"There is no look at devices from before 2026-07-01T00:00:00Z. Before a first look, only the createdAt and updatedAt of devices and collectors show changes: no removals, and no fields.",
			"Earlier removals and details are not known, since there is no record of devices from before 1 Jul.",
		},
	} {
		said := caveat.Method.Of("", c.note)
		if assistant, person := (wording.Reader{}).Caveat(said), person.Caveat(said); assistant != c.assistant || person != c.person {
			t.Errorf("%T is %q for an assistant and %q for a person", c.note, assistant, person)
		}
	}
}
