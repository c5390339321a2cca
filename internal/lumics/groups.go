package lumics

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

var errNoData = errors.New("no data")

// groupReader takes apart a reply of the form {"data": {"group": [item, ...], ...}, ...}.
type groupReader struct {
	*json.Decoder
	sink  *Sink
	token string
	raw   json.RawMessage
}

// readGroups is readRecords for a sink with Grouped. body has just given up the opening brace.
func readGroups(request Request, body *bufio.Reader, token string) (*failure, error) {
	_ = body.UnreadByte() // It follows a read.
	request.sink.Begin()
	err := (&groupReader{Decoder: json.NewDecoder(body), sink: request.sink, token: token}).reply()
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case malformed || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return &failure{Error: request.Unusable(notWholeJSON), retry: true}, nil
	case errors.Is(err, errNoData):
		return &failure{Error: request.Unusable("a reply without its data")}, nil
	case errors.Is(err, errTooDeep):
		return &failure{Error: request.tooDeep()}, nil
	case errors.Is(err, errTooLarge):
		return &failure{Error: request.PastLimit("more than %d GiB", maxStreamBytes>>30)}, nil
	}
	return nil, err
}

func (g *groupReader) reply() error {
	lacking := errNoData
	err := g.members(func(name string) error {
		if name != "data" {
			return g.value(func(v record.Value) { g.sink.Beside(name, v) })
		}
		lacking = nil
		return g.members(g.group)
	})
	return cmp.Or(err, lacking)
}

// members has read take the value of each member of the object that comes next.
func (g *groupReader) members(read func(name string) error) error {
	if opening, err := g.Token(); opening != json.Delim('{') {
		return cmp.Or(err, errNoData)
	}
	for g.More() {
		key, err := g.Token()
		if name, _ := key.(string); err == nil {
			err = read(name)
		}
		if err != nil {
			return err
		}
	}
	_, err := g.Token()
	return err
}

// group passes over a value that is no array.
func (g *groupReader) group(name string) error {
	opening, err := g.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	for err == nil && g.More() {
		if opening == json.Delim('[') {
			err = g.value(func(item record.Value) { g.sink.Grouped(name, item) })
		} else if _, err = g.Token(); err == nil {
			err = g.value(func(record.Value) {})
		}
	}
	if err == nil {
		_, err = g.Token()
	}
	return err
}

func (g *groupReader) value(take func(record.Value)) error {
	if err := g.Decode(&g.raw); err != nil {
		return err
	}
	text := credential.Redact(string(g.raw), g.token)
	if record.TooDeep(text) {
		return errTooDeep
	}
	take(gjson.Parse(text))
	return nil
}
