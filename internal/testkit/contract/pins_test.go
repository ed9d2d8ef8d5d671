package contract

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the pins; .ci/pin-release does this")

// facts are what the programs show now, each as one line of a pin file.
type facts map[string]bool

func (f facts) add(words ...string) { f[strings.Join(words, " ")] = true }

// lacks returns the pinned lines that no longer hold. New facts are no fault.
func (f facts) lacks(pinned string) (lost []string) {
	for line := range strings.Lines(pinned) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") && !f[line] {
			lost = append(lost, line)
		}
	}
	return lost
}

// keep requires every line of a pin file to hold.
func (f facts) keep(t *testing.T, name, legend string) {
	t.Helper()
	if *update {
		text := fmt.Sprintf("# %s\n# Written by .ci/pin-release.\n%s\n", legend, strings.Join(slices.Sorted(maps.Keys(f)), "\n"))
		require.NoError(t, os.WriteFile(stored(name), []byte(text), 0o666))
	}
	pinned, err := os.ReadFile(stored(name))
	require.NoError(t, err)
	require.NotEmpty(t, facts{}.lacks(string(pinned)), "%s pins nothing", name)
	if lost := f.lacks(string(pinned)); lost != nil {
		t.Errorf("released in %s, but now gone or changed:\n%s", name, strings.Join(lost, "\n"))
	}
}

func TestAdditionsPassButRemovalsAndRetypingsDoNot(t *testing.T) {
	now := facts{"kept number": true, "retyped string": true, "added number": true}
	assert.Equal(t, []string{"removed number", "retyped number"}, now.lacks("# legend\nkept number\nremoved number\nretyped number\n"))
}
