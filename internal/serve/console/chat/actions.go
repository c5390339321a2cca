package chat

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/conversation"
)

// action runs act only on the conversation that the page shows, so that a stale tab cannot ask or approve in another profile.
func (ch *chat) action(act func(*http.Request, *conversation.Conversation) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		talk, _ := ch.conversation()
		err := parseForm(r)
		if err == nil && r.PostFormValue("conversation") != talk.ID {
			err = errCleared
		} else if err == nil {
			err = act(r, talk)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	}
}

// parseForm holds an attachment in memory, so that no temporary file has it.
func parseForm(r *http.Request) error {
	err, tooLarge := r.ParseForm(), fmt.Errorf("That is too long: the most is %d characters. Shorten it; for a large table, attach its file.", conversation.MaxQuestion)
	if err == nil && console.IsUpload(r) {
		err, tooLarge = r.ParseMultipartForm(2*conversation.MaxAttachmentBytes), conversation.ErrLargeAttachment
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return tooLarge
	}
	return err
}

// attachmentIn is nil for a question without one.
func attachmentIn(r *http.Request) (*conversation.Attachment, error) {
	file, header, err := r.FormFile("file")
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return &conversation.Attachment{Name: header.Filename, Content: content}, err
}

func (ch *chat) ask(r *http.Request, talk *conversation.Conversation) error {
	file, err := attachmentIn(r)
	if err != nil {
		return err
	}
	return ch.start(r, talk, func(model conversation.Model) error { return talk.Ask(model, r.PostFormValue("question"), file) })
}

func (ch *chat) choose(r *http.Request, _ *conversation.Conversation) error {
	_, err := ch.chosen(r)
	return err
}

func (ch *chat) resume(r *http.Request, talk *conversation.Conversation) error {
	return ch.start(r, talk, talk.Resume)
}

// decide has the outcome sent to the provider, whatever the answer.
func (ch *chat) decide(r *http.Request, talk *conversation.Conversation) error {
	if err := ch.talkingTo().checkNamed(r); err != nil {
		return err
	}
	return talk.Decide(r.PostFormValue("ticket"), r.PostFormValue("approve") == "yes")
}

func (*chat) stop(_ *http.Request, talk *conversation.Conversation) error {
	talk.Stop()
	return nil
}

func (ch *chat) startAgain(*http.Request, *conversation.Conversation) error {
	ch.clear()
	return nil
}
