package conversation

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/table"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// MaxAttachmentBytes is the most that the tools read.
const MaxAttachmentBytes = table.MaxBytes

// AttachmentTypes are the extensions that an attachment may have.
var AttachmentTypes = []string{".csv", ".tsv", ".txt", ".xlsx"}

// ErrLargeAttachment is for one over MaxAttachmentBytes.
var ErrLargeAttachment = fmt.Errorf("The file is over the limit of %d MiB. Split it, or remove what is not needed.", MaxAttachmentBytes>>20)

// Attachment is a table that comes with a question. Its Name is only a wish.
type Attachment struct {
	Name    string
	Content []byte
}

// keep puts an attachment in the files folder, and gives the name that the tools read it by.
func (b toolbox) keep(file Attachment) (name string, _ error) {
	extension := path.Ext(file.Name)
	switch {
	case !slices.Contains(AttachmentTypes, strings.ToLower(extension)):
		return "", fmt.Errorf("%q cannot be attached. Save it as one of %s.", words.Clip(file.Name, 100), strings.Join(AttachmentTypes, ", "))
	case len(file.Content) == 0:
		return "", fmt.Errorf("%q is empty. Attach another file.", words.Clip(file.Name, 100))
	case len(file.Content) > MaxAttachmentBytes:
		return "", ErrLargeAttachment
	}
	saved, err := b.env.Outbox.Save(strings.TrimSuffix(file.Name, extension)+strings.ToLower(extension), func(to io.Writer) error {
		_, err := to.Write(file.Content)
		return err
	})
	return saved.Name, err
}
