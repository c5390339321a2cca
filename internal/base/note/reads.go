package note

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

// Missing says that one read of a composite answer failed.
type Missing struct {
	is
	What string
	Why  *fault.Error
}

// AddressesFailed says that some subnets' addresses could not be read. Why is the first failure.
type AddressesFailed struct {
	is
	Subnets []string
	Why     *fault.Error
}

// AddressesNotReached names those of All subnets that a call had no room or time for. It reads Most at most.
type AddressesNotReached struct {
	is
	Subnets   []string
	All, Most int
}

// NamesUnread says that a field of names is absent, since the set that has them could not be read.
type NamesUnread struct {
	is
	Field, Set string
	Why        fault.Code
}

// DefinitionsUnread says that component types come without their item types.
type DefinitionsUnread struct {
	is
	Why fault.Code
}

// ItemTypeRespelled says that an item type was given in another form than metrics use.
type ItemTypeRespelled struct {
	is
	Given, Sent string
}

// Abridged says that a set's records have only their main fields.
type Abridged struct {
	is
	Set string
}

// Unconfirmed says that results from the local copy could not be read again.
type Unconfirmed struct {
	is
	// Subnet is set if the results are one subnet's addresses.
	Subnet string
	Why    fault.Code
}

// FromCopy says that an answer rests on the local copy, whose oldest list was looked at so long ago.
type FromCopy struct {
	is
	Looked time.Time
	Age    time.Duration
	// NoMore means that the answer claims to have all there is, and None that it claims that there is nothing.
	NoMore, None bool
	// Confirmed means that its first results were read again.
	Confirmed, Refreshing bool
}

// OthersFromCopy says that the local copy stood in for so many subnets, in the search for addresses filed under the wrong one.
type OthersFromCopy struct {
	is
	Subnets int
	Looked  time.Time
	Age     time.Duration
}

// CopyLacksAddresses says that the local copy failed while addresses were read from it.
type CopyLacksAddresses struct{ is }

// ChangesUnread says that a set could not be looked at again.
type ChangesUnread struct {
	is
	Set string
	Why fault.Code
}

// AddressChangesUnread counts the subnets that were not looked at again. Since is zero if some never were.
type AddressChangesUnread struct {
	is
	Subnets int
	Since   time.Time
}

// HistoryDamaged says when the archive of changes was found damaged.
type HistoryDamaged struct {
	is
	At time.Time
}

// BetweenLooks says that a change is dated only by the looks before and after it.
type BetweenLooks struct{ is }

// NoEarlierLook names the kinds of record that have no look from before a window. First is zero if there is none to compare with at all.
type NoEarlierLook struct {
	is
	Kinds []string
	First time.Time
}

// KeptOverview is one that was made earlier.
type KeptOverview struct {
	is
	At  time.Time
	Age time.Duration
}
