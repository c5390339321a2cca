package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// An id is a time in milliseconds, in base 36, and a random part that keeps it from naming another tenant's change.
var validID = regexp.MustCompile(`^[0-9a-z]{9}-[0-9a-z]{4}$`)

// Claim is the sole right to rewrite an entry. It ends with its process.
type Claim struct {
	*Entry
	journal Journal
	mark    *flock.Flock
}

// Begin gives an entry its id and claims it. Nothing of it is stored before Save.
func (j Journal) Begin(entry *Entry) (*Claim, error) {
	if j.dir == "" {
		return nil, config.ErrNoFolder
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return nil, err
	}
	files, err := j.files()
	if err != nil {
		return nil, err
	}
	j.prune(files)
	entry.Version, entry.Time = Version, time.Now().UTC().Truncate(time.Millisecond)
	entry.ID = newID(entry.Time, files)
	claim := &Claim{entry, j, flock.New(j.path(entry.ID + openSuffix))}
	for {
		if err := claim.mark.Lock(); err != nil {
			return nil, err
		}
		// Until it was locked, the mark looked like one that a killed process had left, and may have been cleared.
		if _, err := os.Stat(claim.mark.Path()); !errors.Is(err, fs.ErrNotExist) {
			return claim, nil
		}
		claim.Release(false)
	}
}

// newID sorts after every id there is, even if the clock was set back.
func newID(now time.Time, files []fs.DirEntry) string {
	stamp := now.UnixMilli()
	for _, file := range slices.Backward(files) {
		if id, _, _ := strings.Cut(file.Name(), "."); validID.MatchString(id) {
			last, _ := strconv.ParseInt(id[:9], 36, 64)
			stamp = max(stamp, last+1)
			break
		}
	}
	return idAt(stamp) + "-" + strings.ToLower(rand.Text()[:4])
}

func idAt(unixMilli int64) string { return fmt.Sprintf("%09s", strconv.FormatInt(unixMilli, 36)) }

// Claim takes over a stored change. It returns nil if someone else is working on it, or it cannot be read.
func (j Journal) Claim(id string) *Claim {
	claim := &Claim{journal: j, mark: flock.New(j.path(id + openSuffix))}
	if locked, _ := claim.mark.TryLock(); !locked {
		return nil
	}
	var err error
	if claim.Entry, err = j.Read(id); err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			// This is done under the lock, for Begin to notice.
			_ = os.Remove(claim.mark.Path())
		}
		claim.Release(false)
		return nil
	}
	return claim
}

// Save replaces the entry's file at once, so that a kill leaves the old content or the new.
func (c *Claim) Save() error {
	text := credential.Redact(record.JSON(c.withoutSecrets()))
	if len(text) > MaxBytes/2 {
		return fmt.Errorf("the change is over its limit of %d MiB", MaxBytes/2>>20)
	}
	return disk.WritePrivate(c.journal.path(c.ID+entrySuffix), []byte(text+"\n"))
}

// Release ends the claim. A change that is not settled is offered by Unsettled.
func (c *Claim) Release(settled bool) {
	_ = c.mark.Close()
	if settled {
		_ = os.Remove(c.mark.Path()) // A mark that stays only causes another look.
	}
}

// malformed reports whether a step that was read lacks what its operation needs.
func malformed(s *Step) bool {
	unknownKind := func(held Held) bool { return estate.KindAt(held.Kind) == nil }
	return s == nil || s.Op != Revoke && unknownKind(Held{Place: s.Place}) || slices.ContainsFunc(s.Contents, unknownKind) ||
		!slices.Contains([]Op{Create, Update, Delete, Discovery, Revoke}, s.Op)
}
