// Package change is the one way to write to Lumics. A tool states an Intent. The Pipeline plans it
// against fresh data, has it approved, journals it, sends it, and reads back when a reply is lost.
package change

import (
	"crypto/sha256"
	"fmt"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// The operations of an Intent. Allocate and Undo are planned as steps of the others.
const (
	Create               = journal.Create
	Update               = journal.Update
	Delete               = journal.Delete
	Discovery            = journal.Discovery
	Revoke               = journal.Revoke
	Allocate  journal.Op = "allocate"
	Undo      journal.Op = "undo"
)

// Intent is a change as it was asked for.
type Intent struct {
	Op  journal.Op
	Set estate.Set
	// Targets are ids, names or addresses; for Undo, one change's id.
	Targets []string
	// Batch sends the update of all targets as one request.
	Batch bool
	// Fields are the values asked for; a reference may be a name. For Discovery they are module and date.
	Fields record.Record
	// Count and Contiguous are for Allocate.
	Count      int
	Contiguous bool
}

// Call is an intent, and the terms on which it may be carried out.
type Call struct {
	Intent
	Tool   string
	DryRun bool
	// Approve is nil when the call needs no approval. Its error stops the call.
	Approve func(Question) error
	// Permit refuses an undo that would do the work of a tool that is off.
	Permit func(tool string) error
}

// Report is what came of a change, or would.
type Report struct {
	Summary string
	// ChangeID is empty when nothing was journalled.
	ChangeID string
	// Records holds one record, unless Many is set.
	Records []record.Record
	Many    bool
	// Columns is set when the records are flat and alike.
	Columns []string
}

func (i Intent) digest() string {
	return digestOf(i.Op, placeOf(i.Set), i.Targets, i.Fields, i.Count, i.Contiguous)
}

func digestOf(parts ...any) string {
	sum := sha256.Sum256([]byte(record.JSON(parts)))
	return fmt.Sprintf("%x", sum[:16])
}

func placeOf(set estate.Set) (place journal.Place) {
	if set.Kind == estate.Address {
		place.Subnet = set.Subnet.Select("id", "network", "cidr")
	}
	if set.Kind != nil {
		place.Kind, place.ComponentType = set.Kind.Route, set.ComponentType
	}
	return place
}

func setOf(place journal.Place) estate.Set {
	return estate.Set{Kind: estate.KindAt(place.Kind), Subnet: place.Subnet, ComponentType: place.ComponentType}
}

func kindOf(step *journal.Step) *estate.Kind { return estate.KindAt(step.Kind) }
