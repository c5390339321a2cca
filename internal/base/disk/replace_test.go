package disk

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestAHeldFileIsTriedUntilItIsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for held, succeeds := range map[time.Duration]bool{0: true, 2900 * time.Millisecond: true, time.Minute: false} {
			start := time.Now()
			err := retry(3*time.Second, func() error {
				if time.Since(start) < held {
					return os.ErrPermission
				}
				return nil
			})
			if (err == nil) != succeeds || time.Since(start) > 3*time.Second {
				t.Errorf("held for %s: %v after %s", held, err, time.Since(start))
			}
		}
	})
}
