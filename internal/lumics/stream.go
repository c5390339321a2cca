package lumics

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

const (
	// maxRecordBytes is the largest record of a list that is read.
	maxRecordBytes = 16 << 20
	// maxStreamBytes ends a list that would never end. It is about two million devices.
	maxStreamBytes int64 = 4 << 30
	// paceBytes is how much of a list must arrive to earn the time of a request again.
	paceBytes = 1 << 20
	jsonSpace = " \t\r\n"
)

// Sink takes a list's records as they arrive. It must make no request, since it holds the place of one.
type Sink struct {
	// Begin is called whenever Lumics starts to send the list. What came before it is void.
	Begin func()
	// Visit's error ends the read.
	Visit func(record.Record) error
	// Grouped and Beside take the place of Visit for a reply whose data is arrays by name. Beside gets the reply's other fields.
	Grouped, Beside func(name string, value record.Value)
}

// Stream sends a request whose reply is an array of records, and holds one of them at a time.
// They are the whole list only if it returns nil.
func (c *Client) Stream(ctx context.Context, request Request, sink Sink) error {
	var stopped error
	visit := sink.Visit
	request.sink, sink.Visit = &sink, func(r record.Record) error {
		stopped = visit(r)
		return stopped
	}
	_, err := c.Do(ctx, request)
	if stopped != nil {
		return stopped
	}
	return err
}

// pacedBody gives each paceBytes of a body the time of one request. Only the time spent waiting for it counts.
type pacedBody struct {
	body          io.Reader
	limit         *time.Timer
	allowed, left time.Duration
	arrived       int64
}

func (p *pacedBody) Read(buffer []byte) (int, error) {
	start := time.Now()
	p.limit.Reset(p.left)
	n, err := p.body.Read(buffer)
	p.limit.Stop()
	p.left -= time.Since(start)
	if (p.arrived+int64(n))/paceBytes > p.arrived/paceBytes {
		p.left = p.allowed
	}
	if p.arrived += int64(n); p.arrived > maxStreamBytes {
		return n, errTooLarge
	}
	return n, err
}

// readList passes a reply's records to the request's sink. An error is the connection's, and a failure the content's.
func readList(request Request, body io.Reader, token string) (*failure, error) {
	buffered := bufio.NewReader(body)
	first, err := buffered.ReadByte()
	for err == nil && strings.IndexByte(jsonSpace, first) >= 0 {
		first, err = buffered.ReadByte()
	}
	if grouped := request.sink.Grouped != nil; err == nil && first == '[' && !grouped {
		return readRecords(request, buffered, token)
	} else if err == nil && first == '{' && grouped {
		return readGroups(request, buffered, token)
	}
	if err == nil {
		_ = buffered.UnreadByte() // It follows a read.
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	text, err := readBody(buffered)
	if err != nil {
		return nil, err
	}
	reply, failed := parseReply(request, credential.Redact(text, token))
	if failed == nil {
		failed = &failure{Error: request.notRecords(reply.Raw)}
	}
	return failed, nil
}

// readRecords reads what follows a list's opening bracket.
func readRecords(request Request, body io.Reader, token string) (*failure, error) {
	notWhole := &failure{Error: request.Unusable(notWholeJSON), retry: true}
	scanner := bufio.NewScanner(body)
	scanner.Buffer(make([]byte, 32<<10), maxRecordBytes)
	scanner.Split(new(splitter).split)
	request.sink.Begin()
	for scanner.Scan() {
		object := credential.Redact(scanner.Text(), token)
		if !gjson.Valid(object) {
			return notWhole, nil
		}
		r := record.Parse(object)
		if r.ID() == "" && r.Get("error").Exists() {
			return &failure{Error: request.notRecords(object)}, nil
		}
		if err := request.sink.Visit(r); err != nil {
			return &failure{Error: fault.New(fault.InvalidResponse, "%v", err)}, nil
		}
	}
	switch err := scanner.Err(); {
	case errors.Is(err, errNotWhole):
		return notWhole, nil
	case errors.Is(err, errNotRecords):
		return &failure{Error: request.notRecords("")}, nil
	case errors.Is(err, errTooDeep):
		return &failure{Error: request.tooDeep()}, nil
	case errors.Is(err, bufio.ErrTooLong):
		return &failure{Error: request.PastLimit("a record of more than %d MiB", maxRecordBytes>>20)}, nil
	case errors.Is(err, errTooLarge):
		return &failure{Error: request.PastLimit("more than %d GiB", maxStreamBytes>>30)}, nil
	default:
		return nil, err
	}
}
