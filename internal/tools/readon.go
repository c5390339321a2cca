package tools

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// readOn has a call whose time ran out made again in the background, for the samples that it keeps, and says so in its answer.
func (in *Invoker) readOn(call Call, doc *document.Document) {
	env, left := in.env, leftToRead(doc.Caveats)
	if env.Backlog == nil || !call.Tool.ReadOnly() || left == 0 {
		return
	}
	key := struct {
		estate          *estate.Estate
		tool, arguments string
	}{env.Estate, call.Tool.Name, string(call.Arguments)}
	if env.Backlog.Add(key, func(ctx context.Context) error {
		_, err := call.Tool.answer(ctx, env, []byte(key.arguments))
		return err
	}) {
		wait := time.Duration(float64(left)/env.Config.BackgroundRate) * time.Second
		doc.Caveats = append(doc.Caveats, worded([]caveat.Caveat{caveat.State.Of("samples", note.ReadingOn{Wait: wait.Truncate(time.Minute) + time.Minute})})...)
	}
}

// leftToRead is about how many requests an answer lacks that more time would get.
func leftToRead(caveats []caveat.Caveat) (requests int) {
	for _, c := range caveats {
		switch n := c.Note.(type) {
		case note.Unread:
			// With none read, any other cause is a refusal, and no cause is a scope too large for any route.
			if n.Read > 0 || n.Cause == fault.Timeout || n.Cause == fault.ServerError {
				requests += n.Of - n.Read
			}
		case note.ReadEarlier:
			if n.Age >= time.Hour {
				requests += n.Devices
			}
		case note.LinksUnread:
			requests += n.Of - n.Read
		case note.Unsettled:
			requests += len(n.Names)
		case note.SpansUnread:
			requests++
		}
	}
	return requests
}
