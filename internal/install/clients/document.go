package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document is a client's file being edited in memory. After an edit fails, err
// is set and further edits do nothing.
type document struct {
	client Client
	raw    []byte // As read.
	text   string
	root   table
	err    error
}

func (c Client) open(path string) (document, error) {
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return document{}, fmt.Errorf("Cannot read the settings of %s: %w", c.Name, err)
	}
	doc, err := c.parse(raw)
	if err != nil {
		return document{}, fmt.Errorf("%s: %w. The file was left as it is; correct it and try again.", path, err)
	}
	return doc, nil
}

func (c Client) parse(raw []byte) (document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return document{}, err
	}
	doc := document{client: c, raw: raw}
	doc.setText(string(text), nil)
	if section := doc.root[c.section]; section != nil && doc.entries() == nil {
		return document{}, fmt.Errorf("%q must map names to servers", c.section)
	}
	return doc, doc.err
}

// setText takes the outcome of a format's edit, and decodes the new text.
func (d *document) setText(text string, err error) {
	d.err = err
	if err == nil {
		d.text = text
		d.root, d.err = d.client.format.decode(text)
	}
}

func (d *document) entries() table {
	entries, _ := d.root[d.client.section].(table)
	return entries
}

func (d *document) entry(name string) Entry { return d.client.shape.read(name, d.entries()[name]) }

// get, set and remove take a path from an entry's name down.
func (d *document) get(path ...string) (value any, found bool) {
	value = d.entries()
	for _, key := range path {
		parent, _ := value.(table)
		value, found = parent[key]
	}
	return value, found
}

// set creates the tables on the way that are missing or null.
func (d *document) set(value any, path ...string) {
	if d.err != nil {
		return
	}
	for len(path) > 0 {
		last := len(path) - 1
		parent, _ := d.get(path[:last]...)
		if existing, _ := parent.(table); existing != nil {
			break
		}
		value = object{{path[last], value}}
		path = path[:last]
	}
	d.setText(d.client.format.set(d.text, slices.Concat([]string{d.client.section}, path), value))
}

func (d *document) remove(path ...string) {
	if _, found := d.get(path...); found && d.err == nil {
		d.setText(d.client.format.remove(d.text, slices.Concat([]string{d.client.section}, path)))
	}
}

// without returns the decoded file with the named entries left out, and their section too if that empties it.
func (d *document) without(names []string) table {
	root, entries := maps.Clone(d.root), maps.Clone(d.entries())
	for _, name := range names {
		delete(entries, name)
	}
	root[d.client.section] = entries
	if len(entries) == 0 {
		delete(root, d.client.section)
	}
	return root
}

// equalDecoded compares decoded values. Leaves are compared as text, so that NaN equals itself.
func equalDecoded(a, b any) bool {
	switch a := a.(type) {
	case table:
		b, ok := b.(table)
		return ok && maps.EqualFunc(a, b, equalDecoded)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equalDecoded)
	}
	return fmt.Sprintf("%T %[1]v", a) == fmt.Sprintf("%T %[1]v", b)
}
