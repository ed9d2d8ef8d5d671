package staging_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

func TestCommitsTakeTurns(t *testing.T) {
	staging.SetPatience(t, 20*time.Millisecond)
	dir := exporttest.Save(t, map[string]string{".attkit-lock.partial": ""}) // as a killed process leaves it
	first, content := stage(t, dir)
	second, _ := stage(t, dir)
	_, err := first.Supersede(func() []staging.Leftover {
		assert.ErrorContains(t, second.Commit(), "another export to it does not finish")
		return nil
	})
	require.NoError(t, err)
	require.NoError(t, second.Commit())
	assert.Equal(t, map[string]string{"top": "new", "sub/ours-1": content}, exporttest.Files(t, dir))
}

func TestACommitThatIsHalfwayCausesNoRefusal(t *testing.T) {
	dir := t.TempDir()
	first, _ := stage(t, dir)
	second, _ := stage(t, dir)
	var halfway atomic.Bool
	asked, created := make(chan bool, 2), make(chan error)
	second.Guard = func(string) (err error) {
		if halfway.Load() {
			err = errors.New("it is a trace")
		}
		asked <- true
		return err
	}
	_, err := first.Supersede(func() []staging.Leftover {
		halfway.Store(true)
		defer halfway.Store(false)
		go func() {
			_, err := second.Create("another")
			created <- err
		}()
		<-asked
		return nil
	})
	require.NoError(t, err)
	assert.NoError(t, <-created)
}

func TestGuardIsAskedAgainAtTheCommit(t *testing.T) {
	for _, name := range []string{"top", "sub"} {
		dir := exporttest.Save(t, earlier)
		out, _ := stage(t, dir)
		out.Guard = guardOf(name)
		require.ErrorContains(t, out.Commit(), "guarded")
		out.Discard()
		assert.Equal(t, earlier, exporttest.Files(t, dir))
	}
}

func guardOf(name string) func(string) error {
	return func(path string) error {
		if filepath.Base(path) == name {
			return errors.New("guarded")
		}
		return nil
	}
}

func TestLeftoversGoWithTheCommitOrNotAtAll(t *testing.T) {
	before := map[string]string{"stale": "old", "guarded": "kept", "whole/ours-1": "old", "part/ours-1": "old", "part/ours-folder/x": "kept"}
	maps.Copy(before, earlier)
	owns := func(name string) bool { return strings.HasPrefix(name, "ours") }
	for failing := 1; ; failing++ {
		dir := exporttest.Save(t, before)
		out, content := stage(t, dir)
		out.Guard = guardOf("guarded")
		staging.FailRename(t, failing)
		removed, err := out.Supersede(func() []staging.Leftover {
			return []staging.Leftover{{Name: "top"}, {Name: "stale"}, {Name: "guarded"}, {Name: "whole", Owns: owns}, {Name: "part", Owns: owns}}
		})
		out.Discard()
		if err != nil {
			require.ErrorContains(t, err, "refused")
			assert.Equal(t, before, exporttest.Files(t, dir), "renaming %d", failing)
			continue
		}
		assert.Equal(t, []string{"stale", "whole", "part"}, removed)
		assert.Equal(t, map[string]string{
			"top": "new", "sub/ours-1": content, "sub/theirs": "kept", "sub/more/ours-2": "kept", "guarded": "kept", "part/ours-folder/x": "kept",
		}, exporttest.Files(t, dir))
		_, err = os.Stat(filepath.Join(dir, "whole"))
		assert.ErrorIs(t, err, os.ErrNotExist)
		return
	}
}
