package lumics

import (
	"errors"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

var (
	errNotWhole   = errors.New("not whole JSON")
	errNotRecords = errors.New("not a list of records")
	errTooDeep    = errors.New("nested too deep")
)

// place is where a splitter is in its array.
type place int

const (
	afterOpening place = iota
	inRecord
	afterRecord
	afterComma
	afterClosing
)

// splitter cuts what follows an array's opening bracket into objects. It checks what lies between them, but not within.
type splitter struct {
	place place
	// scanned is how much of the current record has been looked at, so that a long one is scanned once.
	scanned, depth int
	inString       bool
}

// split is a bufio.SplitFunc.
func (s *splitter) split(data []byte, atEOF bool) (advance int, object []byte, err error) {
	for s.place != inRecord && advance < len(data) {
		switch c := data[advance]; {
		case strings.IndexByte(jsonSpace, c) >= 0:
		case c == ']' && (s.place == afterOpening || s.place == afterRecord):
			s.place = afterClosing
		case c == ',' && s.place == afterRecord:
			s.place = afterComma
		case s.place == afterRecord || s.place == afterClosing || c == ']' || c == ',':
			return 0, nil, errNotWhole
		case c != '{' && c != '[':
			return 0, nil, errNotRecords
		default:
			*s = splitter{place: inRecord}
			continue
		}
		advance++
	}
	if s.place == inRecord {
		if err := s.scan(data[advance:]); err != nil {
			return 0, nil, err
		}
		if s.place == afterRecord && data[advance] != '{' {
			return 0, nil, errNotRecords
		}
		if s.place == afterRecord {
			return advance + s.scanned, data[advance : advance+s.scanned], nil
		}
	}
	if atEOF && s.place != afterClosing {
		return 0, nil, errNotWhole
	}
	return advance, nil, nil
}

// scan goes on through a record, to its end or to that of the data.
func (s *splitter) scan(data []byte) error {
	at, inString := s.scanned, s.inString
	for ; at < len(data) && s.place == inRecord; at++ {
		switch c := data[at]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				at++
			}
		case c == '{' || c == '[':
			// The array is a level too.
			if s.depth++; s.depth+1 > record.MaxDepth {
				return errTooDeep
			}
		case c == '}' || c == ']':
			if s.depth--; s.depth == 0 {
				s.place = afterRecord
			}
		}
	}
	s.scanned, s.inString = at, inString
	return nil
}
