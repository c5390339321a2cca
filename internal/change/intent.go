// Package change is the one way to write to Lumics. A tool states an Intent;
// the Pipeline checks it against fresh data, and previews or applies it.
package change

import (
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

// Op is what a step does.
type Op string

// The operations.
const (
	Create Op = "create"
	Update Op = "update"
	Delete Op = "delete"
	// Discovery sets when one module of a device was last discovered.
	Discovery Op = "discovery"
	Revoke    Op = "revoke"
)

// Intent is a change as it was asked for.
type Intent struct {
	Op  Op
	Set estate.Set
	// Targets are ids, names or addresses.
	Targets []string
	// Batch sends the update of all targets as one request.
	Batch bool
	// Fields are the values asked for; a reference may be a name. For Discovery they are module and date.
	Fields record.Record
}

// Step is the change to one record.
type Step struct {
	Op       Op
	Set      estate.Set
	ID, Name string
	// Before is the whole record for a delete, and the fields that change for an update.
	Before record.Record
	// After is the fields of a create, or those that change for an update.
	After record.Record
	// current is the whole record as it was just read.
	current record.Record
}

// Plan is a checked change, ready to send.
type Plan struct {
	Steps []Step
	// batch is the body of a batch update, or zero.
	batch record.Record
}

// Report is what came of a change, or would.
type Report struct {
	Summary string
	// Records holds one record, unless Many is set.
	Records []record.Record
	Many    bool
}
