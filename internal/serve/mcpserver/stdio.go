package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// MaxMessageBytes is the longest message that a client may send.
const MaxMessageBytes = 4 << 20

// ServeStdio serves one client until its input ends or ctx does.
func ServeStdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer) error {
	output := &sharedOutput{out: out}
	messages, filtered := io.Pipe()
	go func() { filtered.CloseWithError(filterLines(in, filtered, output)) }()
	err := server.Run(ctx, &mcp.IOTransport{Reader: messages, Writer: output})
	if closing, ok := errors.AsType[*jsonrpc.Error](err); ctx.Err() != nil || errors.Is(err, io.EOF) || ok && closing.Message == "server is closing" {
		return nil //nolint:nilerr // These are the ways in which a session ends normally.
	}
	return err
}

// filterLines passes on well-formed messages and answers the rest itself, since the SDK would end the session at the first.
func filterLines(in io.Reader, messages, replies io.Writer) error {
	reader := bufio.NewReader(in)
	for {
		line, tooLong, err := readLine(reader)
		if err != nil {
			return err
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		code, problem := jsonrpc.CodeInvalidRequest, ""
		if tooLong {
			problem = fmt.Sprintf("The message is over %d MiB.", MaxMessageBytes>>20)
		} else if record.TooDeep(line) {
			problem = fmt.Sprintf("The message is nested more than %d deep.", record.MaxDepth)
		} else if !gjson.ValidBytes(line) {
			code, problem = jsonrpc.CodeParseError, "The line is not JSON."
		} else if _, err := jsonrpc.DecodeMessage(line); err != nil {
			problem = "The line is not one JSON-RPC 2.0 message; batches are not supported."
		}
		if problem == "" {
			_, err = messages.Write(append(line, '\n'))
		} else {
			_, err = fmt.Fprintf(replies, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", requestID(line), code, problem)
		}
		if err != nil {
			return err
		}
	}
}

// readLine keeps the start of a line that is too long, and skips the rest.
func readLine(reader *bufio.Reader) (line []byte, tooLong bool, err error) {
	for more := true; more; {
		var part []byte
		if part, more, err = reader.ReadLine(); err != nil {
			return nil, false, err
		}
		tooLong = tooLong || len(line)+len(part) > MaxMessageBytes
		if !tooLong {
			line = append(line, part...)
		}
	}
	return line, tooLong, nil
}

func requestID(line []byte) string {
	// Only an object has an id, and looking for one does not descend into its members.
	if line[0] != '{' {
		return "null"
	}
	if id := gjson.GetBytes(line, "id"); (id.Type == gjson.Number || id.Type == gjson.String) && gjson.Valid(id.Raw) {
		return id.Raw
	}
	return "null"
}

// sharedOutput keeps the SDK's messages and the filter's replies from interleaving.
type sharedOutput struct {
	mu  sync.Mutex
	out io.Writer
}

func (s *sharedOutput) Write(message []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Write(message)
}

func (*sharedOutput) Close() error { return nil }
