package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// Refusal is the error of a change that was not sent because of a failure of the journal.
func Refusal(err error) error {
	return fault.New(fault.NotConfigured, "The journal cannot be used, so nothing was sent: %v.", err)
}

// CheckAll gives an error for each journal in a config folder that is damaged or cannot be written.
func CheckAll(folder config.Folder) (failures []error) {
	for _, j := range All(folder, time.Now) {
		var verdict string
		err := j.each("PRAGMA quick_check(1)", nil, []any{&verdict}, func() error { return nil })
		if err == nil && verdict != "ok" {
			err = j.damaged("some of its pages cannot be read")
		}
		if err = cmp.Or(err, j.exec("UPDATE totals SET changes = changes")); err != nil {
			failures = append(failures, err)
		}
	}
	return failures
}

func (j Journal) damaged(how string) error {
	return fmt.Errorf("%s is damaged (%s). Its changes may be lost, and with them their undo, and the end of any maintenance window: look for devices with maintenanceMode=true. "+
		"Restore the file from a backup, or move it away to begin a new journal", j.file(), how)
}

func (j Journal) readOnly() error {
	return fmt.Errorf("%s is read-only, so no change can be recorded, and no maintenance window started or ended. Nothing in it is lost: let this user write the file and its folder", j.file())
}

// explain names the cause and the cure of a failure of the file, and leaves any other error as it is.
func (j Journal) explain(err error) error {
	failure, fromSQLite := errors.AsType[*sqlite.Error](err)
	if !fromSQLite {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return j.damaged("it is cut short, or is no database")
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		return j.readOnly()
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("the disk of %s is full: free some space", j.file())
	}
	return err
}

// checkWritable heeds a file that was made read-only, which a connection that is already open would not notice.
func (j Journal) checkWritable() error {
	if info, err := os.Stat(j.file()); err == nil && info.Mode()&0o200 == 0 {
		return j.readOnly()
	}
	return nil
}

// emptied reports whether the database has lost all its bytes, which SQLite would take for a new one.
func (j Journal) emptied() bool {
	empty := func() bool {
		info, err := os.Stat(j.file())
		return err == nil && info.Size() == 0
	}
	if !empty() {
		return false
	}
	// A new file is empty for a moment, under this lock. The folder of claims is made with the first change.
	if unlock, err := disk.Lock(context.Background(), j.file()+".lock"); err == nil {
		defer unlock()
	}
	_, unused := os.Stat(j.path(claimsFolder))
	return unused == nil && empty()
}
