// Package remedy names the next steps that a caveat or a failure can recommend.
// The layer that knows the tools puts each into words, so no other has to name a tool.
package remedy

type Action int

// Remedy is a next step. The zero Remedy recommends nothing.
type Remedy struct {
	Action Action
	// Subject is what the step is about, if it needs one.
	Subject string
}

const (
	None Action = iota
	AuditAddresses
	CheckRevoked
	ChooseFolder
	FindChange
	FindCompany
	FindComponent
	FindComponentType
	FindDevice
	FindMetric
	FindModule
	FindInterfaces
	FindOwnUser
	FindProblem
	FindRule
	InspectDevice
	ListAddresses
	ListItems
	ListSteps
	LookAgain
	NameComponents
	NameMetrics
	NarrowScope
	RaiseLimit
	RankComponents
	RankOrReadOne
	RankAllInstead
	RankAllOrNarrow
	ReadAnyModule
	ReadEarlierValues
	ReadOtherModules
	ReadSeries
	ResumeJob
	SeeAllComponentTypes
	SetUnit
	StopJob
	Sync
	UndoAsAnotherRole
	VerifyWork
	WatchJob

	Count
)
