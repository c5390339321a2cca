package disk

import (
	"bytes"
	"runtime"
	"time"

	"github.com/natefinch/atomic"
)

// Replace writes a file atomically, keeping its permissions. Windows refuses the
// rename while a virus scanner or an indexer has either file open, so there it tries for a while.
func Replace(path string, content []byte) error {
	var patience time.Duration
	if runtime.GOOS == "windows" {
		patience = 3 * time.Second
	}
	return retry(patience, func() error { return atomic.WriteFile(path, bytes.NewReader(content)) })
}

// retry repeats any failure, since the library does not keep an error's type.
func retry(patience time.Duration, try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		err := try()
		if err == nil || time.Until(deadline) <= 0 {
			return err
		}
		time.Sleep(min(pause, time.Until(deadline)))
	}
}
