package estate

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// lastSeenVersion changes with the form of the file. One of another version is as none.
const lastSeenVersion = 1

// lastSeen is who Lumics last said that a profile's token is: only what it takes to find their kept files and word their times.
type lastSeen struct {
	Version int `json:"version"`
	// Token is a digest.
	Token string          `json:"token"`
	User  json.RawMessage `json:"user"`
}

type lastSeenKey struct{}

// AsLastSeen has reads take the user from a file, where there is one for this token, so that what is kept can be shown without a request.
// It does not show that the token still works, so it is only for someone who could open the files anyway.
func AsLastSeen(ctx context.Context) context.Context {
	return context.WithValue(ctx, lastSeenKey{}, true)
}

func (e *Estate) lastSeenPath() string {
	return e.cfg.ConfigDir.Path(copiesFolder, e.cfg.Profile+".user.json")
}

func (e *Estate) userLastSeen(ctx context.Context) (user record.Record, found bool) {
	if ctx.Value(lastSeenKey{}) == nil || !e.keepsCopies() {
		return user, false
	}
	var last lastSeen
	text, err := os.ReadFile(e.lastSeenPath())
	if err != nil || json.Unmarshal(text, &last) != nil || last.Version != lastSeenVersion {
		return user, false
	}
	token, err := e.client.TokenDigest(ctx)
	return record.Parse(string(last.User)), err == nil && token == last.Token
}

// KeepUser writes the file that AsLastSeen reads. A shared server has no one user, and keeps none.
func (e *Estate) KeepUser(ctx context.Context) error {
	if !e.keepsCopies() || e.cfg.Transport != config.Stdio {
		return nil
	}
	user, err := e.User(ctx)
	token, unread := e.client.TokenDigest(ctx)
	if err = cmp.Or(err, unread); err != nil {
		return err
	}
	company := record.Of(record.Set("id", user.Ref("company")), record.Set("name", user.Text("company.name")), record.Set("timezone", user.Text("company.timezone")))
	kept := record.Of(record.Set("id", user.ID()), record.Set("company", company))
	return disk.WritePrivate(e.lastSeenPath(), []byte(record.JSON(lastSeen{lastSeenVersion, token, json.RawMessage(kept.Raw())})))
}
