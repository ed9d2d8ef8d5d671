package staging

import (
	"errors"
	"os"
	"testing"
	"time"
)

// SetPatience changes how long a commit waits for its turn.
func SetPatience(t *testing.T, wait time.Duration) {
	usual := patience
	patience = wait
	t.Cleanup(func() { patience = usual })
}

// FailRename makes the nth renaming of a commit fail.
func FailRename(t *testing.T, n int) {
	rename = func(from, to string) error {
		if n--; n == 0 {
			return errors.New("refused")
		}
		return os.Rename(from, to)
	}
	t.Cleanup(func() { rename = os.Rename })
}
