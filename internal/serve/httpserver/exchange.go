package httpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// exchangeHeader ties a call to its HTTP request. In a session, the SDK gives a call that request's header but not its context.
const exchangeHeader = "X-Lumics-Exchange"

// exchange is the HTTP request that waits for a call's answer.
type exchange struct {
	ended context.Context
	// jsonOnly means that the client reads no stream, and so no question in the middle of a call.
	jsonOnly bool
}

type exchangeKey struct{}

// serveExchange serves a request to a streamable handler, in the form that the client accepts.
func (r *registry) serveExchange(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		accept := strings.ToLower(strings.Join(request.Header.Values("Accept"), ","))
		takesStream := strings.Contains(accept, "text/") || strings.Contains(accept, "*/*")
		jsonOnly := request.Method == http.MethodPost && !takesStream && (accept == "" || strings.Contains(accept, "application/"))
		id := rand.Text()
		request.Header.Set(exchangeHeader, id)
		r.exchanges.Store(id, exchange{request.Context(), jsonOnly})
		defer r.exchanges.Delete(id)
		if !jsonOnly {
			handler.ServeHTTP(w, request)
			return
		}
		request.Header.Add("Accept", "application/json, text/event-stream")
		reply := &jsonReply{header: w.Header(), status: http.StatusOK}
		handler.ServeHTTP(reply, request)
		reply.send(w, request.Context().Value(batchKey{}) == true)
	})
}

// batchKey marks the context of a request whose body is an array.
type batchKey struct{}

// untilCallerLeaves ends a call when nobody is left to take its answer, which is not kept for a reconnection.
func (r *registry) untilCallerLeaves(ctx context.Context, s *session, request mcp.Request) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	waiting := exchange{ended: s.stream}
	if extra := request.GetExtra(); s.stream == nil && extra != nil {
		if found, open := r.exchanges.Load(extra.Header.Get(exchangeHeader)); open {
			waiting = found.(exchange)
		} else {
			cancel()
		}
	}
	if waiting.ended == nil {
		return ctx, cancel
	}
	stop := context.AfterFunc(waiting.ended, cancel)
	return context.WithValue(ctx, exchangeKey{}, waiting), func() { stop(); cancel() }
}

// jsonReply holds a reply back, to send a stream of events as plain JSON. The SDK
// can choose that only for a whole handler, and a session's requests may differ.
type jsonReply struct {
	header http.Header
	status int
	bytes.Buffer
}

func (j *jsonReply) Header() http.Header { return j.header }

func (j *jsonReply) WriteHeader(status int) { j.status = status }

func (j *jsonReply) Flush() {}

func (j *jsonReply) send(w http.ResponseWriter, batch bool) {
	body := j.Bytes()
	if strings.HasPrefix(j.header.Get("Content-Type"), "text/event-stream") {
		var responses [][]byte
		for line := range bytes.Lines(body) {
			message, isData := bytes.CutPrefix(bytes.TrimSpace(line), []byte("data: "))
			if isData && !gjson.GetBytes(message, "method").Exists() {
				responses = append(responses, message)
			}
		}
		body = bytes.Join(responses, []byte(","))
		if batch {
			body = append(append([]byte("["), body...), ']')
		}
		j.header.Set("Content-Type", "application/json")
	}
	w.WriteHeader(j.status)
	_, _ = w.Write(body) // The client may have left.
}
