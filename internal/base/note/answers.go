package note

// RangeWithoutAddresses says that a search for a range gives no address records.
type RangeWithoutAddresses struct{ is }

// BestMatches says that a search shows only some of its matches. ByKind counts them all, such as "3 devices".
type BestMatches struct {
	is
	Shown, Total int
	ByKind       []string
}

// PartOf says that a table has more rows, which begin at Next.
type PartOf struct {
	is
	Table      string
	Rows, Next int
}

// SoundPartsCut says that of All components, only the troubled and the busiest are shown.
type SoundPartsCut struct {
	is
	All int
}

// JobGoesOn says that a job outlasts its call.
type JobGoesOn struct {
	is
	State string
}

// ExceptionsCut says that a job's report names only its first exceptions.
type ExceptionsCut struct {
	is
	Most int
}

// ReportOfSome says what a report on a scope leaves out.
type ReportOfSome struct{ is }
