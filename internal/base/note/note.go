// Package note holds what may be said beside an answer, as values. Only output/wording makes sentences of them.
package note

// Note is one of this package's types.
type Note interface{ note() }

// is makes a struct a Note.
type is struct{}

func (is) note() {}
