// Package sqlbox runs someone else's SQL over rows that it is given.
//
// Each statement has a process of its own, with no credential, setting or file: only a process
// can be held to a limit of memory, and be stopped whatever SQLite is doing. That worker is this
// same program, and asks for rows over its standard output as the statement comes to need them.
package sqlbox

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
)

// Limits bound a statement.
type Limits struct {
	// Time is its own, without that spent waiting for rows.
	Time time.Duration
	// Memory bounds what SQLite holds, and apart from that the cells that are read. ResultBytes bounds the rows that are given.
	Memory, ResultBytes int64
	// Rows is the most that it may select, given or not.
	Rows int
}

// Usual are the limits that the manual states.
var Usual = Limits{Time: 10 * time.Second, Memory: 256 << 20, ResultBytes: 64 << 20, Rows: 1_000_000}

// workers bounds the memory of all callers' statements together.
var workers = make(chan struct{}, 4)

// Statement is one SELECT, and the part of its rows that is wanted.
type Statement struct {
	SQL           string
	Tables        []Table
	Offset, Limit int
	Limits        Limits
	// Zone names that of local(), and of the times that the statement writes without one.
	Zone string
}

// Uses has, for each table that a statement reads, a bit for each column that it needs.
type Uses map[string]uint64

// Need asks for a table's rows. With a Part, only those are needed whose PartedBy column equals it, or is Like it.
type Need struct {
	Table, Part string
	Like        bool
}

// Source is told what a statement uses before it runs, and returns what reads the rows.
type Source func(Uses) func(Need) (*Rows, error)

type Result struct {
	// Columns have names that differ. Measures says which have fractions.
	Columns  []string
	Measures []bool
	// Rows are JSON objects. Total counts those outside the part that was wanted too.
	Rows  []string
	Total int
	// Hints name the values that were sought and are in no row.
	Hints []string
	// Zoned means that the statement's Zone bore on it.
	Zoned bool
}

// report is what the worker says. It has one of its fields.
type report struct {
	Planned bool
	Uses    Uses
	Need    *Need
	Result  *Result
	Failure *fault.Error
}

// Run stops if ctx is cancelled, but not at its deadline, which is for the source's reads.
func Run(ctx context.Context, statement Statement, source Source) (*Result, error) {
	if strings.ContainsRune(statement.SQL, 0) {
		return nil, fault.Invalid("sql holds a NUL character, at which SQLite would stop reading. Remove it.")
	}
	select {
	case workers <- struct{}{}:
		defer func() { <-workers }()
	case <-ctx.Done():
		return nil, fault.New(fault.Timeout, "%d other statements were running all this time. Try again.", cap(workers))
	}
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			stop(ctx.Err())
		}
	})()
	w, err := startWorker(running)
	if err != nil {
		stop(nil)
		return nil, fault.New(fault.ServerError, "The process that runs SQL did not start: %v. If lumics-mcp was upgraded or moved, restart it.", err)
	}
	defer func() {
		stop(nil)
		_ = w.process.Wait() // It was killed.
	}()
	var read func(Need) (*Rows, error)
	left := statement.Limits.Time
	for err = w.orders.Encode(statement); err == nil; {
		var said report
		began, timer := time.Now(), time.AfterFunc(left, func() { stop(tooSlow(statement.Limits)) })
		err = w.reports.Decode(&said)
		timer.Stop()
		switch left -= time.Since(began); {
		case err != nil:
		case said.Failure != nil:
			return nil, said.Failure
		case said.Planned:
			read = source(said.Uses)
		case said.Need != nil:
			rows, unread := read(*said.Need)
			if unread != nil {
				return nil, unread
			}
			err = w.send(rows)
		default:
			return said.Result, nil
		}
	}
	if cause := context.Cause(running); cause != nil {
		return nil, cause
	}
	return nil, fault.New(fault.ServerError, "The process that ran this statement ended early, perhaps for want of memory. Ask for less.")
}

func tooSlow(limits Limits) error {
	return fault.New(fault.Timeout, "The statement was stopped after running for %v. Join tables by = on their ids, filter sooner, and give a recursive query an end.", limits.Time)
}

type workerProcess struct {
	process *exec.Cmd
	orders  *gob.Encoder
	reports *gob.Decoder
}

func startWorker(ctx context.Context) (*workerProcess, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, program)
	process.Env, process.SysProcAttr = []string{workerVariable + "=1"}, windowless()
	in, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &workerProcess{process, gob.NewEncoder(in), gob.NewDecoder(bufio.NewReader(out))}, process.Start()
}

// send goes column by column, since gob holds a whole message in memory.
func (w *workerProcess) send(rows *Rows) error {
	if rows.Count > 200_000 {
		debug.FreeOSMemory() // Reading so many left much garbage, and the worker is about to need the room.
	}
	err := w.orders.Encode(Rows{rows.Count, make([]Cells, len(rows.Columns)), rows.IDs})
	for i := 0; err == nil && i < len(rows.Columns); i++ {
		err = w.orders.Encode(&rows.Columns[i])
	}
	return err
}
