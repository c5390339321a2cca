package lumics

import (
	"context"
	"io"
	"net/http"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// attemptPaced waits for the request's pacer, before its own time starts. It takes no slot, so that nothing waits behind it.
func (c *Client) attemptPaced(ctx context.Context, request Request, token string) (_ record.Value, failed *failure, attempted bool) {
	done, err := request.pacer.Turn(ctx)
	if err != nil {
		return record.Value{}, &failure{Error: fault.From(err)}, false
	}
	request.downloaded = new(int64)
	defer func() { done(*request.downloaded, failed != nil && failed.Status == http.StatusTooManyRequests) }()
	return c.attemptUnlessPaused(ctx, request, token)
}

// countedBody adds up the bytes that are read from it.
type countedBody struct {
	io.ReadCloser
	bytes *int64
}

func (b countedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	*b.bytes += int64(n)
	return n, err
}
