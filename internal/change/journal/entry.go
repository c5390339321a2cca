// Package journal keeps each change and its steps, so that it can be listed, settled and undone.
// docs/formats.md gives the format, which every later release must open.
package journal

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// Version is the format that is written.
const Version = 3

type Op string

const (
	Create Op = "create"
	Update Op = "update"
	Delete Op = "delete"
	// Discovery sets when one module of a device was last discovered.
	Discovery Op = "discovery"
	Revoke    Op = "revoke"
)

// Outcome is what came of a step, or of all of an entry's.
type Outcome string

const (
	NotSent Outcome = "not_sent"
	// Pending is written just before a request is sent.
	Pending Outcome = "pending"
	Applied Outcome = "applied"
	Refused Outcome = "refused"
	// NotApplied means that the reply was lost and a read did not show the change.
	NotApplied Outcome = "not_applied"
	Unknown    Outcome = "outcome_unknown"
	// Skipped is a step whose reasons no longer held.
	Skipped Outcome = "skipped"
	// Partial is an entry of which only some steps were applied.
	Partial Outcome = "partial"
)

// AlreadySo is the Reason of a step that was skipped since it had nothing left to do.
const AlreadySo = "it already is as asked"

// Overtaken is the Reason of a step that will stay in doubt, and is not sent again.
const Overtaken = "its reply was lost, and someone has since changed or deleted the record, which is left as it is"

// Entry is one tool call's change.
type Entry struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Company string    `json:"company"`
	Author
	Tool string `json:"tool"`
	// Request is a digest of what was asked for, by which a repeat is known.
	Request string `json:"request"`
	Undoes  string `json:"undoes,omitempty"`
	// Unseen is how many steps of the undone change were still in doubt, and so were not reversed.
	Unseen int `json:"unseen,omitempty"`
	// Batch means that updates to the same values are sent as one request.
	Batch bool `json:"batch,omitempty"`
	// Job means that it runs by itself, and Bulk that it needs the gate for bulk changes.
	Job  bool `json:"job,omitempty"`
	Bulk bool `json:"bulk,omitempty"`
	// Maintains means that it starts or ends a maintenance window.
	Maintains bool `json:"maintains,omitempty"`
	// Window is the one that it starts, as that was planned. An entry may lack it.
	Window *Planned `json:"window,omitempty"`
	// Unreported means that a step was applied, and the caller has heard of none that was.
	Unreported bool `json:"untold,omitempty"`
	// Sent is when a request of it last began or ended. Format 1 lacks it.
	Sent  time.Time `json:"sent,omitzero"`
	Steps []*Step   `json:"steps"`
}

func (e *Entry) LastSent() time.Time { return cmp.Or(e.Sent, e.Time) }

type Author struct {
	UserID string `json:"userId"`
	User   string `json:"user"`
	// Caller is the OAuth subject, when the server was reached over HTTP.
	Caller string `json:"caller,omitempty"`
}

// Step is the change to one record.
type Step struct {
	Op Op `json:"op"`
	Place
	// ID is empty until a create is applied.
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	// Before is the whole record for a delete, and the fields that change for an update.
	Before record.Record `json:"before,omitzero"`
	// After is the fields of a create, or those that change for an update.
	After record.Record `json:"after,omitzero"`
	// Twins are the ids of the records that already duplicated this one.
	Twins []string `json:"twins,omitempty"`
	// Alike are the ids of the records that the plan saw with its name or address. Any other stops a create, a rename or a restore.
	Alike []string `json:"alike,omitempty"`
	// Defaults are the fields that Lumics gave a new record by itself. Entries before version 3 lack them.
	Defaults record.Record `json:"defaults,omitzero"`
	// Replaces is the id of the deleted record that a create brings back.
	Replaces string `json:"replaces,omitempty"`
	// StandIn is what the change's later steps call a new record, until it has an id.
	StandIn string `json:"standIn,omitempty"`
	// Unlisted means that the plan of a restore warned that its list was in doubt.
	Unlisted bool `json:"unlisted,omitempty"`
	// Contents are the records that depended on a deleted one, parents first.
	Contents []Held  `json:"contents,omitempty"`
	Outcome  Outcome `json:"outcome"`
	// Reason says why a job's step was skipped or failed.
	Reason string `json:"reason,omitempty"`
	// Seen is a fingerprint of the record as a job planned it, and Needs a record whose step must be applied first.
	Seen  string `json:"seen,omitempty"`
	Needs string `json:"needs,omitempty"`
	// Stamp is the record's updatedAt when an update was last checked. If it has moved, the old values may be someone's correction.
	Stamp string `json:"stamp,omitempty"`
	// Tried means that an update or a delete waits again after a try whose reply was lost, and which may yet land.
	Tried bool `json:"tried,omitempty"`
	// Superseded means that the change went on without this try, which was not applied then.
	Superseded bool `json:"superseded,omitempty"`
	// TwinOf is the record that was made in this create's place before it landed.
	TwinOf string `json:"twinOf,omitempty"`
}

type Place struct {
	// Kind is an estate.Kind's Route.
	Kind string `json:"kind,omitempty"`
	// Subnet has the id, network and cidr of an address's subnet.
	Subnet        record.Record `json:"subnet,omitzero"`
	ComponentType string        `json:"componentType,omitempty"`
}

// PlaceOf is a set as the journal keeps it.
func PlaceOf(set estate.Set) (place Place) {
	if set.Kind == estate.Address {
		place.Subnet = set.Subnet.Select("id", "network", "cidr")
	}
	if set.Kind != nil {
		place.Kind, place.ComponentType = set.Kind.Route, set.ComponentType
	}
	return place
}

func (p Place) Set() estate.Set {
	return estate.Set{Kind: p.RecordKind(), Subnet: p.Subnet, ComponentType: p.ComponentType}
}

// RecordKind is nil for a revocation, which has no record.
func (p Place) RecordKind() *estate.Kind { return estate.KindAt(p.Kind) }

// Held is a record that a delete may have taken along.
type Held struct {
	Place
	ID string `json:"id"`
	// Record has the fields that can be restored.
	Record record.Record `json:"record"`
	Twins  []string      `json:"twins,omitempty"`
	// Survived means that it was seen after the delete.
	Survived bool `json:"survived,omitempty"`
}

// InDoubt reports whether the step was sent and may yet turn out to be applied.
func (s *Step) InDoubt() bool {
	return s.Outcome == Pending || s.Outcome == Unknown || s.Outcome == NotApplied
}

func (e *Entry) InDoubt() int {
	return len(slices.DeleteFunc(slices.Clone(e.Steps), func(s *Step) bool { return !s.InDoubt() }))
}

func (e *Entry) Has(outcome Outcome) bool {
	return slices.ContainsFunc(e.Steps, func(s *Step) bool { return s.Outcome == outcome })
}

// counts reports whether the step bears on its entry's outcome.
func (s *Step) counts() bool { return !s.Superseded && s.Reason != AlreadySo || s.Outcome == Applied }

// succeeds reports whether the step's record stands for a deleted one.
func (s *Step) succeeds() bool { return s.Replaces != "" && s.Outcome == Applied && s.TwinOf == "" }

func (e *Entry) Outcome() Outcome { return OutcomeOf(e.Steps) }

func OutcomeOf(steps []*Step) Outcome {
	has := map[Outcome]bool{}
	for _, step := range steps {
		has[step.Outcome] = has[step.Outcome] || step.counts()
	}
	return overall(has)
}

func overall(has map[Outcome]bool) Outcome {
	for _, outcome := range []Outcome{Pending, Unknown, Applied, NotApplied, Refused, Skipped} {
		switch {
		case !has[outcome]:
		case outcome == Applied && (has[NotApplied] || has[Refused] || has[NotSent] || has[Skipped]):
			return Partial
		default:
			return outcome
		}
	}
	return NotSent
}

// withoutSecrets returns a copy, since the step itself must still be sent whole.
func (s *Step) withoutSecrets() *Step {
	step := *s
	step.Before, _ = credential.WithoutSecrets(step.Before)
	step.After, _ = credential.WithoutSecrets(step.After)
	step.Defaults, _ = credential.WithoutSecrets(step.Defaults)
	step.Contents = slices.Clone(step.Contents)
	for i, held := range step.Contents {
		step.Contents[i].Record, _ = credential.WithoutSecrets(held.Record)
	}
	return &step
}
