package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

func (r Reader) readNote(n note.Note) string {
	switch n := n.(type) {
	case note.Missing:
		return "Missing: " + n.What + r.either(". "+words.Clip(n.Why.Error(), 200), " ("+r.reason(n.Why.Code)+").")
	case note.AddressesFailed:
		return "Missing: the addresses of " + words.Some(n.Subnets, 5) + r.either(". "+n.Why.Error(), " ("+r.reason(n.Why.Code)+").")
	case note.AddressesNotReached:
		return fmt.Sprintf("Missing: the addresses of %d of %d subnets (%s). ", len(n.Subnets), n.All, words.Some(n.Subnets, 5)) +
			fmt.Sprintf(r.either("A call reads at most %d, within its time limit; ask about the rest by subnet.", "At most %d are read at once, as far as time allows."), n.Most)
	case note.NamesUnread:
		return fmt.Sprintf("%s missing, because the %s could not be read (%s).", r.either(n.Field+" is", "Some names are"), n.Set, r.reason(n.Why))
	case note.DefinitionsUnread:
		return fmt.Sprintf("%s missing, because the definitions could not be read (%s).", r.either("itemType is", "The components' types are"), r.reason(n.Why))
	case note.ItemTypeRespelled:
		return r.either(fmt.Sprintf("itemType %s was sent as %s, the singular form that metrics use.", n.Given, n.Sent), "")
	case note.Abridged:
		return fmt.Sprintf("The %s are too many to hold whole, so these have only their main fields.", n.Set) + r.either(" Name any others in fields, or get one by its id.", "")
	case note.Unconfirmed:
		what := "Some of the first results"
		if n.Subnet != "" {
			what = "The addresses of " + n.Subnet
		}
		return fmt.Sprintf("%s could not be read again from Lumics (%s), so they are as the local copy has them.", what, r.reason(n.Why))
	case note.KeptOverview:
		return fmt.Sprintf("This is as of %s, %s old. What began or cleared since is not shown.%s", r.time(n.At), copyAge(n.Age), r.either(" maxAge 0 reads it now.", ""))
	case note.FromCopy:
		return r.fromCopy(n)
	case note.OthersFromCopy:
		return fmt.Sprintf("The subnet, the devices and the collectors were read live. For %s, this rests on the local copy, which is %s old (%s), so an address filed there by mistake since would be missed.%s",
			words.Count(n.Subnets, "other subnet"), copyAge(n.Age), r.time(n.Looked), r.either(" Allocating reads them live.", ""))
	case note.CopyLacksAddresses:
		return "Missing: the addresses that the local copy could not give." + r.either(" Ask again.", "")
	case note.ChangesUnread:
		return fmt.Sprintf("Missing: the latest changes to %s, which could not be read (%s).", n.Set, r.reason(n.Why))
	case note.AddressChangesUnread:
		since := "some of which were never read"
		if !n.Since.IsZero() {
			since = "since " + r.time(n.Since)
		}
		return fmt.Sprintf("Missing: changes to the addresses of %s, %s. A running server reads them now.", words.Count(n.Subnets, "subnet"), since)
	case note.HistoryDamaged:
		return fmt.Sprintf("The history of changes was found damaged at %s. What could be read of it was saved, but earlier changes may be missing.", r.time(n.At))
	case note.BetweenLooks:
		return r.either("Each change happened at some time from since to seen, so some may lie outside the window.",
			"Each change happened at some time between two checks, so some may lie outside the period.")
	case note.NoEarlierLook:
		return r.noEarlierLook(n)
	}
	return ""
}

func copyAge(age time.Duration) string {
	if age < time.Minute {
		return "under a minute"
	}
	return words.Span(age)
}

func (r Reader) fromCopy(n note.FromCopy) string {
	old, outcome := copyAge(n.Age), map[bool]string{true: " The first results were read again live."}[n.Confirmed]
	if n.None {
		outcome = " What was added or changed since is not found."
	} else if n.NoMore {
		outcome += " What was added or changed since may be missing."
	}
	if n.Refreshing {
		outcome += " A running server refreshes it now."
	}
	return fmt.Sprintf("This rests on the local copy, which is %s old (%s).%s", old, r.time(n.Looked), outcome)
}

func (r Reader) noEarlierLook(n note.NoEarlierLook) string {
	kinds := strings.Join(n.Kinds, ", ")
	shown := r.either(" Before a first look, only the createdAt and updatedAt of devices and collectors show changes: no removals, and no fields.", "")
	if n.First.IsZero() {
		return r.either("There is no earlier look at ", "Removals and details are not known, since there is no earlier record of ") + kinds + " to compare with." + shown
	}
	return r.either("There is no look at ", "Earlier removals and details are not known, since there is no record of ") + kinds + " from before " + r.time(n.First) + "." + shown
}

// reason says why a read failed: by its code for an assistant, and by a clause for a person.
func (r Reader) reason(code fault.Code) string {
	if !r.Person {
		return string(code)
	}
	switch code {
	case fault.Timeout:
		return "time ran out"
	case fault.Forbidden, fault.Unauthorized:
		return "access was refused"
	case fault.NotConfigured, fault.NotPermitted, fault.InvalidInput, fault.Ambiguous:
		return "it could not be asked for"
	}
	return "Lumics did not give an answer"
}
