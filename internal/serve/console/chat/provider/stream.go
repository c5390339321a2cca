package provider

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxEventBytes is far above the largest event, which repeats a whole reply.
const maxEventBytes = 16 << 20

// watchedBody fails with the cause of ctx, which silence ends unless bytes keep coming.
type watchedBody struct {
	io.ReadCloser
	ctx     context.Context
	release context.CancelCauseFunc
	silence *time.Timer
	limit   time.Duration
}

func (b *watchedBody) Read(into []byte) (int, error) {
	b.silence.Reset(b.limit)
	n, err := b.ReadCloser.Read(into)
	if b.silence.Stop(); err != nil && b.ctx.Err() != nil {
		err = context.Cause(b.ctx)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.release(nil)
	return b.ReadCloser.Close()
}

// checkedEvents passes server-sent events on one at a time, and fails at one that reports an error. The SDKs skip most of those.
type checkedEvents struct {
	io.Closer
	from  endpoint
	lines *bufio.Scanner
	ready bytes.Buffer
}

func (e endpoint) checked(body io.ReadCloser) *checkedEvents {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEventBytes)
	return &checkedEvents{Closer: body, from: e, lines: lines}
}

func (c *checkedEvents) Read(into []byte) (int, error) {
	if c.ready.Len() == 0 {
		if err := c.next(); err != nil {
			return 0, err
		}
	}
	return c.ready.Read(into)
}

func (c *checkedEvents) next() error {
	var named bool
	var data, stray []string
	open := true
	for open && c.ready.Len() < maxEventBytes && c.lines.Scan() {
		line := strings.TrimPrefix(c.lines.Text(), "\ufeff")
		c.ready.WriteString(line + "\n")
		switch field, value, _ := strings.Cut(line, ":"); field {
		case "":
			open = line != ""
		case "event":
			named = named || strings.TrimSpace(value) == "error"
		case "error":
			named, data = true, append(data, value)
		case "data":
			data = append(data, value)
		case "id", "retry":
		default:
			stray = append(stray, line)
		}
	}
	payload, other := strings.TrimSpace(strings.Join(data, "\n")), strings.Join(stray, "\n")
	switch {
	case c.lines.Err() != nil:
		return c.lines.Err()
	case c.ready.Len() == 0:
		return io.EOF
	case named || reportsError(payload):
		return c.from.brokenOff(payload)
	case data == nil && messageIn(other) != "" && (reportsError(other) || !strings.ContainsAny(other, "{<")):
		// An error came in place of the stream.
		return c.from.brokenOff(other)
	case c.ready.Len() >= maxEventBytes:
		return errors.New("an event is too long")
	}
	return nil
}

func reportsError(payload string) bool {
	if !gjson.Valid(payload) {
		return false
	}
	for _, value := range gjson.GetMany(payload, "error", "0.error", "response.error", "detail") {
		if value.Type != gjson.Null {
			return true
		}
	}
	return gjson.Get(payload, "type").Str == "error" || gjson.Get(payload, "object").Str == "error"
}
