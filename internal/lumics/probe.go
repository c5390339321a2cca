package lumics

import (
	"context"
	"net/url"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

// ListWith reads a list with exactly this query, which may be empty.
func (c Collection) ListWith(query url.Values) Request { return get(c.path, query) }

// AdminGroupDevices reads one device through the route for users who manage several companies.
func AdminGroupDevices(adminGroupID string) Request {
	return get(path{"admingroups", adminGroupID, "devices"}, url.Values{"limit": {"1"}})
}

// Unrouted reads a path that the API does not have.
func Unrouted() Request { return get(path{"no-such-route"}, nil) }

// TokenLength is the size in bytes of the token that the client sends.
func (c *Client) TokenLength(ctx context.Context) (int, error) {
	token, err := c.credential.Token(ctx)
	if err != nil {
		return 0, fault.From(err)
	}
	return len(token), nil
}
