package staging

import (
	"errors"
	"path/filepath"
	"time"
)

// lockName is a file that exists only during a commit. The system ends the lock with
// its process, so a file that a killed one left is in nobody's way.
const lockName = ".attkit-lock" + partialSuffix

var errBusy = errors.New("another export to it does not finish")

// patience is shortened by tests.
var patience = time.Minute

// lock waits for a folder's turn. On a file system that has no locks it does not wait.
func lock(folder string) (unlock func(), err error) {
	const pause = 5 * time.Millisecond
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		if unlock, busy := tryLock(filepath.Join(folder, lockName)); !busy {
			return unlock, nil
		}
	}
	return nil, explain(folder, errBusy)
}
