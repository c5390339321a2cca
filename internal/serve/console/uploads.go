package console

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/table"
)

// uploads is a private folder of the files that were dropped on a page. It is the only one that the console's own calls read.
type uploads string

// newUploads names one, which is made at the first upload.
func newUploads() uploads { return uploads(filepath.Join(os.TempDir(), "lumics-console-"+rand.Text())) }

// take saves a form's file, if it has one, and puts its new name in the field file.
func (u uploads) take(r *http.Request) error {
	if !IsUpload(r) {
		return nil
	}
	if err := r.ParseMultipartForm(maxUploadBytes); err != nil {
		return fault.Invalid("The file was not taken. It may have up to %d MB.", table.MaxBytes>>20)
	}
	sent, _, err := r.FormFile("upload")
	if err != nil {
		return fault.Invalid("Choose a file, or drop one on the form.")
	}
	defer sent.Close()
	if err := os.MkdirAll(string(u), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(string(u), "upload-")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, sent)
	r.PostForm.Set("file", filepath.Base(file.Name()))
	return errors.Join(err, file.Close())
}

// IsUpload reports whether a request may carry a file, and so has the larger limit.
func IsUpload(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data")
}
