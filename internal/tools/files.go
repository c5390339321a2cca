package tools

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// FileURIBase and a saved file's id make the URI of its resource.
const FileURIBase = "lumics://files/"

type fileFacts struct {
	Path     string    `json:"path,omitzero"`
	Resource string    `json:"resource,omitzero"`
	Expires  time.Time `json:"expires,omitzero"`
	Bytes    int64     `json:"bytes"`
}

// saveFile makes a new file for the caller, and a document that says where it is.
// name is any text and then the extension, as in fileName + ".html"; one that the user typed as well is dropped.
func saveFile(ctx context.Context, env Env, name string, write func(io.Writer) error) (*document.Document, error) {
	saved, err := env.Outbox.Save(name, func(file io.Writer) error { return write(whileWanted{ctx, file}) })
	if err != nil {
		return nil, err
	}
	return &document.Document{Summary: "Saved " + saved.Name, Facts: document.FactsOf(factsOfFile(saved)), File: &saved}, nil
}

func factsOfFile(saved files.Saved) fileFacts {
	if saved.Path != "" {
		return fileFacts{Path: saved.Path, Bytes: saved.Size}
	}
	return fileFacts{Resource: FileURIBase + saved.ID, Expires: saved.Expires, Bytes: saved.Size}
}

// whileWanted stops at a cancelled call. It goes on past the deadline, which is for waiting on Lumics.
type whileWanted struct {
	call context.Context
	out  io.Writer
}

func (w whileWanted) Write(content []byte) (int, error) {
	if err := w.call.Err(); errors.Is(err, context.Canceled) {
		return 0, err
	}
	return w.out.Write(content)
}
